const assert = require("node:assert/strict");
const fc = require("fast-check");
const { parse } = require("yaml");
const { readConfig } = require("../../dist/components/config");
const { masterPoolServices, nodeServices } = require("../../dist/fragments/services");
const { unit } = require("../../dist/fragments/services/parts");
const { changesOf, partsOf } = require("../../dist/model/service");
const { nspawn } = require("../../dist/fragments/services/nspawn");
const { facts, machine, machines, roster, seeded } = require("../support/fixtures");

const authority = (name) => ({ certificate: `CERTIFICATE-${name}`, privateKey: `SECRET-${name}` });
const pki = {
  authorities: { kubernetes: authority("kubernetes"), etcd: authority("etcd"), frontProxy: authority("frontProxy") },
  serviceAccount: { publicKey: "PUBLIC", privateKey: "SECRET-tokens" },
  ssh: { publicKey: "PUBLIC", privateKey: "SECRET-ssh" },
  encryptionKeys: ["SECRET-encryption"],
};

const [master, balancer, minion] = ["master", "balancer", "minion"].map((role) => machine(role, 0));
const pool = (masters, balancers = 2) => [...machines("master", masters), ...machines("balancer", balancers)];

function servicesOf(own, settings, members = pool(3)) {
  const render = own.role === "minion" ? nodeServices : masterPoolServices;
  return render({ machine: own, facts: facts(), roster: roster(members, settings), pki });
}

const namesOf = (services) => services.map(({ name }) => name);
const filesOf = (services) => services.flatMap(({ files }) => files);
const fileOf = (services, ending) => filesOf(services).find(({ path }) => path.endsWith(ending)).content;

function changesBetween(before, after) {
  const found = before.map((one) => [one.name, { record: { parts: partsOf(one) }, intact: true, active: true }]);
  return changesOf(after, Object.fromEntries(found), new Date()).map(({ action, service }) => `${action} ${service}`);
}

/** The arguments that systemd.service(5) makes of a unit's `ExecStart`. It fails on any that systemd would expand. */
function commandOf(content) {
  const [, line] = /^ExecStart=([^\n]*)/m.exec(content.replaceAll("\\\n", " "));
  return line.match(/"(\\.|[^"\\])*"|[^ ]+/gs).map((word) => {
    if (!word.startsWith('"')) assert.doesNotMatch(word, /['"\\$%;\s]/);
    return word
      .replace(/^"|"$/g, "")
      .replace(/\\u(\w{4})|\\(["\\])|([$%])\3|[\\$%]/g, (all, code, escaped, doubled) => {
        if (code) return String.fromCharCode(parseInt(code, 16));
        return escaped ?? doubled ?? assert.fail(`systemd would interpret ${all} in ${word}`);
      });
  });
}

describe("the services on machines", function () {
  this.timeout(20_000);
  const node = ["flotilla-host", "containerd", "kubelet", "kube-proxy", "flannel"];
  const backup = "flotilla-backup.timer";
  const controlPlane = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"];

  it("follow each machine's role", () => {
    assert.deepEqual(namesOf(servicesOf(minion)), node);
    assert.deepEqual(namesOf(servicesOf(master)), [...controlPlane, ...node, backup]);
    assert.deepEqual(namesOf(servicesOf(balancer)), ["haproxy", "keepalived"]);
  });

  it("include HAProxy on masters when there are no balancers", () => {
    assert.deepEqual(namesOf(servicesOf(master, {}, pool(1, 0))), [
      "haproxy",
      "keepalived",
      ...controlPlane,
      ...node,
      backup,
    ]);
  });

  it("leave the pod network to the user when `cni` is none", () => {
    const { network } = readConfig({ network: { cni: "none" } });
    assert.deepEqual(namesOf(servicesOf(minion, { cluster: { network } })), node.slice(0, -1));
  });

  it("give minions and balancers no key of the cluster's, and nothing of etcd's", () => {
    for (const own of [minion, balancer])
      assert.doesNotMatch(JSON.stringify(servicesOf(own)), /SECRET|etcd|frontProxy/);
  });

  it("give a master only the keys that it uses, in files that others cannot read", () => {
    const holders = filesOf(servicesOf(master)).filter(({ content }) => content.includes("SECRET"));
    const held = new Set(holders.flatMap(({ content }) => content.match(/SECRET-\w+/g)));
    assert.deepEqual(held, new Set(["SECRET-kubernetes", "SECRET-tokens", "SECRET-encryption"]));
    assert.deepEqual(
      holders.filter(({ secret }) => !secret),
      [],
    );
  });

  it("have nspawn's settings only on a machine that is such a container", () => {
    const text = (container) =>
      filesOf(masterPoolServices({ machine: master, facts: facts({ container }), roster: roster(pool(3)), pki }))
        .map(({ content }) => content)
        .join("\n");
    const [real, local] = [text("none"), text("systemd-nspawn")];
    for (const key of Object.values(nspawn).flatMap(Object.keys)) {
      const setting = new RegExp(`^\\s*${key}\\b`, "m");
      assert.deepEqual([key, setting.test(real), setting.test(local)], [key, false, true]);
    }
  });

  it("refuse anonymous and unauthorised requests", () => {
    const services = servicesOf(master, { allowPrivileged: false });
    const { authentication, authorization, readOnlyPort } = parse(fileOf(services, "kubelet/config.yaml"));
    assert.deepEqual([authentication.anonymous.enabled, authorization.mode, readOnlyPort], [false, "Webhook", 0]);
    const flags = ["/etcd.service", "/kube-apiserver.service"].flatMap((name) => commandOf(fileOf(services, name)));
    const expected = [
      "--client-cert-auth=true",
      "--peer-client-cert-auth=true",
      "--authorization-mode=Node,RBAC",
      "--enable-admission-plugins=NodeRestriction",
      "--allow-privileged=false",
    ];
    assert.deepEqual(
      expected.filter((flag) => !flags.includes(flag)),
      [],
    );
  });

  it("reach the API at the cluster's address from minions, and at their own from masters", () => {
    const server = (own) => parse(fileOf(servicesOf(own), "kubelet/kubeconfig")).clusters[0].cluster.server;
    assert.deepEqual([server(minion), server(master)], ["https://10.0.0.10:6443", "https://10.0.0.30:6443"]);
  });

  it("do not change on a master when others are added", () => {
    assert.deepEqual(servicesOf(master, {}, pool(5)), servicesOf(master, {}, pool(1)));
  });

  it("reload only HAProxy on a balancer when masters are added", () => {
    const after = servicesOf(balancer, {}, pool(3));
    assert.deepEqual(changesBetween(servicesOf(balancer, {}, pool(1)), after), ["restart haproxy"]);
    assert.equal(after[0].reloads, true);
    const servers = fileOf(after, "haproxy.cfg").match(/(?<=^ +server \S+ ).*/gm);
    assert.deepEqual(servers, ["10.0.0.30:6443", "10.0.0.31:6443", "10.0.0.32:6443"]);
  });

  it("restart only the one that a setting belongs to", () => {
    const changes = (settings) => changesBetween(servicesOf(master), servicesOf(master, settings));
    assert.deepEqual(changes({ extraNames: ["k8s.example.org"] }), ["restart kube-apiserver"]);
    assert.deepEqual(changes({ extraArgs: { "kube-scheduler": { v: "2" } } }), ["restart kube-scheduler"]);
    assert.deepEqual(changes({ labels: { a: "b" }, taints: [{ key: "a", effect: "NoSchedule" }] }), ["write kubelet"]);
  });

  it("take the user's flag in place of Flotilla's", () => {
    const services = servicesOf(master, { extraArgs: { "kube-apiserver": { "audit-log-maxage": "7" } } });
    const flags = commandOf(fileOf(services, "/kube-apiserver.service"));
    assert.deepEqual(
      flags.filter((flag) => flag.includes("maxage")),
      ["--audit-log-maxage=7"],
    );
  });

  it("keep a taint's value as text in the YAML that Kubernetes reads", () => {
    const taints = ["no", "1.10", "010"].map((value, index) => ({ key: `k${index}`, value, effect: "NoSchedule" }));
    const content = fileOf(servicesOf(minion, { taints }), "taints.conf");
    assert.deepEqual(parse(content, { version: "1.1" }).registerWithTaints, taints);
  });

  it("get any text in a flag as one unchanged argument", () => {
    const marks = fc.constantFrom(...`"' \\\n\r\t;#%$é`, "$(id)", "${HOME}", "%h", "{{sandbox}}", "\nUser=root");
    const property = fc.property(fc.string({ unit: fc.oneof(marks, fc.string()) }), (value) => {
      const { content } = unit("etcd", "/bin/etcd", { note: value, last: 1 });
      assert.deepEqual(commandOf(content), ["/bin/etcd", `--note=${value}`, "--last=1"]);
    });
    fc.assert(property, { ...seeded, numRuns: 500 });
  });
});
