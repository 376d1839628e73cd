import { utils } from "ssh2";
import type { KeyPair } from "../../model/cluster";

export function createSshKey(): KeyPair {
  const keys = utils.generateKeyPairSync("ed25519");
  return { publicKey: keys.public, privateKey: keys.private };
}
