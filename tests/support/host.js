const { existsSync, readdirSync } = require("node:fs");
const { run } = require("../../dist/lab/build");

/** Everything on the host that a local cluster could leave behind. */
async function hostInventory() {
  const lines = async (script) => (await run("bash", ["-c", `${script} || true`])).split("\n").filter(Boolean).sort();
  return {
    processes: await lines(
      "pgrep --runstates RSDT --list-full '^(systemd-nspawn|supervise.sh|slirp4netns|systemd|sshd|etcd|kubelet|haproxy)$'",
    ),
    mounts: await lines("cut -d ' ' -f 5 /proc/self/mountinfo"),
    cgroups: await lines("find /sys/fs/cgroup -type d -name 'flotilla-*' -o -name 'kubepods*'"),
    interfaces: readdirSync("/sys/class/net"),
    routes: await lines("ip route"),
    loops: await lines("losetup --list --noheadings"),
    files: ["/var/lib/flotilla-local", "/run/systemd/nspawn", "/run/netns"].map(
      (path) => existsSync(path) && readdirSync(path),
    ),
  };
}

module.exports = { hostInventory };
