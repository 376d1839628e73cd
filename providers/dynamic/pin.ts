// Keeps the id that a name first stood for, whatever becomes of the name.
import { FlotillaError } from "../../model/errors";
import type { Provider } from "./provider";

export interface PinInputs {
  /** Such as `image "debian-12"`. */
  subject: string;
  /** What it stands for now or, if nothing, why not. */
  found: { id?: string; problem?: string };
}

const problemsOf = ({ subject, found }: PinInputs) =>
  found.problem ? [`The ${subject} cannot be used: ${found.problem}`] : [];

export const provider: Provider<PinInputs, { id: string }> = {
  check: (news, olds) => (olds?.subject === news.subject ? [] : problemsOf(news)),
  diff: (_state, _news, changed) => (changed.includes("subject") ? "update" : "keep"),
  create({ found: { id }, subject }) {
    return id ? Promise.resolve({ out: { id } }) : Promise.reject(new FlotillaError(`There is no ${subject}`));
  },
};
