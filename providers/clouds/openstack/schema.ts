import { z } from "zod";
import { overlaps } from "../../../model/addresses";
import { type Conflict, problem, roomProblems, usualNodeCidr } from "../../../model/config/checks";
import * as field from "../../../model/config/fields";
import type { Implication } from "../../../model/config/parse";
import type { Config } from "../../../model/config/schema";
import { bastionSchema } from "../bastion";

const nameOrId = () => field.matching(/^\P{Cc}+$/u, "use a name or an id").optional();

const controllers = z.strictObject({
  applicationCredentialId: field
    .secret("use the credential's id, as text")
    .describe("Runs the cloud controller and Cinder CSI with this application credential, made for them alone."),
  applicationCredentialSecret: field.secret("use the credential's secret, as text").describe("Set it as a secret."),
});

export const openstackSchema = z.strictObject({
  image: nameOrId().describe("The machines' image, by name or id. Required, unless every pool names its own."),
  flavor: nameOrId().describe("The machines' flavor, by name or id. Masters need 2 CPUs and 2 GB. Unset: `m1.small`."),
  externalNetwork: nameOrId().describe(
    "Where floating IPs come from, by name or id. With `subnet` it may be unset, and there are then none.",
  ),
  subnet: nameOrId().describe("An existing subnet, by name or id. Unset: a network, a subnet and a router are made."),
  network: nameOrId().describe("The network that `subnet` is in, where its name alone is ambiguous."),
  keyName: nameOrId().describe("A key pair, which can log in to new machines as the image's own user."),
  apiFloatingIp: field
    .address()
    .optional()
    .describe("A floating IP of yours for the API, which destroy leaves. Unset: a new one."),
  floatingIps: field
    .list(field.choice(["masters", "minions"]))
    .default([])
    .describe("Which of `masters` and `minions` get floating IPs, beside the jump hosts."),
  bastion: bastionSchema.optional(),
  octavia: field.flag().default(false).describe("Whether Octavia serves the API in place of HAProxy."),
  antiAffinity: field
    .choice(["soft", "hard", "none"])
    .default("soft")
    .describe("How a pool's machines are kept on different hypervisors. A change replaces them."),
  bootVolumeSize: field
    .integer(0, 65536)
    .default(0)
    .describe("Boots from a volume of this many GB. With 0 the flavor's disk is used. A change replaces the machines."),
  volumeType: nameOrId().describe("The type of new volumes. Unset: the cloud's default."),
  configDrive: field
    .flag()
    .default(true)
    .describe("Whether new machines get user-data on a drive, and need no metadata service."),
  controllers: controllers.optional(),
});

export type OpenStackConfig = z.output<typeof openstackSchema>;

function* problems(config: Config & { openstack?: OpenStackConfig }): Iterable<Conflict> {
  const { openstack = openstackSchema.parse({}), access, network, masters, balancers, minions } = config;
  const { subnet, externalNetwork } = openstack;
  const unset = (key: string, remedy: string, ...causes: string[]) => problem(key, undefined, remedy, causes);
  for (const [key, what] of [
    ["apiCidrs", "the API"],
    ["sshCidrs", "SSH"],
  ] as const) {
    if (access[key].length === 0)
      yield unset(`access.${key}`, `list the ranges that may reach ${what}, this host's address among them`);
  }
  const pools = [masters, balancers, ...Object.values(minions)];
  if (!openstack.image && pools.some(({ count, image }) => count > 0 && !image))
    yield unset("openstack.image", "name a Debian or Ubuntu cloud image: `openstack image list` shows them", "masters");
  if (!subnet && !externalNetwork)
    yield unset(
      "openstack.externalNetwork",
      "name one: `openstack network list --external` shows them",
      "openstack.subnet",
    );
  if (!subnet) yield* roomProblems(config);
  for (const key of ["podCidr", "serviceCidr"] as const) {
    if (!subnet && !network.nodeCidr && overlaps(usualNodeCidr, network[key]))
      yield problem(
        `network.${key}`,
        network[key],
        `it overlaps the machines' range, ${usualNodeCidr}: set network.nodeCidr`,
      );
  }
  if (openstack.network && !subnet) yield unset("openstack.subnet", "name the subnet of openstack.network to use");
  if (subnet && network.nodeCidr)
    yield problem("network.nodeCidr", network.nodeCidr, "openstack.subnet has a range already: unset one");
  if (subnet && network.nameservers.length > 0)
    yield problem("network.nameservers", network.nameservers, "openstack.subnet has its own: set them there");
  if (subnet && !externalNetwork && openstack.floatingIps.length > 0)
    yield unset("openstack.externalNetwork", "name the one that openstack.floatingIps come from");
  if (
    openstack.controllers &&
    config.allowPrivileged !== true &&
    !(config.allowPrivileged === "auto" && network.cni === "none")
  )
    yield problem(
      "allowPrivileged",
      config.allowPrivileged,
      "Cinder CSI, in openstack.controllers, needs it to be true",
    );
}

function implied(typed: unknown): Implication[] {
  const { data } = z.object({ octavia: openstackSchema.shape.octavia }).safeParse(typed);
  return data?.octavia ? [{ key: "balancers.count", value: 0, reason: "Octavia takes the balancers' place" }] : [];
}

export const openstackRules = { problems, implied };
