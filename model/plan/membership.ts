import type { MachineState, Member } from "./steps";

export interface Membership {
  /** Masters that vote, or will once their etcd runs. */
  voters: MachineState[];
  joiners: MachineState[];
  /** Members that the quorum cannot count on, in the order to remove them. */
  dead: Member[];
  /** Working members whose machines are leaving. */
  leavers: Member[];
}

export const hasQuorum = (members: Member[]): boolean => {
  const voters = members.filter(({ learner }) => !learner);
  return voters.filter(({ healthy }) => healthy).length > voters.length / 2;
};

/** A new machine can have an old one's address or name, but never its data. */
export const isMemberOf = (master: MachineState) => (member: Member) =>
  member.address === master.address && [master.name, ""].includes(member.name) && master.hasEtcdData && !member.learner;

export function membershipOf(masters: MachineState[], members: Member[]): Membership {
  const voters = masters.filter((master) => members.some(isMemberOf(master)));
  const others = members.filter((member) => !voters.some((master) => isMemberOf(master)(member)));
  // An etcd whose data was deleted under it answers for a while yet, and its master cannot join until it has left.
  const works = ({ healthy, learner, address }: Member) =>
    healthy && !learner && !masters.some((master) => master.address === address);
  return {
    voters,
    joiners: masters.filter((master) => !voters.includes(master)),
    dead: others.filter((member) => !works(member)).sort((a, b) => Number(a.healthy) - Number(b.healthy)),
    leavers: others.filter(works),
  };
}
