// The project that a network's resources go in: the SDK, what they all share, and what can be looked up there.
import { createRequire } from "node:module";
import type * as openstack from "@pulumi/openstack";
import * as pulumi from "@pulumi/pulumi";
import { FlotillaError, messageOf } from "../../../model/errors";
import { declare } from "../../dynamic/declare";
import type { NetworkSpec } from "../cloud";
import { servicesOf, type Session } from "./session";

export const isId = (text: string): boolean => /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/.test(text);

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
const reasonOf = (error: unknown) =>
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
  private readonly found = new Map<string, unknown>();

  constructor(
    private readonly name: string,
    { id, region }: NetworkSpec,
    private readonly owner: pulumi.ComponentResource,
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

  private once<Found>(key: string, find: () => Found): Found {
    if (!this.found.has(key)) this.found.set(key, find());
    return this.found.get(key) as Found;
  }

  /** Nothing that is made from it changes when the name is later dropped, or passed on. */
  private pin(kind: string, name: string, find: Promise<string>): pulumi.Output<string> {
    const found = find.then(
      (id) => ({ id }),
      (error: unknown) => ({ problem: reasonOf(error) }),
    );
    const inputs = { subject: `${kind} ${JSON.stringify(name)}`, found };
    return declare("Pin", `${this.name}-${kind.replace(" ", "-")}-${encodeURIComponent(name)}`, inputs, {
      parent: this.owner,
    }).out.id;
  }

  /** The image that the name first stood for, while that exists, and afterwards the newest. */
  image(name: string): pulumi.Input<string> {
    if (isId(name)) return name;
    const list = async (filter: object) =>
      (await this.sdk.images.getImageIds({ ...this.where, ...filter, sort: "created_at:desc" }, this.under())).ids;
    return this.once(`image ${name}`, () => {
      const newest = list({ name }).then(
        ([id]) => id ?? Promise.reject(new Error("`openstack image list` does not show it")),
      );
      const [pinned, all] = [this.pin("image", name, newest), this.once("images", () => list({}))];
      return pinned.apply(async (id) => ((await all).includes(id) ? id : newest.catch(() => id)));
    });
  }

  flavor(name: string): pulumi.Output<string> {
    const find = async (filter: object) =>
      (await this.sdk.compute.getFlavor({ ...this.where, ...filter }, this.under())).id;
    const missing = () => Promise.reject(new Error("`openstack flavor list` does not show it"));
    return this.once(`flavor ${name}`, () => {
      // A flavor's id can be any text.
      const current = find({ name })
        .catch(() => find({ flavorId: name }))
        .catch(missing);
      return this.pin("flavor", name, current).apply((id) => current.catch(() => id));
    });
  }

  network(name: string, external: boolean): pulumi.Output<{ id: string; name: string }> {
    const filter = { ...this.where, ...(isId(name) ? { networkId: name } : { name }), ...(external && { external }) };
    const key = external ? "externalNetwork" : "network";
    const found = this.sdk.networking
      .getNetwork(filter, this.under())
      .catch(this.refusal(`openstack.${key} is ${JSON.stringify(name)}`));
    return pulumi.output(found.then(({ id, name = "" }) => ({ id, name })));
  }

  /** Cinder's zones, which often are not Nova's. */
  volumeZones(): pulumi.Output<string[]> {
    return this.once("volume zones", () =>
      this.scope.apply(async ({ session }) => {
        const hasCinder = ["volumev3", "block-storage"].some((type) => type in session.services);
        return hasCinder ? (await this.sdk.blockstorage.getAvailabilityZonesV3(this.where, this.under())).names : [];
      }),
    );
  }
}
