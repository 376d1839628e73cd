import { Agent } from "node:https";
import { type Dial, HttpError, https, type HttpsRequest, type TlsIdentity } from "./https";

export interface KubernetesObject {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; annotations?: Record<string, string>; labels?: Record<string, string> };
  [field: string]: unknown;
}

/** Good for the kinds that Flotilla writes, whose plurals are all regular. */
export function pathOf({ apiVersion, kind, metadata }: KubernetesObject): string {
  const group = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
  const namespace = metadata.namespace ? `/namespaces/${metadata.namespace}` : "";
  return `${group}${namespace}/${kind.toLowerCase().replace(/s$/, "se")}s/${metadata.name}`;
}

export function unlessMissing(error: unknown): undefined {
  if (error instanceof HttpError && error.status === 404) return undefined;
  throw error;
}

export class Kubernetes {
  private readonly agent = new Agent({ keepAlive: true, maxSockets: 8, timeout: 4_000 });

  constructor(
    readonly url: string,
    readonly tls: TlsIdentity,
    readonly dial?: Dial,
  ) {}

  text(path: string, options: Partial<HttpsRequest> = {}): Promise<string> {
    return https(this.url + path, { tls: this.tls, agent: this.agent, dial: this.dial, ...options });
  }

  private async json<Answer>(path: string, options?: Partial<HttpsRequest>): Promise<Answer> {
    return JSON.parse(await this.text(path, options)) as Answer;
  }

  get<Answer>(path: string): Promise<Answer> {
    return this.json(path);
  }

  async list<Item>(path: string, query: Record<string, string> = {}): Promise<Item[]> {
    return (await this.json<{ items: Item[] }>(`${path}?${new URLSearchParams(query).toString()}`, { seconds: 30 }))
      .items;
  }

  post<Answer>(path: string, body: object): Promise<Answer> {
    return this.json(path, { method: "POST", body });
  }

  async patch(path: string, body: object): Promise<void> {
    await this.text(path, { method: "PATCH", body, contentType: "application/merge-patch+json" });
  }

  async apply(object: KubernetesObject): Promise<void> {
    const options = { method: "PATCH", body: object, contentType: "application/apply-patch+yaml" };
    await this.text(`${pathOf(object)}?fieldManager=flotilla&force=true`, options);
  }

  async delete(path: string): Promise<void> {
    await this.text(path, { method: "DELETE" }).catch(unlessMissing);
  }
}
