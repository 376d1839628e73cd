// Keeps the id that a name first stood for, whatever becomes of the name.
import { FlotillaError } from "../../model/errors";
import type { Provider } from "./provider";

export interface PinInputs {
  /** Such as `image "debian-12"`. */
  subject: string;
  /** What it stands for now or, if nothing, why not. */
  found: { id?: string; problem?: string };
  /** Whether the cluster is built on it, so that another name must stand for the same. */
  lasting: boolean;
}

const problemsOf = ({ subject, found }: PinInputs) =>
  found.problem ? [`The ${subject} cannot be used: ${found.problem}`] : [];

export const provider: Provider<PinInputs, { id: string }> = {
  check: (news, olds) => (olds?.subject === news.subject ? [] : problemsOf(news)),
  diff({ out, subject: before }, { subject, found, lasting }) {
    if (subject === before || !lasting || found.id === out.id) return "keep";
    throw new FlotillaError(
      `The ${subject} is not ${out.id}, on which the cluster was made. Set it back, or make a new stack`,
    );
  },
  create({ found: { id }, subject }) {
    return id ? Promise.resolve({ out: { id } }) : Promise.reject(new FlotillaError(`There is no ${subject}`));
  },
};
