// What one slot's machine is, for its whole life. Replacing the identity replaces the machine.
import { randomInt } from "node:crypto";
import { renderUserData } from "../../fragments/cloud-init/user-data";
import { machineName } from "../../model/names";
import type { Provider } from "./provider";
import { requests } from "./requests";
import { createSshKey } from "./ssh-keys";

export interface IdentityInputs {
  pool: string;
  slot: number;
  /** With none, the cloud chooses. */
  zones: string[];
  /** A change to any of these needs a new machine. */
  traits: { volumeSize: number; [trait: string]: unknown };
  volumeDevices: string;
  authorizedKey: string;
}

export interface IdentityOut {
  name: string;
  zone: string;
  hostKey: string;
  firstHostKey: string;
}

// No vowels, so no words.
const alphabet = "bcdfghjklmnpqrstvwxz2456789";

export const provider: Provider<IdentityInputs, IdentityOut, { userData: string; hostPrivateKey: string }> = {
  // Adding a zone moves no machine, and neither does a change to how user-data is written.
  diff({ out }, { zones }, changed) {
    const isDue = changed.includes("traits") || (zones.length > 0 && !zones.includes(out.zone));
    return isDue && (requests().roll?.includes(out.name) ?? true) ? "replace" : "keep";
  },
  create({ pool, slot, zones, traits, volumeDevices, authorizedKey }) {
    const name = machineName(
      pool,
      slot,
      Array.from({ length: 5 }, () => alphabet[randomInt(alphabet.length)]).join(""),
    );
    const [hostKey, firstHostKey] = [createSshKey(), createSshKey()];
    const userData = renderUserData({
      name,
      authorizedKey,
      firstHostKey,
      ...(traits.volumeSize > 0 && { volumeDevices }),
    });
    return Promise.resolve({
      out: {
        name,
        zone: zones[slot % zones.length] ?? "",
        hostKey: hostKey.publicKey,
        firstHostKey: firstHostKey.publicKey,
      },
      secretOut: { userData, hostPrivateKey: hostKey.privateKey },
    });
  },
};
