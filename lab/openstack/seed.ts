// What an operator would have set up: the catalog, zones, flavors, an image, an external network and a project.
import { writeFile } from "node:fs/promises";
import { addressAt } from "../../model/addresses";
import { gatewayOf } from "../../providers/clouds/local/host";
import { call, type Session } from "../../providers/clouds/openstack/session";
import { createSshKey } from "../../providers/dynamic/ssh-keys";
import { cidr, controllerAddress, hypervisors, logInAs, password, region, siteFile } from "./site";

const catalog = {
  image: "9292",
  placement: "8778",
  compute: "8774/v2.1",
  network: "9696",
  volumev3: "8776/v3/%(project_id)s",
  "load-balancer": "9876",
  "object-store": "8080/v1/AUTH_%(project_id)s",
};

/** Makes something in the way that most of OpenStack's APIs share, and returns its id. */
export async function create(session: Session, service: string, kind: string, fields: object, path = `/${kind}s`) {
  const made = await call<Record<string, { id: string }>>(session, service, `POST ${path}`, { [kind]: fields });
  return made[kind]?.id ?? "";
}

export async function fillCatalog(admin: Session): Promise<void> {
  const add = (kind: string, fields: object) => create(admin, "identity", kind, fields);
  for (const [type, end] of Object.entries(catalog)) {
    const endpoint = { service_id: await add("service", { type, name: type }), region_id: region };
    for (const audience of ["public", "internal"])
      await add("endpoint", { ...endpoint, interface: audience, url: `http://${controllerAddress}:${end}` });
  }
  const project = await add("project", { name: "demo", domain_id: "default" });
  const user = await add("user", { name: "demo", domain_id: "default", password: password() });
  const { roles } = await call<{ roles: [{ id: string }] }>(admin, "identity", "GET /roles?name=member");
  for (const role of [roles[0].id, await add("role", { name: "load-balancer_member" })])
    await call(admin, "identity", `PUT /projects/${project}/users/${user}/roles/${role}`);
}

/** Its contents are never read: every server boots the lab's machine image. */
export async function publishImage({ services, token }: Session, name: string): Promise<string> {
  const fields = { name, visibility: "public", disk_format: "raw", container_format: "bare" };
  const { id } = await call<{ id: string }>({ services, token }, "image", "POST /v2/images", fields);
  const headers = { "x-auth-token": token, "content-type": "application/octet-stream" };
  const { ok } = await fetch(`${services.image}/v2/images/${id}/file`, {
    method: "PUT",
    headers,
    body: Buffer.alloc(512),
  });
  if (!ok) throw new Error(`Glance did not take the image ${name}`);
  return id;
}

export async function seed(): Promise<void> {
  const admin = await logInAs("admin");
  for (const [host, zone] of Object.entries(hypervisors)) {
    const id = await create(admin, "compute", "aggregate", { name: zone, availability_zone: zone }, "/os-aggregates");
    await call(admin, "compute", `POST /os-aggregates/${id}/action`, { add_host: { host } });
  }
  await create(admin, "compute", "flavor", { name: "m1.small", vcpus: 2, ram: 2048, disk: 20 });
  await create(admin, "compute", "flavor", { name: "m1.medium", vcpus: 2, ram: 4096, disk: 40 });
  await publishImage(admin, "debian-12");
  const physical = { "provider:network_type": "flat", "provider:physical_network": "public" };
  await create(admin, "network", "subnet", {
    network_id: await create(admin, "network", "network", { name: "public", "router:external": true, ...physical }),
    ip_version: 4,
    cidr,
    gateway_ip: gatewayOf(cidr),
    enable_dhcp: false,
    allocation_pools: [{ start: addressAt(cidr, 100), end: addressAt(cidr, 250) }],
  });
  const { publicKey, privateKey } = createSshKey();
  await writeFile(siteFile("ops"), privateKey, { mode: 0o600 });
  await create(await logInAs("demo"), "compute", "keypair", { name: "ops", public_key: publicKey }, "/os-keypairs");
}
