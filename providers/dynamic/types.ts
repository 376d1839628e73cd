import type { Kind } from "../host";

/** A kind's type in Pulumi's state. */
export const typeOf = (kind: Kind): string => `pulumi-nodejs:dynamic/flotilla:${kind}`;
