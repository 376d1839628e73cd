// Turns changes to a machine's services into calls to `service.sh`.
import type { Pki } from "../../../model/cluster";
import type { Facts } from "../../../model/facts";
import { type Change, partsOf, type Service, type ServiceFile, type ServiceRecord } from "../../../model/service";
import type { Call } from "../../../remote/shell";
import { issue, leafTimes } from "../certificates";

function putFile({ user = "root" }: Service, { path, content, secret }: ServiceFile): Call {
  const mode = path.endsWith(".sh") ? 755 : 644;
  return secret ? ["put_file", path, user, 600, content] : ["put_file", path, "root", mode, content];
}

/** Each certificate is made for this change, and its key is kept nowhere but on the machine. */
async function certificateFiles({ certificates = [] }: Service, pki: Pki): Promise<ServiceFile[]> {
  const files = certificates.map(async ({ path, request }) => {
    const { certificate, privateKey } = await issue(pki, request);
    const bridges = request.authority === "kubernetes" && request.names ? pki.bridges : [];
    return [
      { path: `${path}.crt`, content: certificate + bridges.join("") },
      { path: `${path}.key`, content: privateKey, secret: true },
    ];
  });
  return (await Promise.all(files)).flat();
}

async function install(service: Service, pki: Pki): Promise<Call[]> {
  const files = [...service.files, ...(await certificateFiles(service, pki))];
  return [
    ["begin_change", service.name],
    ...(service.user ? [["add_user", service.user] as const] : []),
    ...(service.programs ?? []).map(({ path, sha256, member }): Call => ["put_program", path, sha256, member]),
    ...files.map((file) => putFile(service, file)),
  ];
}

function finish(service: Service, times: Omit<ServiceRecord, "parts"> | undefined): Call {
  const { name, files, certificates = [], programs = [] } = service;
  const record: ServiceRecord = {
    ...(certificates.length > 0 && times),
    version: service.version,
    parts: partsOf(service),
  };
  const paths = [
    ...files.map(({ path }) => path),
    ...certificates.flatMap(({ path }) => [`${path}.crt`, `${path}.key`]),
  ];
  return ["finish_change", name, JSON.stringify(record), programs.map(({ path }) => `${path}\n`).join(""), ...paths];
}

function removeObsolete(record: ServiceRecord | undefined, service?: Service): Call[] {
  const wanted = service ? partsOf(service) : {};
  const paths = Object.keys(record?.parts ?? {}).filter((path) => !(path in wanted));
  return paths.length > 0 ? [["remove_files", ...paths, ...paths.map((path) => path.replace(/\.crt$/, ".key"))]] : [];
}

export interface Configuration {
  changes: Change[];
  wanted: Service[];
  facts: Facts;
  pki: Pki;
  /** How long a service may take to become healthy. */
  seconds: number;
}

export async function configureCalls({ changes, wanted, facts, pki, seconds }: Configuration): Promise<Call[]> {
  const recordOf = (name: string) => facts.services[name]?.record;
  const having = (...actions: Change["action"][]) =>
    changes
      .filter(({ action }) => actions.includes(action))
      .flatMap(({ service }) => wanted.find(({ name }) => name === service) ?? []);
  const removals = changes.filter(({ action }) => action === "remove").map(({ service }) => service);
  const starting = having("install", "repair", "restart");
  const names = starting.map(({ name }) => name);
  const restarting = starting.filter(({ reloads }) => !reloads).map(({ name }) => name);
  const running = restarting.filter((name) => name in facts.services);
  const callIfAny = (name: string, args: string[]): Call[] => (args.length > 0 ? [[name, ...args]] : []);

  return [
    ["lock"],
    ...removals.toReversed().flatMap((name): Call[] => [["remove_service", name], ...removeObsolete(recordOf(name))]),
    ...having("write").flatMap((service) => [
      ...service.files.filter(({ passive }) => passive).map((file) => putFile(service, file)),
      ...removeObsolete(recordOf(service.name), service),
      finish(service, recordOf(service.name)),
    ]),
    ...(await Promise.all(starting.map((service) => install(service, pki)))).flat(),
    ...starting.flatMap((service) => removeObsolete(recordOf(service.name), service)),
    ...callIfAny("load_units", names),
    ...callIfAny("stop_services", running.toReversed()),
    ...callIfAny("start_services", restarting),
    ...starting.filter(({ reloads }) => reloads).map(({ name }): Call => ["reload_service", name]),
    ...starting.flatMap((service): Call[] => [
      ["await_service", service.name, seconds, ...(service.probe ?? ["true"])],
      finish(service, leafTimes()),
    ]),
  ];
}
