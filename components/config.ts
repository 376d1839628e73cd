import { readFileSync } from "node:fs";
import { z } from "zod";
import { parseConfig } from "../model/config/parse";
import { configShape } from "../model/config/schema";
import { FlotillaError, messageOf } from "../model/errors";
import { readYaml } from "../model/yaml";
import { cloudRules, cloudShape } from "../providers/clouds";

export const clusterSchema = z.strictObject({ ...cloudShape, ...configShape });

export type ClusterConfig = z.output<typeof clusterSchema>;

/** The keys of the ready-made stack's config. Every one is optional. */
export type ClusterArgs = z.input<typeof clusterSchema>;

/** Defaults for every cluster made from this environment, such as a site's mirrors. */
function siteDefaults(): unknown {
  const file = process.env.FLOTILLA_DEFAULTS;
  try {
    return file ? readYaml(readFileSync(file, "utf8")) : {};
  } catch (error) {
    throw new FlotillaError(
      `FLOTILLA_DEFAULTS is ${JSON.stringify(file)}, which cannot be read as YAML: ${messageOf(error)}`,
    );
  }
}

/** Each component checks its arguments as part of a whole cluster's config, so one schema serves them all. */
export const readConfig = (args: unknown, unknown: string[] = []): ClusterConfig =>
  parseConfig(clusterSchema, args, siteDefaults(), { ...cloudRules, unknown });
