import { changedLines } from "../changed-lines.js";
import { type Check, fact } from "../check.js";
import { conclusion } from "../verdict.js";

/** Where no check has a line. */
export const likeliestLine: Check = {
  id: "likeliest line",
  applies(_, { evidence }) {
    const { fault, at } = conclusion(evidence);
    return fault !== "flags" && !at;
  },
  async run(subject, { cure, loop, crash }) {
    const likeliest =
      subject.files.first(
        crash?.frames.map(({ position }) => position).filter((at) => at && subject.holds(at)) ?? [],
      ) ??
      (loop
        ? { file: subject.lead.unit.source, line: loop.line }
        : (await changedLines(subject, cure ? "bad" : "good", cure ?? []))[0]);
    return likeliest ? [fact(undefined, { likeliest })] : [];
  },
};
