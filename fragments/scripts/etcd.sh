# shellcheck shell=bash disable=SC2154
joining=/etc/kubernetes/etcd/joining.env

# The data is kept, in case the decision to drop it was a person's mistake.
set_etcd_data_aside() {
  [[ -d $etcd_data/member ]] || return 0
  install -d -m 700 "$etcd_data.aside"
  mv "$etcd_data/member" "$etcd_data.aside/$(date --utc +%Y%m%dT%H%M%SZ)"
}

# set_initial_cluster new|existing MEMBERS: etcd reads this only when it has no data.
set_initial_cluster() {
  put_file $joining root 644 "ETCD_INITIAL_CLUSTER_STATE=$1"$'\n'"ETCD_INITIAL_CLUSTER=$2"$'\n'
}

# From here on, an etcd that loses its data fails, where it would otherwise start an empty cluster.
mark_initialised() {
  put_file $joining root 644 $'ETCD_INITIAL_CLUSTER_STATE=existing\n'
  put_file "$marker" root 644 "$1"
  sync $joining "$marker" "${marker%/*}"
}

# A snapshot is a database file, in which values stand as they were written.
require_in_snapshot() {
  grep -qaF -e "$1" "$etcd_data.snapshot" || { rm "$etcd_data.snapshot" && fail "$2"; }
}

# unpack_snapshot ETCD_SUM REVISION FLAG...: etcdutl checks the snapshot's own hash first.
unpack_snapshot() {
  local etcdutl=/opt/flotilla/$1/etcdutl revision log
  rm -rf "$etcd_data.staged"
  revision=$("$etcdutl" snapshot status --write-out fields "$etcd_data.snapshot" | awk '$1 == "\"Revision\"" { print $3 }')
  log=$("$etcdutl" snapshot restore "$etcd_data.snapshot" --data-dir "$etcd_data.staged" \
    --bump-revision $(($2 - revision)) --mark-compacted "${@:3}" 2>&1) || fail "$(tail -n 3 <<<"$log")"
  rm "$etcd_data.snapshot"
}

# systemd hands the folder to etcd's user when the service starts.
adopt_snapshot() {
  rm -rf "$etcd_data"
  mv "$etcd_data.staged" "$etcd_data"
}
