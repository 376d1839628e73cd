import type { Kind } from "../host";

/** A kind's type in Pulumi's state. */
export const typeOf = (kind: Kind): string => `pulumi-nodejs:dynamic/flotilla:${kind}`;

/** The kinds that say which machine a slot has, in `out.name`. Replacing one replaces the machine. */
export const identityKinds = ["Identity", "Host"] as const;

export const isIdentity = (type: string): boolean => identityKinds.map(typeOf).includes(type);
