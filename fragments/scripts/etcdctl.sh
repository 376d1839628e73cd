#!/bin/sh
# etcdctl for this machine's member, with its credentials.
here=${0%/*}
exec /usr/local/bin/etcdctl --endpoints https://127.0.0.1:2379 --cacert "$here/etcd-ca.crt" --cert "$here/member.crt" \
  --key "$here/member.key" "$@"
