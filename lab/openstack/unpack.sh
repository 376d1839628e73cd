#!/bin/bash
# Finishes the image whose root is $1. Daemons' entry points and paste files come in packages whose scripts would set up
# another OpenStack, so those are unpacked and not installed.
set -euo pipefail
cd "$(mktemp --directory)"
APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get download -qq nova-{common,api,conductor,scheduler,compute} neutron-common \
  cinder-{common,api,scheduler,volume} glance-{common,api} swift swift-{proxy,account,container,object}
for package in *.deb; do dpkg --extract "$package" files; done
cp --archive files/usr/bin/. "$1/usr/bin/"
for service in nova neutron cinder glance; do
  find files -path "*$service*" \( -name '*api-paste.ini' -o -name resource_filters.json \) \
    -exec install -D --target-directory "$1/etc/$service" {} +
done
rm -r "$PWD"
rm -f "$1"/etc/systemd/system/*.wants/{mariadb,rabbitmq-server,memcached,epmd}.*
