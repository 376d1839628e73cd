#!/bin/bash
# Takes a snapshot of etcd, drops the oldest, and copies the new one off the cluster if there is somewhere to put it.
set -euo pipefail
export LC_ALL=C
here=${0%/*}
file=$(date --utc +%Y%m%dT%H%M%SZ)-$HOSTNAME.db

cd "$STATE_DIRECTORY"
rm -f ./*.part
# Snapshots share etcd's disk, and must never be what fills it.
needed=$((3 * $(stat --format %s /var/lib/etcd/member/snap/db) + 2 ** 30))
while (($(df --block-size 1 --output=avail . | tail -n 1) < needed)); do
  kept=(./*.db)
  if ((${#kept[@]} < 2)); then echo "no room for a snapshot: it needs $needed free bytes" >&2 && exit 1; fi
  rm "${kept[0]}"
done
/etc/kubernetes/etcd/etcdctl.sh snapshot save "$file"
printf '%s\n' ./*.db | head --lines "-$KEEP" | xargs --no-run-if-empty rm

if [[ -f $here/s3.curlrc ]]; then
  curl --config "$here/s3.curlrc" --fail-with-body --silent --show-error --retry 3 --upload-file "$file" \
    --header "x-amz-content-sha256: $(sha256sum <"$file" | cut -c -64)"
  echo "$file" >copied
fi
