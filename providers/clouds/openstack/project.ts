// The project that a network's resources go in: the SDK, the provider, and what they all share.
import { createRequire } from "node:module";
import type * as openstack from "@pulumi/openstack";
import * as pulumi from "@pulumi/pulumi";
import { FlotillaError, messageOf } from "../../../model/errors";
import type { NetworkSpec } from "../cloud";
import { servicesOf, type Session } from "./session";

/** Optional, since Pulumi fetches the plugin of every SDK that is installed. */
function loadSdk() {
  const load = createRequire(__filename);
  try {
    load.resolve("@pulumi/openstack");
  } catch {
    throw new FlotillaError("The openstack cloud needs its SDK: run `npm install @pulumi/openstack`");
  }
  const { version } = load("@pulumi/openstack/package.json") as { version: string };
  return { sdk: load("@pulumi/openstack") as typeof openstack, major: parseInt(version.replace(/^v/, "")) };
}

/** The provider's error, without Pulumi's wrapping. */
export const reasonOf = (error: unknown) =>
  messageOf(error)
    .replace(/^[^]*?(returned an error: |occurred:\s*\* )+/g, "")
    .trim();

export class Project {
  readonly sdk: typeof openstack;
  readonly major: number;
  /** Arguments for every resource, and for those that take tags. */
  readonly where: { region?: string };
  readonly tagged: { region?: string; tags: pulumi.Output<string>[] };
  readonly metadata: Record<string, pulumi.Output<string>>;
  readonly scope: pulumi.Output<{ region: string; session: Session }>;
  private readonly provider?: pulumi.ProviderResource;

  constructor(
    { id, region }: NetworkSpec,
    readonly owner: pulumi.ComponentResource,
  ) {
    ({ sdk: this.sdk, major: this.major } = loadSdk());
    this.provider = owner.getProvider("openstack:index:any");
    this.where = { region };
    this.tagged = { region, tags: [pulumi.interpolate`flotilla-${id}`] };
    this.metadata = { flotilla: id };
    const scope = this.sdk.identity.getAuthScope({ ...this.where, name: "flotilla", setTokenId: true }, this.under());
    this.scope = pulumi.output(
      scope.then(
        ({ region, tokenId, serviceCatalogs }) => ({
          region,
          session: { token: tokenId, services: servicesOf(serviceCatalogs, region) },
        }),
        this.refusal("OpenStack did not let Flotilla in. Set OS_CLOUD, or the OS_* variables of your openrc file"),
      ),
    );
  }

  /** Pools that are declared apart from their network still use its provider. */
  under(
    parent: pulumi.Resource = this.owner,
    options: pulumi.CustomResourceOptions = {},
  ): pulumi.CustomResourceOptions {
    return { parent, provider: this.provider, ...options };
  }

  /** Pulumi shows this kind of error without a stack trace. */
  refusal(what: string): (error: unknown) => never {
    return (error) => {
      throw new pulumi.RunError(`${what}: ${reasonOf(error)}`);
    };
  }
}
