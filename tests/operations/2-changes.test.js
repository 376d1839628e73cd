const assert = require("node:assert/strict");
const { writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { atConsole, findMachine } = require("../../dist/lab/power");
const { apiOf } = require("../../dist/lab/stack");
const { onHost } = require("../../dist/providers/clouds/local/host");
const { issue } = require("../../dist/providers/dynamic/certificates");
const { createSshKey } = require("../../dist/providers/dynamic/ssh-keys");
const { eventually, invocations, logins, names, TestCluster } = require("../support/cluster");
const { startIssuer } = require("../support/issuer");
const { withoutDowntime } = require("../support/writer");

describe("a running cluster", () => {
  let cluster;
  before(async () => {
    cluster = await TestCluster.create("changes", {
      version: "1.33.4",
      minions: { default: { count: 1, labels: { old: "yes" } } },
    });
    await cluster.up();
  });
  after(() => cluster?.stack.remove());

  const restarted = (before, after) => Object.keys(before).filter((key) => before[key] !== after[key]);
  const nodeNames = async () => Object.keys(await cluster.nodes()).sort();
  const assertNodesMatch = async () =>
    assert.deepEqual(await nodeNames(), names([...cluster.masters, ...cluster.minions]).sort());

  describe("minions", () => {
    it("are added and relabelled without a restart, and without a login to a master or balancer", async () => {
      const others = [...cluster.masters, ...cluster.balancers];
      const [machines, before] = [cluster.machines, await logins(others)];
      const running = await invocations(machines);
      await cluster.kubectl("label", "node", cluster.minions[0].name, "own=mine");
      const group = { count: 2, labels: { tier: "web" }, taints: ["a=b:PreferNoSchedule"] };
      await withoutDowntime(cluster, () => cluster.up({ minions: { default: group, extra: { count: 1 } } }));
      const { metadata, spec } = (await cluster.nodes())[cluster.minions[0].name];
      assert.deepEqual(
        [metadata.labels.old, metadata.labels.tier, metadata.labels.own, spec.taints[0].key],
        [undefined, "web", "mine", "a"],
      );
      assert.deepEqual(await invocations(machines), running);
      assert.deepEqual(await logins(others), before);
      await assertNodesMatch();
    });

    it("stay when a disruption budget holds a pod past the deadline, which names the budget", async () => {
      const { name } = cluster.minions[1];
      await cluster.pod("guarded", name);
      await cluster.kubectl("create", "pdb", "strict", "--selector", "app=guarded", "--min-available", "1");
      const output = await cluster.refused(
        { timeouts: { drain: 5 }, minions: { default: { count: 1 }, extra: { count: 1 } } },
        "up",
        "--yes",
        "--skip-preview",
      );
      assert.match(
        output,
        /failed at "drain": its pods did not leave within 5 s: [^]*default\/guarded: .*budget strict/,
      );
      assert.equal(await atConsole(name, "systemctl is-active kubelet"), "active");
    });

    async function bindLocalVolume(name, node) {
      const storage = { accessModes: ["ReadWriteOnce"], storageClassName: "" };
      const here = { matchExpressions: [{ key: "kubernetes.io/hostname", operator: "In", values: [node] }] };
      const volume = {
        ...storage,
        capacity: { storage: "1Gi" },
        local: { path: "/srv" },
        nodeAffinity: { required: { nodeSelectorTerms: [here] } },
      };
      await cluster.api.post("/api/v1/persistentvolumes", { metadata: { name }, spec: volume });
      const claim = { metadata: { name }, spec: { ...storage, resources: { requests: { storage: "1Gi" } } } };
      await cluster.api.post("/api/v1/namespaces/default/persistentvolumeclaims", claim);
      await cluster.kubectl("wait", "--for=jsonpath={.status.phase}=Bound", `pv/${name}`);
    }

    it("stay while they hold a node-local volume, unless they are named", async () => {
      const [first, second] = names(cluster.minions);
      await bindLocalVolume("data", first);
      const output = await cluster.refused(
        { timeouts: {}, minions: { default: { count: 0 }, extra: { count: 1 } } },
        "up",
        "--yes",
        "--skip-preview",
      );
      assert.match(output, /the only copy of the volumes of default\/data/);
      await withoutDowntime(cluster, () => cluster.up({ minions: { default: { count: 1, without: [0] } } }));
      assert.deepEqual(names(cluster.minions), [second]);
      assert.equal((await cluster.nodes())[second].spec.unschedulable, undefined);
      await assertNodesMatch();
      await cluster.kubectl("delete", "pdb/strict", "pod/guarded");
    });

    it("that a roll leaves for their volumes go once they are named to `flotilla replace`", async () => {
      const [{ name }] = cluster.minions;
      await bindLocalVolume("other", name);
      const minions = { default: { count: 1, without: [0], flavor: "bigger" } };
      assert.match(
        await cluster.refused({ minions }, "up", "--yes", "--skip-preview"),
        /only copy of the volumes of default\/other/,
      );
      await cluster.change("replace", name, "--yes");
      assert.notEqual(cluster.minions[0].name, name);
      await assertNodesMatch();
    });

    it("are deregistered and made again by `up --refresh` after their machine is deleted", async () => {
      const [{ name }] = cluster.minions;
      const { uid } = (await cluster.nodes())[name].metadata;
      await onHost(["delete_machine", findMachine(name)]);
      await cluster.up({}, "--refresh");
      assert.notEqual((await cluster.nodes())[name].metadata.uid, uid);
      await assertNodesMatch();
    });
  });

  describe("an upgrade", () => {
    it("is refused in preview when it skips a minor version or goes back", async () => {
      assert.match(
        await cluster.refused({ version: "1.35.0" }, "preview"),
        /cannot skip a minor version\. Upgrade to 1\.34 first/,
      );
      assert.match(await cluster.refused({ version: "1.32.3" }, "preview"), /cannot go back/);
    });

    it("goes from 1.33.4 to 1.34.3 as previewed: a snapshot, the masters in turn, then the minions", async () => {
      const preview = await cluster.preview({ version: "1.34.3" });
      assert.match(
        preview,
        /1\. \S+: take a snapshot\n.*master-0-\w+: drain; restart kube-apiserver \(.*kube-apiserver.* changed\)/,
      );
      assert.match(preview, /1\. changes-default-1-\w+: drain; restart kubelet/);
      const output = await withoutDowntime(cluster, () => cluster.up());
      const steps = [...new Set(output.match(/\S+: (take a snapshot|drain)/g))];
      const [first] = names(cluster.masters);
      assert.deepEqual(steps, [
        `${first}: take a snapshot`,
        ...names([...cluster.masters, ...cluster.minions]).map((name) => `${name}: drain`),
      ]);
      for (const { status, spec } of Object.values(await cluster.nodes())) {
        assert.deepEqual([status.nodeInfo.kubeletVersion, spec.unschedulable], ["v1.34.3", undefined]);
      }
      assert.equal((await cluster.api.get("/version")).gitVersion, "v1.34.3");
    });
  });

  describe("a setting", () => {
    let issuer;
    const operator = createSshKey();
    const kubectlAs = (...args) =>
      cluster.stack.run(
        "kubectl",
        "--server",
        cluster.endpoint,
        "--certificate-authority",
        join(cluster.stack.folder, "ca"),
        ...args,
      );

    it("that breaks the first master never reaches the second, and the failure shows the service's log", async () => {
      const running = await invocations(cluster.masters.slice(1));
      await withoutDowntime(cluster, async () => {
        for (let run = 0; run < 2; run++) {
          const output = await cluster.refused(
            { extraArgs: { "kube-apiserver": { "no-such-flag": "$(x) y" } } },
            "up",
            "--yes",
            "--skip-preview",
          );
          assert.match(output, /master-0-\w+: failed at "restart kube-apiserver[^]*unknown flag: --no-such-flag/);
        }
      });
      assert.deepEqual(await invocations(cluster.masters.slice(1)), running);
    });

    it("restarts only the services whose files it changes", async () => {
      issuer = await startIssuer();
      const running = await invocations(cluster.machines);
      const bindings = [
        { role: "view", groups: ["oidc:dev"] },
        { role: "edit", namespace: "team", users: ["ada"] },
      ];
      await withoutDowntime(cluster, () =>
        cluster.up({
          extraArgs: {},
          kubeletConfig: { maxPods: 77 },
          api: { extraNames: ["k8s.example.org"], oidc: issuer.config },
          access: { bindings, sshKeys: [operator.publicKey] },
        }),
      );
      const expected = [
        ...names(cluster.masters).flatMap((name) => [`${name}/kube-apiserver`, `${name}/kubelet`]),
        ...names(cluster.minions).map((name) => `${name}/kubelet`),
      ];
      assert.deepEqual(restarted(running, await invocations(cluster.machines)), expected);
      await eventually(30, async () =>
        assert.equal((await cluster.nodes())[cluster.minions[0].name].status.capacity.pods, "77"),
      );
      await cluster.kubectl("--tls-server-name", "k8s.example.org", "get", "nodes");
    });

    it("lets in the issuer's users, with the roles of their groups and a kubeconfig that holds no secret", async () => {
      writeFileSync(join(cluster.stack.folder, "ca"), cluster.api.tls.ca);
      const token = issuer.token({ email: "ada@example.org", groups: ["dev", "system:masters"] });
      await eventually(30, () => kubectlAs("--token", token, "get", "pods"));
      await assert.rejects(kubectlAs("--token", token, "get", "secrets"), /User "oidc:ada@example.org" cannot list/);
      const kubeconfig = await cluster.command("kubeconfig", "--oidc");
      assert.match(kubeconfig, /--oidc-client-id=kubernetes/);
      assert.doesNotMatch(kubeconfig, /client-key|token:/);
    });

    it("gives and takes away teammates' roles and SSH keys, live", async () => {
      const ada = apiOf(await cluster.command("kubeconfig", "--user", "ada", "--ttl", "1h"));
      const key = join(cluster.stack.folder, "operator");
      writeFileSync(key, operator.privateKey, { mode: 0o600 });
      const options = [
        "-F",
        "none",
        "-i",
        key,
        "-o",
        "BatchMode=yes",
        "-o",
        "StrictHostKeyChecking=accept-new",
        "-o",
        `UserKnownHostsFile=${key}.hosts`,
      ];
      const logIn = () => cluster.stack.run("ssh", ...options, `flotilla@${cluster.balancers[0].address}`, "true");
      await Promise.all([ada.list("/api/v1/namespaces/team/secrets"), logIn()]);
      await assert.rejects(ada.list("/api/v1/namespaces/default/secrets"), /403/);
      assert.equal((await cluster.flotilla("kubeconfig", "--user", "eve", "--group", "system:masters")).ok, false);

      const running = await invocations(cluster.machines);
      await cluster.up({ access: {} });
      await assert.rejects(ada.list("/api/v1/namespaces/team/secrets"), /403/);
      await assert.rejects(logIn(), /Permission denied/);
      assert.deepEqual(await invocations(cluster.machines), running);
    });

    it("edited by hand is found by refresh and put right", async () => {
      const [{ name }] = cluster.minions;
      const running = await invocations(cluster.machines);
      await atConsole(name, "echo 'maxPods: 1' >>/etc/kubernetes/kubelet/config.yaml");
      assert.match(await cluster.up({}, "--refresh"), /restart kubelet \(its files were edited on the machine\)/);
      assert.deepEqual(restarted(running, await invocations(cluster.machines)), [`${name}/kubelet`]);
    });
  });

  describe("a rotation", () => {
    it("takes its steps only in order, and only once every node has reported the one before", async () => {
      assert.match(await cluster.refused({ rotation: "reissue" }, "preview"), /the next step is "trust"/);
      await cluster.kubectl("annotate", "node", cluster.minions[0].name, "flotilla/keys=7");
      assert.match(
        await cluster.refused({ rotation: "trust" }, "up", "--yes", "--skip-preview"),
        /have not finished the step before.*\n.*changes-default-1/,
      );
      await cluster.kubectl("annotate", "node", cluster.minions[0].name, "flotilla/keys-");
    });

    it("replaces every authority and key while workloads run and Secrets stay readable", async () => {
      const [{ name: master }] = cluster.masters;
      const keyOfSecret = () =>
        atConsole(
          master,
          "/etc/kubernetes/etcd/etcdctl.sh get /registry/secrets/default/kept | grep -ao 'k8s:enc:secretbox:v1:[0-9a-f]*'",
        );
      await cluster.kubectl("create", "secret", "generic", "kept", "--from-literal", "password=open-sesame");
      const inPod = await cluster.pod("lasting", cluster.minions[0].name);
      const [old, oldKey, oldToken] = [
        cluster.api,
        await keyOfSecret(),
        (await cluster.kubectl("create", "token", "default")).trim(),
      ];
      const review = async (token) =>
        (await cluster.api.post("/apis/authentication.k8s.io/v1/tokenreviews", { spec: { token } })).status
          .authenticated;

      for (const rotation of ["trust", "reissue", "retire"]) {
        await withoutDowntime(cluster, () => cluster.up({ rotation }));
        assert.equal(
          atob((await cluster.api.get("/api/v1/namespaces/default/secrets/kept")).data.password),
          "open-sesame",
        );
        assert.equal(await review(await inPod("cat /var/run/secrets/kubernetes.io/serviceaccount/token")), true);
      }
      assert.notEqual(await keyOfSecret(), oldKey);
      assert.equal(await review(oldToken), undefined);
      // A client that still trusts only the old authority gets as far as being told that its certificate is no good.
      await assert.rejects(old.get("/api"), /HTTP 401/);
      await cluster.up({ rotation: undefined }, "--expect-no-changes");
      await cluster.validate();
    });
  });

  describe("certificates", () => {
    const backdate = (name, field) =>
      atConsole(name, `sed -i -E 's/"${field}":"[0-9]{4}/"${field}":"2020/' /var/lib/flotilla/services/*/record`);

    it("are reported when they are due, and renewed without downtime", async () => {
      const [{ name }] = cluster.masters;
      const certificates = () =>
        atConsole(name, "sha256sum /etc/kubernetes/*/{server,client,member}.crt 2>/dev/null || true");
      const old = (await certificates()).split("\n");
      await backdate(name, "renewAt");
      assert.match(await cluster.command("status"), /certificates are due for renewal/);
      await withoutDowntime(cluster, () => cluster.up({}, "--refresh"));
      assert.deepEqual(
        (await certificates()).split("\n").filter((line) => old.includes(line)),
        [],
      );
    });

    it("that have all expired are replaced by `up`, which brings the cluster back", async () => {
      const pki = await cluster.pki();
      for (const { name, address } of [...cluster.masters, ...cluster.minions]) {
        for (const [authority, files] of [
          ["etcd", "etcd/member"],
          ["kubernetes", "*/server */client"],
        ]) {
          const expired = await issue(
            pki,
            { authority, commonName: name, names: [address, "127.0.0.1"], client: true },
            -60_000,
          );
          const overwrite = `echo '${expired.certificate}' >$file; echo '${expired.privateKey}' >\${file%.crt}.key`;
          await atConsole(
            name,
            `shopt -s nullglob; cd /etc/kubernetes; for file in ${files.replace(/\S+/g, "$&.cr[t]")}; do ${overwrite}; done`,
          );
        }
        await backdate(name, "expiresAt");
        await atConsole(name, "pkill -KILL -x 'etcd|kube-apiserver' || true");
      }
      await assert.rejects(cluster.write("too-late", 2));
      await cluster.up({}, "--refresh");
      await cluster.validate();
    });
  });
});
