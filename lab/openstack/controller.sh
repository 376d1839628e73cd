# shellcheck shell=bash
# Runs on the controller.
export PYTHONWARNINGS=ignore EVENTLET_NO_GREENDNS=yes

# quietly COMMAND...: the tools that make schemas log a great deal, even when they work.
quietly() {
  local log
  log=$("$@" 2>&1) || fail "$* failed:" "$(tail -n 20 <<<"$log")"
}

# serve NAME COMMAND...
serve() {
  systemd-run --quiet --unit "$1" --property Restart=always --property RestartSec=2 --setenv PYTHONWARNINGS \
    --setenv EVENTLET_NO_GREENDNS -- "${@:2}"
}

# serve_wsgi NAME PORT PROGRAM
serve_wsgi() {
  serve "$1" uwsgi --plugin python3 --http-socket ":$2" --wsgi-file "/usr/bin/$3" --threads 4 --buffer-size 65535 \
    --add-header 'Connection: close' --need-app --die-on-term
}

# install_drivers SOURCE
install_drivers() {
  local python=/usr/lib/python3/dist-packages
  put_file $python/lab_drivers.py root 644 "$1"
  # Nova looks only in its own package, and Octavia only at entry points.
  ln -s $python/lab_drivers.py $python/nova/virt/
  put_file $python/lab-0.egg-info/PKG-INFO root 644 $'Metadata-Version: 1.0\nName: lab\nVersion: 0\n'
  put_file $python/lab-0.egg-info/entry_points.txt root 644 $'[octavia.network.drivers]\nlab = lab_drivers:Network\n'
}

# ebtables-nft cannot delete a list of MAC addresses, and the agent would retry for good. A port's MAC never changes.
spare_ebtables() {
  put_file /usr/local/sbin/ebtables root 755 $'#!/bin/bash\n[[ $* == *" -D "*--among-src* ]] || exec /usr/sbin/ebtables "$@"\n'
}

# start_stores PASSWORD DATABASE...
start_stores() {
  mkdir -p /var/lib/{nova/instances,neutron,cinder,glance} /run/octavia /srv/node/disk
  # Neutron's external bridge is on the controller's own network, and must not answer for its address: its MAC changes.
  sysctl --quiet net.bridge.bridge-nf-call-iptables=1 net.ipv4.conf.all.arp_ignore=1
  systemctl start --no-block memcached rabbitmq-server
  systemctl start mariadb
  { printf 'create database %s;\n' "${@:2}" && echo "grant all on *.* to lab@'127.0.0.1' identified by '$1';"; } | mariadb
}

# prepare_keystone PASSWORD URL REGION
prepare_keystone() {
  quietly keystone-manage db_sync
  quietly keystone-manage fernet_setup --keystone-user root --keystone-group root
  quietly keystone-manage credential_setup --keystone-user root --keystone-group root
  quietly keystone-manage bootstrap --bootstrap-password "$1" --bootstrap-{public,internal,admin}-url="$2" --bootstrap-region-id "$3"
}

# prepare_nova CELL0_URL
prepare_nova() {
  quietly placement-manage db sync
  quietly nova-manage api_db sync
  quietly nova-manage cell_v2 map_cell0 --database_connection "$1"
  quietly nova-manage cell_v2 create_cell
  quietly nova-manage db sync
}

prepare_octavia() {
  quietly octavia-db-manage --config-file /etc/octavia/octavia.conf upgrade head
  quietly openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=octavia -keyout /etc/octavia/ca.key -out /etc/octavia/ca.crt
}

# serve_ring KIND PORT
serve_ring() {
  local builder=(quietly swift-ring-builder "/etc/swift/$1.builder")
  "${builder[@]}" create 4 1 1
  "${builder[@]}" add "r1z1-127.0.0.1:$2/disk" 1
  "${builder[@]}" rebalance
  serve "swift-$1" "swift-$1-server" "/etc/swift/$1-server.conf" --verbose
}

# has_logged UNIT TEXT
has_logged() {
  journalctl --unit "$1" --output cat | grep -F "$2" >/dev/null
}
