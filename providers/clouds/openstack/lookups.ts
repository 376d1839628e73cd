// Turns the names in config into ids. Each is pinned, so nothing changes when a name is later dropped or passed on.
import type { Input, Output } from "@pulumi/pulumi";
import { declare } from "../../dynamic/declare";
import { type Project, reasonOf } from "./project";

const isId = (text: string): boolean => /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/.test(text);

const unlisted = (kind: string) => Promise.reject(new Error(`\`openstack ${kind} list\` does not show it`));

export class Lookups {
  private readonly found = new Map<string, unknown>();

  constructor(
    private readonly name: string,
    private readonly project: Project,
  ) {}

  private once<Found>(key: string, find: () => Found): Found {
    if (!this.found.has(key)) this.found.set(key, find());
    return this.found.get(key) as Found;
  }

  /** @param lasting Whether it may be named in another way later, but never be another. */
  private pin(kind: string, name: string, find: Promise<string>, lasting = false): Output<string> {
    const found = find.then(
      (id) => ({ id }),
      (error: unknown) => ({ problem: reasonOf(error) }),
    );
    const label = `${this.name}-${kind}${lasting ? "" : `-${encodeURIComponent(name)}`}`;
    return declare(
      "Pin",
      label,
      { subject: `${kind} ${JSON.stringify(name)}`, found, lasting },
      { parent: this.project.owner },
    ).out.id;
  }

  /** The image that the name first stood for, while that exists, and afterwards the newest. */
  image(name: string): Input<string> {
    if (isId(name)) return name;
    const { sdk, where } = this.project;
    const list = async (filter: object) =>
      (await sdk.images.getImageIds({ ...where, ...filter, sort: "created_at:desc" }, this.project.under())).ids;
    return this.once(`image ${name}`, () => {
      const newest = list({ name }).then(([id]) => id ?? unlisted("image"));
      const all = this.once("images", () => list({}).catch((): string[] => []));
      return this.pin("image", name, newest).apply(async (id) =>
        (await all).includes(id) ? id : newest.catch(() => id),
      );
    });
  }

  flavor(name: string): Output<string> {
    const { sdk, where } = this.project;
    const find = async (filter: object) =>
      (await sdk.compute.getFlavor({ ...where, ...filter }, this.project.under())).id;
    return this.once(`flavor ${name}`, () => {
      // A flavor's id can be any text.
      const current = find({ name })
        .catch(() => find({ flavorId: name }))
        .catch(() => unlisted("flavor"));
      return this.pin("flavor", name, current).apply((id) => current.catch(() => id));
    });
  }

  private findNetwork(name: string, filter = {}) {
    const { sdk, where } = this.project;
    return sdk.networking.getNetwork(
      { ...where, ...filter, ...(isId(name) ? { networkId: name } : { name }) },
      this.project.under(),
    );
  }

  externalNetwork(name: string): Output<{ id: string; name: string }> {
    const found = this.findNetwork(name, { external: true }).then(({ id }) => id);
    return this.pin("externalNetwork", name, found, true).apply(async (id) => ({
      id,
      name: (await this.findNetwork(id)).name ?? "",
    }));
  }

  /** @param check Throws if its range will not do. */
  subnet(name: string, network: string | undefined, check: (cidr: string) => void) {
    const { sdk, where } = this.project;
    const find = (filter: object) =>
      sdk.networking.getSubnet({ ...where, ...filter, ipVersion: 4 }, this.project.under());
    const resolve = async () => {
      const networkId = network && (await this.findNetwork(network)).id;
      const { id, cidr } = await find({ networkId, ...(isId(name) ? { subnetId: name } : { name }) });
      check(cidr);
      return id;
    };
    return this.pin("subnet", name, resolve(), true).apply((subnetId) => find({ subnetId }));
  }

  /** Cinder's zones, which often are not Nova's. */
  volumeZones(): Output<string[]> {
    const { sdk, where, scope } = this.project;
    return this.once("volume zones", () =>
      scope.apply(async ({ session }) => {
        const hasCinder = ["volumev3", "block-storage"].some((type) => type in session.services);
        return hasCinder ? (await sdk.blockstorage.getAvailabilityZonesV3(where, this.project.under())).names : [];
      }),
    );
  }
}
