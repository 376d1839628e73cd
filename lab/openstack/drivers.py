"""The lab's compute, volume and load-balancer drivers. Each service loads this under its own name."""
import json
import sys

from oslo_concurrency import processutils

if 'nova' in sys.modules:
    from nova.network import neutron
    from nova.virt import fake

    # The hypervisors share one Neutron agent, so every port is bound to that agent's host.
    allocate = neutron.API.allocate_for_instance
    neutron.API.allocate_for_instance = lambda *args, **options: allocate(
        *args, **{**options, 'bind_host_id': 'openstack-controller'})

    def ask(action, instance, **details):
        request = json.dumps({'id': instance.uuid, 'name': instance.hostname, **details})
        return processutils.execute(
            'curl', '-sS', '--fail-with-body', '--unix-socket', '/var/lib/cloud/seed/nocloud/launcher',
            '--data-binary', '@-', f'http://launcher/{action}', process_input=request)[0]

    class Compute(fake.FakeDriver):
        def spawn(self, context, instance, image, files, password, allocations, network_info, *args, **options):
            port = network_info[0]
            with self.virtapi.wait_for_instance_event(instance, [('network-vif-plugged', port['id'])], deadline=120):
                ask('plug', instance, port=port)
            volumes = [disk.volume_size for disk in instance.get_bdms() if disk.is_volume and not disk.is_root]
            ask('boot', instance, port=port, volumes=volumes, userData=instance.user_data, key=instance.key_data)
            super().spawn(context, instance, image, files, password, allocations, network_info, *args, **options)

        def destroy(self, context, instance, *args, **options):
            ask('destroy', instance)
            super().destroy(context, instance, *args, **options)

        def power_off(self, instance, *args, **options):
            ask('stop', instance)
            super().power_off(instance, *args, **options)

        def power_on(self, context, instance, *args, **options):
            ask('start', instance)
            super().power_on(context, instance, *args, **options)

        def get_console_output(self, context, instance):
            return ask('console', instance).encode()

if 'cinder' in sys.modules:
    from cinder.volume import driver

    class Volume(driver.VolumeDriver):
        """Keeps no data. A server gets a blank disk of its volume's size."""
        check_for_setup_error = create_volume = delete_volume = lambda *args, **options: None
        ensure_export = create_export = remove_export = terminate_connection = lambda *args, **options: None

        def clone_image(self, *args, **options):
            return None, True

        def initialize_connection(self, *args, **options):
            return {'driver_volume_type': 'local', 'data': {}}

        def get_volume_stats(self, refresh=False):
            return {'volume_backend_name': 'lab', 'vendor_name': 'lab', 'driver_version': '1', 'reserved_percentage': 0,
                    'storage_protocol': 'local', 'total_capacity_gb': 100000, 'free_capacity_gb': 100000}

if 'octavia' in sys.modules:
    from octavia.network.drivers.neutron.allowed_address_pairs import AllowedAddressPairsDriver
    from octavia.network.drivers.noop_driver.driver import NoopNetworkDriver

    class Network(NoopNetworkDriver):
        """Carries no traffic, but a balancer's address is a real port, which holds its subnet and takes a floating IP."""
        def __init__(self):
            super().__init__()
            real = AllowedAddressPairsDriver()
            for method in 'allocate_vip', 'deallocate_vip', 'get_subnet':
                setattr(self, method, getattr(real, method))
