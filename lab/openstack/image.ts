import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fragment } from "../../fragments/load";
import { onHost } from "../../providers/clouds/local/host";
import { built } from "../build";
import { projectRoot } from "../paths";

export const ownFile = (name: string): string => readFileSync(join(projectRoot, "lab", "openstack", name), "utf8");

const libraries = "keystone glance placement nova neutron cinder octavia swift openstackclient pymysql memcache";
const packages = [
  ...libraries.split(" ").map((name) => `python3-${name}`),
  ..."mariadb-server rabbitmq-server memcached uwsgi-core uwsgi-plugin-python3".split(" "),
  ..."iptables ipset conntrack dnsmasq-base iputils-arping procps curl netbase".split(" "),
];

/** A machine image with Debian 12's OpenStack, Zed, not yet configured. */
export async function controllerImage(): Promise<string> {
  const unpack = ownFile("unpack.sh");
  const folder = await built("openstack-image", [packages, unpack, fragment("local/image.sh")], (folder) =>
    onHost(["build_image", join(folder, "root"), "bookworm", unpack, ...packages]),
  );
  return join(folder, "root");
}
