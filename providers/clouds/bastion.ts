// Config for SSH servers that belong to the user.
import { z } from "zod";
import { ports } from "../../model/addresses";
import type { SshHost } from "../../model/cluster";
import * as field from "../../model/config/fields";

const keyPattern = /(?:^|\s)(ssh-ed25519|ecdsa-sha2-nistp\d+|ssh-rsa)\s+(AAAA[\w+/]+=*)(?:\s|$)/;

/** A public key is two or more fields, each after its length. */
function isWhole(key: string): boolean {
  const bytes = Buffer.from(key.split(" ")[1] ?? "", "base64");
  let [end, fields] = [0, 0];
  for (; end + 4 <= bytes.length; fields++) end += 4 + bytes.readUint32BE(end);
  return end === bytes.length && fields >= 2;
}

export const sshFields = {
  user: () => field.matching(/^\w[\w.@-]*$/, "use an account's name"),
  port: () => field.integer(1, 65535),
  keyFile: () => field.matching(/^[^"\\$\p{Cc}]+$/u, "use the path of a private key"),
  /** Also as `ssh-keyscan` prints it, or with a comment. */
  hostKey: () =>
    field.text(
      z
        .string()
        .regex(keyPattern, {
          error: "use the host's public key: the contents of its /etc/ssh/ssh_host_ed25519_key.pub",
          abort: true,
        })
        .overwrite((line) => keyPattern.exec(line)?.slice(1).join(" ") ?? line)
        .refine(isWhole, "the key is cut short"),
    ),
};

export const bastionSchema = z.strictObject({
  address: field.serverName().describe("A host of your own, through which Flotilla reaches every machine."),
  port: sshFields.port().default(ports.ssh).describe("Its SSH port."),
  user: sshFields.user().describe("Your account there. It needs only to forward TCP."),
  hostKey: sshFields.hostKey().describe("Its public host key."),
  keyFile: sshFields.keyFile().optional().describe("The account's private key. Unset: the SSH agent's keys."),
});

export function bastionOf({ address, hostKey, ...login }: z.output<typeof bastionSchema>): SshHost {
  return { sshAddress: address, hostKey, login };
}
