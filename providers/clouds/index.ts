import { z } from "zod";
import { choice } from "../../model/config/fields";
import type { Cloud } from "./cloud";
import { localCloud } from "./local";
import { localSchema } from "./local/schema";

/** Each cloud's settings, under its name. */
export const cloudShape = {
  cloud: choice(["local"]).default("local").describe("Where the machines run."),
  local: localSchema.prefault({}),
};

export type CloudConfig = z.output<z.ZodObject<typeof cloudShape>>;

export function cloudOf(config: CloudConfig): Cloud {
  const clouds = { local: () => localCloud(config.local) };
  return clouds[config.cloud]();
}
