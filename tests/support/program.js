// A user's own program: two clusters side by side, one of them put together from the components.
const { Cluster, EtcdOnce, MasterPool, MinionGroup, Network } = require("pulumi-flotilla");

const network = new Network("parts", { flannelBackend: "host-gw" });
const masterPool = new MasterPool("parts", { network, count: 1, balancers: { count: 0 } });
const workers = new MinionGroup("workers", { masterPool, count: 1, volumeSize: 0 });
const owner = new EtcdOnce("owner", { masterPool, key: "/acme/owner", value: "platform" });

const whole = new Cluster("whole", {
  masters: { count: 1 },
  balancers: { count: 0 },
  minions: { default: { count: 1 } },
  network: { flannelBackend: "udp" },
});

exports.kubeconfig = masterPool.kubeconfig;
exports.minions = workers.minions;
exports.created = owner.created;
exports.endpoints = [masterPool.endpoint, whole.endpoint];
