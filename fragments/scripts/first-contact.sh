# shellcheck shell=bash

await_cloud_init() {
  [[ -d /run/cloud-init ]] || return 0
  until [[ -s /run/cloud-init/result.json ]]; do pause 0.1; done
  if ! grep -q '"errors": \[\]' /run/cloud-init/result.json; then
    fail "cloud-init failed:" "$(tail -n 15 /var/log/cloud-init-output.log)"
  fi
}

# replace_host_key PRIVATE PUBLIC
replace_host_key() {
  local key=/etc/ssh/ssh_host_ed25519_key
  put_file $key root 600 "$1"
  put_file $key.pub root 644 "$2"
  sync $key $key.pub /etc/ssh
  systemctl try-reload-or-restart ssh
}
