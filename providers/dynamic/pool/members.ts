import { setTimeout } from "node:timers/promises";
import { etcdPeerUrl } from "../../../model/addresses";
import type { Machine, Pki } from "../../../model/cluster";
import type { Member } from "../../../model/plan/steps";
import type { Etcd, EtcdMember } from "../../../remote/etcd";
import { until } from "../../../remote/wait";
import { etcdOf } from "./etcd-access";
import type { MachineClient } from "./machine-client";

const addressOf = ({ peerURLs }: EtcdMember) => new URL(peerURLs[0] ?? "").hostname;

/** etcd's membership. Every change can be repeated, since one that timed out may still have happened. */
export class Members {
  /** Where members were last found. */
  private addresses: string[] = [];

  constructor(
    private readonly through: () => MachineClient,
    private readonly pki: Pki,
    private readonly seconds: number,
  ) {}

  private at(address: string): Promise<Etcd> {
    return etcdOf(this.through(), this.pki, address);
  }

  /** The membership, and the first of these addresses to give it with a quorum behind it. */
  private async ask(addresses: string[]): Promise<{ etcd: Etcd; members: EtcdMember[] }> {
    const answers = addresses.map(async (address) => {
      const etcd = await this.at(address);
      return { etcd, members: await etcd.members() };
    });
    const answer = await Promise.any(answers).catch((error: unknown) => {
      throw new Error((error as AggregateError).errors.map(String).join("; ") || "there is no member");
    });
    this.addresses = answer.members.map(addressOf);
    return answer;
  }

  /** Empty when no quorum answers at any of the addresses. */
  async observe(staying: string[], former: string[]): Promise<Member[]> {
    const answer = await this.ask(staying)
      .catch(() => this.ask(former))
      .catch(() => undefined);
    const stateOf = async (member: EtcdMember): Promise<Member> => {
      const { ID: id, name = "", isLearner: learner = false } = member;
      const address = addressOf(member);
      const etcd = await this.at(address);
      // The address may have passed to another machine, so the answer must come from this very member.
      const probe = Promise.all([etcd.status(), etcd.members()]).then(
        ([status]) => status.id === id,
        () => false,
      );
      // A dead machine is silent until the deadline, which is not worth waiting for once its peer has lost it too.
      const early = await Promise.race([probe, setTimeout(300, undefined)]);
      const healthy = early ?? (!(await answer?.etcd.hasLost(id).catch(() => false)) && (await probe));
      return { id, name, address, learner, healthy };
    };
    return Promise.all(answer?.members.map(stateOf) ?? []);
  }

  /** Adds a learner, and returns the membership as it must be told it. */
  addLearner({ name, address }: Machine): Promise<string> {
    return until("etcd did not take a learner", this.seconds, async () => {
      const { etcd, members } = await this.ask(this.addresses);
      if (!members.some((member) => addressOf(member) === address)) await etcd.addLearner(etcdPeerUrl(address));
      const others = members.filter((member) => addressOf(member) !== address);
      return [
        ...others.map((member) => `${member.name}=${member.peerURLs[0]}`),
        `${name}=${etcdPeerUrl(address)}`,
      ].join(",");
    });
  }

  promote({ address }: Machine): Promise<void> {
    return until("the learner did not catch up", this.seconds, async () => {
      const { etcd, members } = await this.ask(this.addresses.filter((other) => other !== address));
      const member = members.find((candidate) => addressOf(candidate) === address);
      if (!member) throw new Error("it is no longer a member");
      if (member.isLearner) await etcd.promote(member.ID);
    });
  }

  /** Hands leadership to one of `heirs` first, which spares the cluster an election. */
  remove({ id, address, healthy }: Member, heirs: string[]): Promise<void> {
    return until("etcd did not let the member go", this.seconds, async () => {
      const { etcd, members } = await this.ask(this.addresses.filter((other) => other !== address));
      if (!members.some(({ ID }) => ID === id)) return;
      const heir = members.find((member) => heirs.includes(addressOf(member)) && member.ID !== id);
      if (healthy && heir && (await etcd.status()).leader === id) await (await this.at(address)).moveLeader(heir.ID);
      await etcd.remove(id);
    });
  }
}
