import type { MachineState, Member } from "./steps";

export interface Membership {
  /** Masters that vote, or will once their etcd runs. */
  voters: MachineState[];
  joiners: MachineState[];
  /** Members that add nothing to the quorum and never will. Removing one only makes the cluster safer. */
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
  const works = ({ healthy, learner }: Member) => healthy && !learner;
  return {
    voters,
    joiners: masters.filter((master) => !voters.includes(master)),
    dead: others.filter((member) => !works(member)),
    leavers: others.filter(works),
  };
}
