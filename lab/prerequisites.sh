#!/bin/sh
# Names at once whatever the lab cannot get for itself, then installs the Debian packages that it needs.
set -eu
problems=

lacks() {
  ! command -v "$1" >/dev/null
}

problem() {
  problems="$problems
  - $1"
}

[ "$(uname -sm)" = "Linux x86_64" ] || problem "Linux on amd64: use such a host or virtual machine"
# shellcheck disable=SC2016
[ "$(id -u)" = 0 ] || problem 'root: run this in a root shell, such as `sudo -E env "PATH=$PATH" bash`'
node -e 'const [major, minor] = process.versions.node.split("."); process.exit(Number(major * 100 + +minor < 2019))' ||
  problem "Node.js 20.19 or later: see https://nodejs.org/en/download"
! lacks apt-get || problem "apt-get: use a Debian or Ubuntu host"
! lacks go || problem "Go 1.21 or later, to build etcd, containerd, runc, flannel and CoreDNS: see https://go.dev/doc/install"
! lacks micromamba ||
  problem "micromamba, to install Kubernetes: see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
if [ -n "$problems" ]; then
  echo "The lab needs:$problems" >&2
  exit 1
fi

set --
for package in systemd-container mmdebstrap debian-archive-keyring iproute2 procps slirp4netns nftables gcc libc6-dev libseccomp-dev pkg-config; do
  dpkg-query --show --showformat '${db:Status-Status}' $package 2>/dev/null | grep -qx installed || set -- "$@" $package
done
if [ $# -gt 0 ]; then
  echo "Installing $*"
  apt-get update -qq || true
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >/dev/null
fi
[ -d dist ] || echo "Installing npm packages and compiling"
