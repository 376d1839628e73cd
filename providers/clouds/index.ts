import { z } from "zod";
import { type Conflict, roomProblems } from "../../model/config/checks";
import { choice } from "../../model/config/fields";
import type { Implication, Rules } from "../../model/config/parse";
import type { Config } from "../../model/config/schema";
import type { Cloud } from "./cloud";
import { hostsCloud } from "./hosts";
import { hostsRules, hostsSchema } from "./hosts/schema";
import { localCloud } from "./local";
import { localSchema } from "./local/schema";
import { openstackCloud } from "./openstack";
import { openstackRules, openstackSchema } from "./openstack/schema";

const names = ["local", "openstack", "hosts"] as const;

/** Each cloud's settings, under its name. */
export const cloudShape = {
  cloud: choice(names).optional().describe("Where the machines run. Unset: the cloud that has settings, or `local`."),
  local: localSchema.prefault({}),
  openstack: openstackSchema.optional(),
  hosts: hostsSchema.optional(),
};

export type CloudConfig = z.output<z.ZodObject<typeof cloudShape>>;
export type CloudKey = keyof CloudConfig;

interface Entry {
  create(config: Config & CloudConfig): Cloud;
  /** It is given the cloud's settings as they were typed, and so perhaps not valid. */
  implied?(settings: unknown): Implication[];
  problems?(config: Config & CloudConfig): Iterable<Conflict>;
}

const clouds: Record<(typeof names)[number], Entry> = {
  local: { create: ({ local }) => localCloud(local), problems: roomProblems },
  openstack: {
    create: ({ openstack, region }) => openstackCloud(openstack ?? openstackSchema.parse({}), region),
    ...openstackRules,
  },
  hosts: { create: ({ hosts }) => hostsCloud(hosts ?? hostsSchema.parse({})), ...hostsRules },
};

export function nameOfCloud(config: Partial<Record<CloudKey, unknown>>): keyof typeof clouds {
  return cloudShape.cloud.safeParse(config.cloud).data ?? names.findLast((name) => config[name]) ?? "local";
}

export const cloudOf = (config: Config & CloudConfig): Cloud => clouds[nameOfCloud(config)].create(config);

export const cloudRules: Omit<Rules<Config & CloudConfig>, "unknown"> = {
  implied: (typed) => clouds[nameOfCloud(typed)].implied?.(typed[nameOfCloud(typed)]) ?? [],
  problems: (config) => clouds[nameOfCloud(config)].problems?.(config) ?? [],
};
