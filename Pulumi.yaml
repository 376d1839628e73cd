name: flotilla
description: A secure, highly available Kubernetes cluster
runtime:
  name: nodejs
  options:
    typescript: false
main: dist/stack.js
