// Cleans a host when its slot lets go of it. It is apart from `Host` so that it can follow changes to the login, which
// would otherwise make the machine unknown in preview.
import { messageOf } from "../../../model/errors";
import { FinalError } from "../../../remote/wait";
import { HostClient } from "../../dynamic/pool/host-client";
import { type Provider, report } from "../../dynamic/provider";
import { claimedNow } from "./host";
import type { Host } from "./inspection";

export const provider: Provider<{ host: Host; holder: string; token: string }, null> = {
  diff: (_state, _news, changed) => (changed.includes("token") ? "replace" : changed.length > 0 ? "update" : "keep"),
  create: () => Promise.resolve({ out: null }),
  async delete({ host, holder, token }) {
    const client = new HostClient(host);
    const skip = (error: unknown) => {
      // The fault is on this side, and would leave every host as it is.
      if (error instanceof FinalError) throw error;
      const remedy = "Run `sudo flotilla-reset` there as soon as it is back, or it may take the API's address again";
      if (!claimedNow.has(host.address))
        report(host.name, `warning: it was not cleaned (${messageOf(error)}). ${remedy}`);
    };
    const isUp = await client.run("common", [["true"]]).then(() => true, skip);
    if (isUp) await client.run("tenancy", [["lock"], ["let_go", holder, token]], 600);
  },
};
