// Starts the services on the controller. An open port is not readiness: a message sent before its service listens is
// lost, and costs minutes.
import { fragment } from "../../fragments/load";
import { call } from "../../providers/clouds/openstack/session";
import { type Call, program } from "../../remote/shell";
import { allOf, until } from "../../remote/wait";
import { atConsole } from "../power";
import { ownFile } from "./image";
import { fillCatalog } from "./seed";
import { databases, databaseUrl, settingsFiles, swiftPorts } from "./settings";
import { authUrl, controller, hypervisors, logInAs, password, region } from "./site";

const run = (...calls: Call[]) =>
  atConsole(controller, program(fragment("scripts/common.sh") + ownFile("controller.sh"), calls));

const serve = (program: string, ...files: string[]): Call => [
  "serve",
  program,
  program,
  ...files.map((file) => `--config-file=/etc/${file}.conf`),
];

const patiently = <Result>(what: string, attempt: () => Promise<Result>) =>
  until(`OpenStack's ${what} did not start`, 240, attempt);

const logged = (unit: string, text: string) => patiently(unit, () => run(["has_logged", unit, text]));

export async function startServices(): Promise<void> {
  await until("The controller did not boot", 120, () => run(["test", "-s", "/run/cloud-init/result.json"]));
  await run(
    ...Object.entries(settingsFiles()).map(([file, text]): Call => ["put_file", `/etc/${file}`, "root", 644, text]),
    ["install_drivers", ownFile("drivers.py")],
    ["spare_ebtables"],
    ["start_stores", password(), ...databases],
  );
  await allOf([
    run(
      ["prepare_keystone", password(), authUrl, region],
      ["serve_wsgi", "keystone", 5000, "keystone-wsgi-public"],
      ["quietly", "neutron-db-manage", "--config-file=/etc/neutron/neutron.conf", "upgrade", "heads"],
      ["quietly", "glance-manage", "db_sync"],
    ),
    run(
      ["prepare_nova", databaseUrl("nova_cell0")],
      ["serve_wsgi", "placement", 8778, "placement-api"],
      ["quietly", "cinder-manage", "db", "sync"],
      ["prepare_octavia"],
    ),
  ]);
  await fillCatalog(await patiently("Keystone", () => logInAs("admin")));
  const admin = await logInAs("admin");

  await run(
    ["systemctl", "start", "rabbitmq-server"],
    serve("neutron-server", "neutron/neutron"),
    ...["nova-conductor", "nova-scheduler", "nova-api", "glance-api"].map((name) => serve(name)),
    ...["cinder-api", "cinder-scheduler"].map((name) => serve(name)),
    ...["octavia-api", "octavia-worker"].map((name) => serve(name, "octavia/octavia")),
    ...Object.entries(swiftPorts).map(([kind, port]): Call => ["serve_ring", kind, port]),
    ["serve", "swift-proxy", "swift-proxy-server", "/etc/swift/proxy-server.conf", "--verbose"],
  );
  await patiently("Neutron", () => call(admin, "network", "GET /networks"));
  await logged("nova-conductor", "Starting conductor node");
  await logged("cinder-scheduler", "Starting cinder-scheduler node");
  await run(
    serve("cinder-volume"),
    ...["linuxbridge", "l3"].map((name) => serve(`neutron-${name}-agent`, "neutron/neutron")),
    ...Object.keys(hypervisors).map((host): Call => [
      "serve",
      host,
      ...serve("nova-compute", "nova/nova", `nova/${host}`).slice(2),
    ]),
  );
  await logged("neutron-l3-agent", "L3 agent started");
  await logged("neutron-linuxbridge-agent", "RPC Daemon Started");
  for (const host of Object.keys(hypervisors)) await logged(host, "Created resource provider record");
  await logged("cinder-volume", "Driver post RPC initialization completed successfully");
  await run(["quietly", "nova-manage", "cell_v2", "discover_hosts"]);
  await patiently("Cinder", async () => {
    const { pools } = await call<{ pools: unknown[] }>(admin, "volumev3", "GET /scheduler-stats/get_pools");
    if (pools.length === 0) throw new Error("its scheduler has heard of no back-end");
  });
  await patiently("Glance", () => call(admin, "image", "GET /v2/images"));
  await patiently("Octavia", () => call(admin, "load-balancer", "GET /lbaas/loadbalancers"));
  await patiently("Swift", () => call(admin, "object-store", "HEAD /"));
}
