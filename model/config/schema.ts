// The one schema: it gives the types, defaults, checks and reference page of stack config and component arguments.
import { z } from "zod";
import { architectures, artifactNames, companions, imageNames, kubernetesPrograms } from "../artifacts";
import { rotationPhases } from "../rotation";
import * as field from "./fields";
import { access, backups, oidc } from "./operations";

export const tunableServices = ["etcd", ...kubernetesPrograms] as const;

const machineShape = {
  flavor: field
    .text()
    .optional()
    .describe("The machines' size, by the cloud's name for it. Unset: the cloud's default. A change replaces them."),
  image: field
    .text()
    .optional()
    .describe("The machines' image. Unset: the one in the cloud's settings. A change replaces them."),
  architecture: field.choice(architectures).optional().describe("The machines' processor. Unset: the cloud's default."),
};

const masters = z.strictObject({
  count: field
    .integer(1, 7)
    .refine((count) => count % 2 === 1, "etcd needs a majority, so an even count adds no safety: use 1, 3, 5 or 7")
    .default(3)
    .describe("How many masters: 1, 3, 5 or 7."),
  ...machineShape,
  schedulable: field.flag().default(false).describe("Whether ordinary pods run on the masters."),
});

const balancers = z.strictObject({
  count: field.integer(0, 5).default(2).describe("How many machines run HAProxy. With 0 the masters run it."),
  flavor: machineShape.flavor,
  image: machineShape.image,
});

const byGroup = field.mapOr("minions are set by group, as in minions.default.count");

const minionGroup = z.strictObject(
  {
    count: field.integer(0, 500).default(2).describe("How many minions, up to 500."),
    ...machineShape,
    volumeSize: field
      .integer(0, 65536)
      .default(25)
      .describe(
        "The volume for container storage, in GB. With 0 the root disk is used. A change replaces the minions.",
      ),
    labels: z.record(field.labelKey(), field.labelValue()).default({}).describe("Labels of each minion's Node."),
    taints: field.list(field.taint()).default([]).describe("Taints of each Node, such as `gpu=true:NoSchedule`."),
    without: field
      .list(field.integer(0, 9999))
      .default([])
      .describe("Slots to skip, to choose which minion goes. The slot is the number in a minion's name."),
    maxUnavailable: field.integer(1, 500).default(1).describe("How many minions are drained or restarted at a time."),
  },
  byGroup,
);

const network = z.strictObject({
  nodeCidr: field
    .cidr(16, 28)
    .optional()
    .describe("The machines' range. Unset: 10.0.0.0/24, or on `local` the next /24 that is free on the host."),
  podCidr: field.cidr(8, 24).default("10.100.0.0/16").describe("The pods' range."),
  podSubnetLength: field.integer(16, 28).default(24).describe("The prefix length of each node's part of `podCidr`."),
  serviceCidr: field.cidr(12, 27).default("10.254.0.0/16").describe("The Services' range."),
  cni: field.choice(["flannel", "none"]).default("flannel").describe("The pod network. With `none` you install one."),
  flannelBackend: field.choice(["vxlan", "host-gw", "udp"]).default("vxlan").describe("How flannel carries packets."),
  flannelPort: field.integer(1, 65535).optional().describe("flannel's UDP port. Unset: 8472 for vxlan, 8285 for udp."),
  nameservers: field.list(field.address()).default([]).describe("The machines' resolvers. Empty: the cloud's own."),
});

const exactVersion = () => field.version(/^\d+\.\d+\.\d+$/, "use a full version, such as 3.6.14");

const releases = z.strictObject({
  mirrors: z
    .record(field.placeName(), field.list(field.url("use an http or https URL")))
    .default({})
    .describe("Each region's mirrors, in the order to try them. Empty: machines download from the official sources."),
  registries: z
    .record(field.placeName(), field.url("use a registry's host name, with an optional port and path", "https://"))
    .default({})
    .describe("Each region's registry for the images that Flotilla deploys. Start with `http://` for one without TLS."),
  regionFallback: field.flag().default(true).describe("Whether other regions' mirrors and registries are tried next."),
  versions: z
    .partialRecord(z.enum(companions), exactVersion())
    .default({})
    .describe(`Versions of ${companions.join(", ")}. Unset: the catalogue's, when \`version\` last changed.`),
  urls: z
    .partialRecord(z.enum(artifactNames), field.url("use an http or https URL"))
    .default({})
    .describe(
      "Another source for an artifact. `{version}` and `{arch}` are filled in. It needs an entry in `checksums`.",
    ),
  checksums: z
    .record(
      field.matching(
        new RegExp(String.raw`^(${artifactNames.join("|")})/\d+\.\d+\.\d+/(${architectures.join("|")})$`),
        "use artifact/version/architecture, such as kubelet/1.36.3/amd64",
      ),
      field.text(
        z
          .string()
          .overwrite((sum) =>
            sum
              .trim()
              .toLowerCase()
              .replace(/^sha256:/, ""),
          )
          .regex(/^[0-9a-f]{64}$/, "use a SHA-256 sum of 64 hexadecimal digits"),
      ),
    )
    .default({})
    .describe("SHA-256 sums by `artifact/version/architecture`. They add to the catalogue's, and override them."),
  images: z
    .partialRecord(
      z.enum(imageNames),
      field.matching(
        /^[\w-]+[.:][\w.:-]+(\/[\w.-]+)+(:[\w.-]+)?(@sha256:[0-9a-f]{64})?$/,
        "use a full reference, such as registry.k8s.io/pause:3.10.2",
      ),
    )
    .default({})
    .describe(`Other references for the images ${imageNames.join(", ")}.`),
});

export const configShape = {
  name: field
    .text()
    .optional()
    .describe(
      "Names the kubeconfig's context and new machines. Unset: the stack's name, or in a program the component's.",
    ),
  region: field.placeName().optional().describe("The cloud's region. It labels nodes and chooses the nearest mirror."),
  zones: field
    .list(field.placeName())
    .default([])
    .describe("The zones to spread each pool over. Empty: the cloud's default zone."),
  version: field
    .version(/^1\.(3[2-9]|[4-9]\d)(\.\d+)?$/, 'use Kubernetes 1.32 or later, such as "1.36" or "1.36.3"')
    .optional()
    .describe("The Kubernetes version. Unset, or without a patch number: the catalogue's, pinned at creation."),
  masters: masters.prefault({}),
  balancers: balancers.prefault({}),
  minions: z
    .record(
      field
        .matching(
          /^[a-z0-9]([-a-z0-9]{0,28}[a-z0-9])?$/,
          "name a group with up to 30 lower-case letters, digits and '-'",
        )
        .refine(
          (name) => name !== "master" && name !== "balancer",
          "that is another pool's name: choose a different one",
        ),
      minionGroup.prefault({}),
      byGroup,
    )
    .prefault({ default: {} })
    .describe("Minion groups by name. Unset: one group, `default`."),
  network: network.prefault({}),
  api: z
    .strictObject({
      extraNames: field
        .list(field.hostName())
        .default([])
        .describe("More names and addresses for the API's certificate."),
      oidc: oidc.optional(),
    })
    .prefault({}),
  allowPrivileged: field
    .flagOrAuto()
    .default(true)
    .describe("Whether privileged containers are admitted. `auto` admits them only when `network.cni` is `none`."),
  allowCgroupV1: field.flag().default(false).describe("Lets Kubernetes 1.35 and later run on machines with cgroup v1."),
  extraArgs: z
    .partialRecord(
      z.enum(tunableServices),
      z.record(
        field.matching(/^[a-z0-9][-a-z0-9_]*$/, "write the flag's name without its leading dashes"),
        field.text(),
      ),
    )
    .default({})
    .describe(`Flags by name, which add to or override Flotilla's, for ${tunableServices.join(", ")}.`),
  kubeletConfig: z
    .record(z.string(), z.json())
    .default({})
    .describe("Fields of every node's `KubeletConfiguration`, each of which replaces Flotilla's."),
  rotation: field
    .choice(rotationPhases)
    .optional()
    .describe(
      "Rotates the cluster's keys: set `trust`, `reissue` and `retire` in turn, with a `pulumi up` after each.",
    ),
  deletionProtection: field
    .flag()
    .optional()
    .describe("Whether `pulumi destroy` is refused. It blocks no roll or scaling. Unset: on, except on `local`."),
  trustedCertificates: field
    .certificates()
    .optional()
    .describe("Authorities, in PEM form, that machines trust for mirrors, registries and the cloud's API."),
  access: access.prefault({}),
  backups: backups.prefault({}),
  releases: releases.prefault({}),
  timeouts: z
    .strictObject({
      boot: field.integer(10, 7200).default(600).describe("Seconds for a new machine to boot and answer over SSH."),
      service: field.integer(10, 7200).default(180).describe("Seconds for a service or a Node to become healthy."),
      drain: field.integer(1, 86400).default(600).describe("Seconds for a node's pods to leave it."),
    })
    .prefault({}),
};

export type Config = z.output<z.ZodObject<typeof configShape>>;
export type ConfigInput = z.input<z.ZodObject<typeof configShape>>;
export type MinionGroupConfig = z.output<typeof minionGroup>;
export type MinionGroupInput = z.input<typeof minionGroup>;
export type Taint = MinionGroupConfig["taints"][number];
