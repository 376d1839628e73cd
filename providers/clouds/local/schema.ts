import { z } from "zod";
import * as field from "../../../model/config/fields";

export const localSchema = z.strictObject({
  image: field
    .text()
    .optional()
    .describe(
      "`debian-12`, built for the stack, or a folder with a root file system that has cloud-init. Unset: `debian-12`.",
    ),
  uplink: field.flag().default(true).describe("Whether machines can reach what the host can."),
  hostRoutes: field
    .list(field.cidr(8, 32))
    .default([])
    .describe("Ranges of the host's own addresses that machines can reach without an uplink, such as a mirror's."),
  mtu: field.integer(1280, 1500).default(1500).describe("The network's MTU. It cannot change."),
});

export type LocalConfig = z.output<typeof localSchema>;
