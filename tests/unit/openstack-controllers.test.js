const assert = require("node:assert/strict");
const fc = require("fast-check");
const { controllerObjects } = require("../../dist/providers/clouds/openstack/controllers");
const { configFiles } = require("../../dist/providers/clouds/openstack/controllers/cloud-config");
const { releaseFor } = require("../../dist/providers/clouds/openstack/controllers/images");
const { seeded } = require("../support/fixtures");

const manager = "openstack-cloud-controller-manager";
const request = {
  clusterName: "demo-1a2b",
  kubernetes: "1.34.3",
  authUrl: "https://keystone.example.org/v3",
  applicationCredentialId: "id",
  applicationCredentialSecret: "open-sesame",
  subnetId: "subnet",
  externalNetworkId: "public",
  octavia: true,
  ignoreVolumeZones: false,
};

const objects = (changes) => controllerObjects({ ...request, ...changes });
const ofKind = (kind, changes) => objects(changes).filter((object) => object.kind === kind);
const workloads = (changes) => objects(changes).filter(({ spec }) => spec?.template);
const template = (name, changes) => workloads(changes).find(({ metadata }) => metadata.name === name).spec.template;
const flags = (name, changes) => template(name, changes).spec.containers.flatMap((c) => [c.command, c.args].flat());
const images = (changes) => workloads(changes).flatMap(({ spec }) => spec.template.spec.containers.map((c) => c.image));
const file = (name, changes) => Buffer.from(ofKind("Secret", changes)[0].data[name], "base64").toString();

/** Reads cloud.conf as gcfg does, and fails on any line that is not a section or one whole value. */
function config(changes) {
  const escapes = { n: "\n", t: "\t", '"': '"', "\\": "\\" };
  const lines = configFiles({ ...request, ...changes })["cloud.conf"].split("\n");
  const settings = lines.filter((line) => !/^(\[\w+\])?$/.test(line));
  return Object.fromEntries(
    settings.map((line) => {
      const [, key, flag, text] = /^([a-z-]+) = (?:(true|false)|"((?:[^"\\]|\\[nt"\\])*)")$/.exec(line);
      return [key, flag ? flag === "true" : text.replace(/\\(.)/g, (_, letter) => escapes[letter])];
    }),
  );
}

describe("OpenStack's controllers", () => {
  it("read any secret as it was given", () => {
    const unit = fc.constantFrom(...'"\\\n\t\b #;=[]nt$&é😀\u2028', "{{secret}}", "\n[Global]\ntls-insecure = true");
    const property = fc.property(fc.string({ unit }), (secret) => {
      const expected = { ...config(), "application-credential-secret": secret };
      assert.deepEqual(config({ applicationCredentialSecret: secret }), expected);
    });
    fc.assert(property, seeded);
  });

  it("refuse a value that gcfg cannot hold, without showing it", () => {
    for (const ending of ["\r", "\0"])
      assert.throws(
        () => objects({ applicationCredentialSecret: `open-sesame${ending}` }),
        ({ message }) => message.includes("application-credential-secret") && !message.includes("sesame"),
      );
  });

  it("take the cluster's name as data", () => {
    const clusterName = 'a", b: {{name}} $(HOME) #';
    assert.ok(flags(manager, { clusterName }).includes('--cluster-name=a", b: {{name}} $$(HOME) #'));
  });

  it("give the credentials only to the two programs that call OpenStack, and only on masters", () => {
    const readers = workloads().flatMap(({ spec: { template } }) => {
      const secrets = template.spec.volumes.filter(({ secret }) => secret).map(({ name }) => name);
      if (secrets.length > 0)
        assert.deepEqual(template.spec.nodeSelector, { "node-role.kubernetes.io/control-plane": "" });
      return template.spec.containers.filter((c) => c.volumeMounts.some(({ name }) => secrets.includes(name)));
    });
    assert.deepEqual(
      readers.map(({ command }) => command[0]),
      [`/bin/${manager}`, "/bin/cinder-csi-plugin"],
    );
    assert.match(file("cloud.conf"), /sesame/);
    assert.doesNotMatch(JSON.stringify(objects()), /sesame/);
    assert.equal(template("cinder-csi-node").spec.automountServiceAccountToken, false);
  });

  it("may read no Secret, make no token, and take no other program's lease", () => {
    for (const { resources, verbs, resourceNames } of objects().flatMap(({ rules }) => rules ?? [])) {
      assert.doesNotMatch([...resources, ...verbs].join(), /secrets|serviceaccounts|\*/);
      if (resources.includes("leases") && verbs.join() !== "create") assert.ok(resourceNames.length > 0);
    }
  });

  it("restart when the credentials or the authority change, and leave minions alone", () => {
    for (const changes of [{ applicationCredentialSecret: "new" }, { certificateAuthority: "PEM" }]) {
      for (const name of [manager, "cinder-csi-controller"])
        assert.notDeepEqual(template(name, changes), template(name));
      assert.deepEqual(template("cinder-csi-node", changes), template("cinder-csi-node"));
    }
    assert.deepEqual(objects(), objects());
  });

  it("trust the authority that they are given", () => {
    const changes = { certificateAuthority: "MIIB\r\n".repeat(10_000) };
    const [{ mountPath }] = template(manager, changes).spec.containers[0].volumeMounts;
    assert.equal(config(changes)["ca-file"], `${mountPath}/ca.crt`);
    assert.equal(file("ca.crt", changes), changes.certificateAuthority);
    assert.equal(config()["ca-file"], undefined);
  });

  it("initialise the first master before there is DNS or a pod network", () => {
    const { hostNetwork, dnsPolicy, tolerations } = template(manager).spec;
    assert.deepEqual({ hostNetwork, dnsPolicy }, { hostNetwork: true, dnsPolicy: "Default" });
    const tolerated = tolerations.filter(({ effect }) => effect !== "NoExecute").map(({ key }) => key);
    for (const taint of [
      "node-role.kubernetes.io/control-plane",
      "node.cloudprovider.kubernetes.io/uninitialized",
      "node.kubernetes.io/not-ready",
    ])
      assert.ok(tolerated.includes(taint), taint);
  });

  it("fit on a lone master", () => {
    assert.ok(flags(manager).includes("--secure-port=0"));
    assert.doesNotMatch(JSON.stringify(ofKind("Deployment")), /requiredDuringScheduling|"ports"/);
  });

  it("leave routes to flannel, and Services alone where there is no Octavia", () => {
    const nodes = "--controllers=cloud-node-controller,cloud-node-lifecycle-controller";
    assert.ok(flags(manager).includes(`${nodes},service-lb-controller`));
    assert.match(JSON.stringify(ofKind("ClusterRole")), /services/);
    assert.ok(flags(manager, { octavia: false }).includes(nodes));
    assert.doesNotMatch(JSON.stringify(ofKind("ClusterRole", { octavia: false })), /services/);
    assert.equal(config({ octavia: false }).enabled, false);
  });

  it("keep load balancers internal unless there is an external network", () => {
    assert.equal(config({ externalNetworkId: undefined })["internal-lb"], true);
    assert.deepEqual([config()["internal-lb"], config()["floating-network-id"]], [false, "public"]);
  });

  it("ask Cinder for no zone when its zones are not Nova's", () => {
    assert.ok(flags("cinder-csi-controller").includes("--with-topology=true"));
    assert.ok(flags("cinder-csi-controller", { ignoreVolumeZones: true }).includes("--with-topology=false"));
    assert.equal(config({ ignoreVolumeZones: true })["ignore-volume-az"], true);
  });

  it("offer a default class of volumes that wait for their pod and can grow", () => {
    const [{ metadata, provisioner, volumeBindingMode, allowVolumeExpansion }] = ofKind("StorageClass");
    assert.equal(metadata.annotations["storageclass.kubernetes.io/is-default-class"], "true");
    assert.equal(provisioner, ofKind("CSIDriver")[0].metadata.name);
    assert.deepEqual(
      [metadata.name, volumeBindingMode, allowVolumeExpansion],
      ["cinder", "WaitForFirstConsumer", true],
    );
  });

  it("pin every image by digest, in whichever registry", () => {
    assert.equal(new Set(images()).size, 6);
    for (const image of images()) assert.match(image, /^registry\.k8s\.io\/[a-z/-]+:v[\d.]+@sha256:[0-9a-f]{64}$/);
    for (const registry of ["198.18.0.1:5000", "r.example.org/k8s"])
      assert.deepEqual(
        images({ registry }),
        images().map((image) => image.replace("registry.k8s.io", registry)),
      );
  });

  it("run the release for the cluster's minor version, or the nearest that is not ahead of it", () => {
    const known = ["1.34.10", "1.32.0", "1.36.0", "1.34.9"];
    const chosen = { "1.31.5": "1.32.0", "1.33.4": "1.32.0", "1.34.3": "1.34.10", "1.37.0": "1.36.0" };
    for (const [kubernetes, release] of Object.entries(chosen)) assert.equal(releaseFor(kubernetes, known), release);
  });
});
