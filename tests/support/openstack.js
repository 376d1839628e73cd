// The lab's OpenStack, as its non-admin project sees it.
const assert = require("node:assert/strict");
const { create } = require("../../dist/lab/openstack/seed");
const { logInAs } = require("../../dist/lab/openstack/site");
const { call } = require("../../dist/providers/clouds/openstack/session");

const sessions = {};
const sessionOf = (user) => (sessions[user] ??= logInAs(user));
const as = (user) => ({
  session: () => sessionOf(user),
  call: async (...args) => call(await sessionOf(user), ...args),
  create: async (...args) => create(await sessionOf(user), ...args),
});
const [demo, admin] = [as("demo"), as("admin")];

const collections = {
  servers: ["compute", "/servers/detail"],
  serverGroups: ["compute", "/os-server-groups"],
  volumes: ["volumev3", "/volumes/detail"],
  loadbalancers: ["load-balancer", "/lbaas/loadbalancers"],
  securityGroups: ["network", "/security-groups"],
  ...Object.fromEntries(
    ["networks", "subnets", "routers", "ports", "floatingips"].map((kind) => [kind, ["network", `/${kind}`]]),
  ),
};

async function list(kind) {
  const [service, path] = collections[kind];
  const answer = await demo.call(service, `GET ${path}`);
  const [items] = Object.entries(answer).flatMap(([key, value]) => (key.endsWith("_links") ? [] : [value]));
  return items.filter(({ name }) => !["public", "default"].includes(name) && (kind !== "subnets" || name !== ""));
}

const named = async (kind, name) => (await list(kind)).find((item) => item.name === name);

/** Everything that the project has, by kind. */
async function inventory() {
  const all = await Promise.all(
    Object.keys(collections).map(async (kind) => (await list(kind)).map(({ id }) => `${kind} ${id}`)),
  );
  return all.flat().sort();
}

const idOf = async (kind, name) => (await admin.call("identity", `GET /${kind}?name=${name}`))[kind][0].id;

async function applicationCredential(name) {
  const path = `POST /users/${await idOf("users", "demo")}/application_credentials`;
  const body = { application_credential: { name: `${name}-${Date.now()}` } };
  return (await demo.call("identity", path, body)).application_credential;
}

/** Runs `work` while the project may have only this many servers. */
async function withQuota(instances, work) {
  const path = `/os-quota-sets/${await idOf("projects", "demo")}`;
  await admin.call("compute", `PUT ${path}`, { quota_set: { instances } });
  return work().finally(() => admin.call("compute", `DELETE ${path}`));
}

/** A network, a subnet and a router, all named `acme`, as a user might have already. */
async function ownNetwork() {
  const add = (kind, fields) => demo.create("network", kind, { name: "acme", ...fields });
  const [{ id: external }] = (await demo.call("network", "GET /networks?name=public")).networks;
  const network = await add("network", {});
  const subnet = await add("subnet", { network_id: network, ip_version: 4, cidr: "192.168.7.0/24" });
  const router = await add("router", { external_gateway_info: { network_id: external } });
  await demo.call("network", `PUT /routers/${router}/add_router_interface`, { subnet_id: subnet });
  async function remove() {
    await demo.call("network", `PUT /routers/${router}/remove_router_interface`, { subnet_id: subnet });
    await demo.call("network", `DELETE /routers/${router}`);
    await demo.call("network", `DELETE /networks/${network}`);
  }
  return { external, network, subnet, remove };
}

/** Where `openstack exec` runs commands. The host's own end of the external network is an outsider. */
const insider = "198.18.1.1";

function baseConfig(openstack = {}) {
  assert.ok(process.env.OS_AUTH_URL?.startsWith("http://198.18.1."), "run these with `npm run test:openstack`");
  return {
    cloud: "openstack",
    deletionProtection: false,
    access: { apiCidrs: [insider], sshCidrs: [insider] },
    openstack: { externalNetwork: "public", image: "debian-12", ...openstack },
  };
}

module.exports = {
  admin,
  applicationCredential,
  baseConfig,
  demo,
  insider,
  inventory,
  list,
  named,
  ownNetwork,
  withQuota,
};
