# shellcheck shell=bash disable=SC2154
joining=/etc/kubernetes/etcd/joining.env

# The data is kept, one generation deep, in case the decision to drop it was a person's mistake.
set_etcd_data_aside() {
  [[ -d $etcd_data/member ]] || return 0
  rm -rf "$etcd_data.aside"
  mkdir --mode 700 "$etcd_data.aside"
  mv "$etcd_data/member" "$etcd_data.aside/"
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
