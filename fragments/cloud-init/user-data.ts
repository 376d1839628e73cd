import type { KeyPair } from "../../model/cluster";
import { sshUser } from "../../model/names";
import { filled } from "../load";

export interface UserDataRequest {
  name: string;
  authorizedKey: string;
  /** Anyone who can read user-data has this key, so it is replaced at first contact. */
  firstHostKey: KeyPair;
  /** Shell patterns for the devices among which the machine's volume appears, if it has one. */
  volumeDevices?: string;
}

const boundary = "flotilla-part";

export function renderUserData({ name, authorizedKey, firstHostKey, volumeDevices }: UserDataRequest): string {
  const config = {
    hostname: name,
    manage_etc_hosts: "localhost",
    users: [
      "default",
      { name: sshUser, shell: "/bin/bash", sudo: "ALL=(ALL) NOPASSWD:ALL", ssh_authorized_keys: [authorizedKey] },
    ],
    // A file, since `ssh_pwauth` would restart sshd under the first connection.
    write_files: [{ path: "/etc/ssh/sshd_config.d/10-flotilla.conf", content: "PasswordAuthentication no\n" }],
    ssh_keys: { ed25519_private: firstHostKey.privateKey, ed25519_public: firstHostKey.publicKey },
  };
  const parts = [
    ["text/cloud-config", `#cloud-config\n${JSON.stringify(config, null, 2)}\n`],
    ...(volumeDevices ? [["text/x-shellscript", filled("cloud-init/volume.sh", { devices: volumeDevices })]] : []),
  ];
  return [
    `Content-Type: multipart/mixed; boundary="${boundary}"\nMIME-Version: 1.0\n`,
    ...parts.map(([type, body]) => `--${boundary}\nContent-Type: ${type}; charset="utf-8"\n\n${body}`),
    `--${boundary}--\n`,
  ].join("\n");
}
