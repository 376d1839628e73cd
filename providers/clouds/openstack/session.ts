// The little that Flotilla asks OpenStack itself, where the provider has no resource or data source for it.
import { rootCertificates } from "node:tls";
import { FlotillaError } from "../../../model/errors";
import { exchange } from "../../../remote/https";

export interface Session {
  token: string;
  /** URLs by the service's type, such as `compute`. */
  services: Record<string, string>;
  /** Trusted beside the usual authorities. */
  ca?: string;
}

export interface CatalogEntry {
  type: string;
  endpoints: { interface: string; region: string; url: string }[];
}

export function servicesOf(catalog: CatalogEntry[], region: string | undefined): Session["services"] {
  const urls = catalog.flatMap(({ type, endpoints }) => {
    const found = endpoints.find((each) => each.interface === "public" && (!region || each.region === region));
    const url = found?.url.replace(/\/$/, "");
    if (!url) return [];
    // Catalogs list these without their version, or with it.
    const version = { network: "/v2.0", "load-balancer": "/v2", identity: "/v3" }[type];
    return [[type, version ? url.replace(/\/v[\d.]+$/, "") + version : url] as const];
  });
  return Object.fromEntries(urls);
}

const trusting = (ca = "") => ({ ca: [...rootCertificates, ca].join("\n") });

/** @param request Such as `GET /servers`. */
export async function call<Answer>({ token, services, ca }: Session, service: string, request: string, body?: object) {
  const [method, path] = request.split(" ");
  if (!services[service]) throw new FlotillaError(`The cloud has no ${service} service`);
  const headers = { "x-auth-token": token };
  const { text } = await exchange(services[service] + path, { tls: trusting(ca), method, headers, body, seconds: 60 });
  return JSON.parse(text || "{}") as Answer;
}

/** @param auth As Keystone takes it. */
export async function logIn(authUrl: string, auth: object, region?: string, ca?: string): Promise<Session> {
  const request = { tls: trusting(ca), method: "POST", body: { auth }, seconds: 60 };
  const { text, headers } = await exchange(`${authUrl}/auth/tokens`, request);
  const { catalog } = (JSON.parse(text) as { token: { catalog: CatalogEntry[] } }).token;
  return { token: String(headers["x-subject-token"]), services: servicesOf(catalog, region), ca };
}
