const assert = require("node:assert/strict");
const { firewallRules, groupsOf, nameOfRule } = require("../../dist/model/firewall");
const { settings } = require("../support/fixtures");

const access = { apiCidrs: ["192.0.2.0/24"], sshCidrs: ["198.51.100.0/24"], nodePortCidrs: [] };
const networks = [{}, { flannelBackend: "udp" }, { flannelBackend: "host-gw" }, { cni: "none" }];

const rulesOf = ({ network, ...changes } = {}) =>
  firewallRules({
    access,
    network: { ...settings().cluster.network, ...network },
    front: "balancer",
    jumps: "balancer",
    ...changes,
  });

/** `from` is a role, or a range. */
const admits = (rules, from, to, port, protocol = "tcp") =>
  rules.some(
    (rule) =>
      groupsOf[to].includes(rule.to) &&
      (groupsOf[from]?.includes(rule.from) || (rule.from.cidr ?? rule.from) === from) &&
      rule.protocol === protocol &&
      (!rule.ports || (rule.ports[0] <= port && port <= rule.ports[1])),
  );

describe("a cloud's firewall", () => {
  const sources = ["master", "minion", "balancer", "subnet", ...access.apiCidrs, ...access.sshCidrs];
  const who = (rules, ...target) => sources.filter((from) => admits(rules, from, ...target));

  it("opens etcd to masters alone, whatever the pod network and the balancer", () => {
    for (const network of networks) {
      for (const front of ["balancer", "master", "cloud"]) {
        const rules = rulesOf({ network, front, servesServices: true });
        for (const port of [2379, 2380]) assert.deepEqual(who(rules, "master", port), ["master"]);
        assert.equal(new Set(rules.map(nameOfRule)).size, rules.length);
      }
    }
  });

  it("lets the API's allow list reach only whoever serves its address", () => {
    const served = (front) =>
      ["balancer", "master"].filter((role) => admits(rulesOf({ front }), access.apiCidrs[0], role, 6443));
    assert.deepEqual(["balancer", "master", "cloud"].map(served), [["balancer"], ["master"], []]);
  });

  it("lets SSH come from its allow list and the jump hosts", () => {
    assert.deepEqual(who(rulesOf(), "minion", 22), ["balancer", ...access.sshCidrs]);
    assert.deepEqual(who(rulesOf({ jumps: undefined }), "minion", 22), access.sshCidrs);
  });

  it("keeps NodePorts closed until they are opened, or the cloud balances Services", () => {
    assert.deepEqual(who(rulesOf(), "minion", 30080), []);
    assert.deepEqual(
      who(rulesOf({ access: { ...access, nodePortCidrs: access.apiCidrs } }), "minion", 30080, "udp"),
      access.apiCidrs,
    );
    assert.deepEqual(who(rulesOf({ servesServices: true }), "minion", 32767), ["subnet"]);
  });

  it("opens flannel's port, wherever that is", () => {
    const open = (network) =>
      [8472, 8285, 4789].filter((port) => admits(rulesOf({ network }), "minion", "master", port, "udp"));
    assert.deepEqual([{}, { flannelBackend: "udp" }, { flannelPort: 4789 }].map(open), [[8472], [8285], [4789]]);
  });
});
