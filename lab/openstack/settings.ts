// Every service's configuration, as small as it can be: one worker each, and nothing made to last.
import { authUrl, hypervisors, password, region } from "./site";

type Ini = Record<string, Record<string, string | number | boolean>>;

const ini = (sections: Ini) =>
  Object.entries(sections)
    .flatMap(([name, keys]) => [`[${name}]`, ...Object.entries(keys).map(([key, value]) => `${key} = ${value}`), ""])
    .join("\n");

export const databases = "keystone glance placement nova nova_api nova_cell0 neutron cinder octavia".split(" ");
export const databaseUrl = (name: string): string => `mysql+pymysql://lab:${password()}@127.0.0.1/${name}`;
export const swiftPorts = { object: 6200, container: 6201, account: 6202 };

const admin = () => ({
  auth_type: "password",
  auth_url: authUrl,
  username: "admin",
  password: password(),
  project_name: "admin",
  user_domain_id: "default",
  project_domain_id: "default",
  region_name: region,
  interface: "public",
});

const tokens = () => ({
  ...admin(),
  www_authenticate_uri: authUrl,
  memcached_servers: "127.0.0.1:11211",
  // Cinder lets only Nova detach a volume, and knows it by this.
  service_token_roles: "admin",
  service_token_roles_required: true,
});

function service(name: string, { DEFAULT, ...sections }: Ini): string {
  const [state_path, transport_url] = [`/var/lib/${name}`, "rabbit://guest:guest@127.0.0.1/"];
  return ini({
    DEFAULT: { state_path, transport_url, ...DEFAULT },
    database: { connection: databaseUrl(name) },
    oslo_concurrency: { lock_path: "/run/lock" },
    keystone_authtoken: tokens(),
    service_user: { send_service_user_token: true, ...admin() },
    ...sections,
  });
}

function computeFiles(): Record<string, string> {
  const hosts = Object.keys(hypervisors).map((host): [string, string] => [
    `nova/${host}.conf`,
    ini({ DEFAULT: { host } }),
  ]);
  return {
    ...Object.fromEntries(hosts),
    "nova/nova.conf": service("nova", {
      DEFAULT: {
        my_ip: "127.0.0.1",
        enabled_apis: "osapi_compute",
        osapi_compute_workers: 1,
        compute_driver: "lab_drivers.Compute",
        heal_instance_info_cache_interval: 0,
        max_concurrent_builds: 50,
      },
      api_database: { connection: databaseUrl("nova_api") },
      conductor: { workers: 1 },
      scheduler: { workers: 1 },
      vnc: { enabled: false },
      quota: { instances: 30, cores: -1, ram: -1, server_groups: 30 },
      neutron: admin(),
      placement: admin(),
      cinder: admin(),
    }),
    "placement/placement.conf": service("placement", { placement_database: { connection: databaseUrl("placement") } }),
    "glance/glance-api.conf": service("glance", {
      DEFAULT: { workers: 0, enabled_backends: "file:file" },
      paste_deploy: { flavor: "keystone" },
      glance_store: { default_backend: "file" },
      file: { filesystem_store_datadir: "/var/lib/glance" },
    }),
    // Its one zone, `nova`, is none of Nova's.
    "cinder/cinder.conf": service("cinder", {
      DEFAULT: {
        my_ip: "127.0.0.1",
        auth_strategy: "keystone",
        osapi_volume_workers: 1,
        enabled_backends: "lab",
        quota_volumes: 30,
      },
      nova: admin(),
      lab: { volume_driver: "lab_drivers.Volume", volume_backend_name: "lab" },
    }),
  };
}

function networkFiles(): Record<string, string> {
  return {
    "neutron/neutron.conf": service("neutron", {
      DEFAULT: {
        core_plugin: "ml2",
        service_plugins: "router",
        api_workers: 0,
        rpc_workers: 1,
        rpc_state_report_workers: 0,
        dhcp_agent_notification: false,
        interface_driver: "linuxbridge",
        enable_metadata_proxy: false,
      },
      nova: admin(),
      experimental: { linuxbridge: true },
      ml2: {
        type_drivers: "flat,local",
        tenant_network_types: "local",
        mechanism_drivers: "linuxbridge",
        extension_drivers: "port_security",
      },
      ml2_type_flat: { flat_networks: "public" },
      linux_bridge: { physical_interface_mappings: "public:external" },
      vxlan: { enable_vxlan: false },
      securitygroup: { firewall_driver: "iptables" },
      agent: { root_helper: "env", polling_interval: 1 },
    }),
    "octavia/octavia.conf": service("octavia", {
      api_settings: { bind_host: "0.0.0.0" },
      oslo_messaging: { topic: "octavia_prov" },
      service_auth: admin(),
      // It wants an authority even though it starts no amphora.
      certificates: {
        cert_manager: "local_cert_manager",
        ca_certificate: "/etc/octavia/ca.crt",
        ca_private_key: "/etc/octavia/ca.key",
      },
      controller_worker: {
        workers: 1,
        client_ca: "/etc/octavia/ca.crt",
        amphora_driver: "amphora_noop_driver",
        compute_driver: "compute_noop_driver",
        image_driver: "image_noop_driver",
        network_driver: "lab",
      },
    }),
  };
}

function swiftFiles(): Record<string, string> {
  const egg = (name: string, keys = {}) => ({ use: `egg:swift#${name}`, ...keys });
  const process = { user: "root", workers: 0 };
  const stores = Object.entries(swiftPorts).map(([kind, bind_port]): [string, string] => [
    `swift/${kind}-server.conf`,
    ini({
      DEFAULT: { ...process, bind_ip: "127.0.0.1", bind_port, mount_check: false },
      "pipeline:main": { pipeline: `${kind}-server` },
      [`app:${kind}-server`]: egg(kind),
    }),
  ]);
  return {
    ...Object.fromEntries(stores),
    "swift/swift.conf": ini({ "swift-hash": { swift_hash_path_suffix: "lab" } }),
    "swift/proxy-server.conf": ini({
      DEFAULT: { ...process, bind_port: 8080 },
      "pipeline:main": { pipeline: "cache tempurl authtoken keystoneauth proxy-server" },
      "filter:cache": egg("memcache"),
      "filter:tempurl": egg("tempurl"),
      "filter:authtoken": {
        "paste.filter_factory": "keystonemiddleware.auth_token:filter_factory",
        delay_auth_decision: true,
        ...tokens(),
      },
      "filter:keystoneauth": egg("keystoneauth", { operator_roles: "admin, member" }),
      "app:proxy-server": egg("proxy", { account_autocreate: true }),
    }),
  };
}

/** By their paths under /etc. */
export const settingsFiles = (): Record<string, string> => ({
  "mysql/mariadb.conf.d/99-lab.cnf": ini({
    mysqld: {
      max_connections: 500,
      innodb_flush_log_at_trx_commit: 0,
      innodb_doublewrite: 0,
      debug_no_sync: 1,
      skip_name_resolve: 1,
      character_set_server: "utf8mb3",
      collation_server: "utf8mb3_general_ci",
    },
  }),
  "rabbitmq/rabbitmq-env.conf":
    'NODENAME=rabbit@localhost\nNODE_IP_ADDRESS=127.0.0.1\nSERVER_ADDITIONAL_ERL_ARGS="+S 1:1 +sbwt none"\n',
  "keystone/keystone.conf": ini({
    database: { connection: databaseUrl("keystone") },
    identity: { password_hash_rounds: 4 },
    token: { expiration: 36000 },
    cache: { enabled: true, backend: "dogpile.cache.memcached", memcache_servers: "127.0.0.1:11211" },
  }),
  ...computeFiles(),
  ...networkFiles(),
  ...swiftFiles(),
});
