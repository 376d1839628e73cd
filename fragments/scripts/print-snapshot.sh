#!/bin/bash
set -euo pipefail
folder=$(mktemp --directory --tmpdir=/var/tmp)
trap 'rm -r "$folder"' EXIT
/etc/kubernetes/etcd/etcdctl.sh snapshot save "$folder/snapshot" >&2
cat "$folder/snapshot"
