// Which of the pairs of accesses that the probe has seen break a rule of aliasing.

import type { Finding, Site } from "../trial/instruments/accesses.js";

/** The access through the restricted name, then the other. */
export function overlapOf({ kind, relation, first, second }: Finding): [Site, Site] | undefined {
  if ((kind !== "flow" && kind !== "clash") || !second) return undefined;
  const breaks = (own: Site, other: Site): [Site, Site] | undefined =>
    own.base?.kind === "restricted" &&
    other.base &&
    // Another call's argument may have been made from this one.
    (other.base.kind === "global" || (relation === "same" && other.base.name !== own.base.name))
      ? [own, other]
      : undefined;
  return (
    (relation === "same" || relation === "outer" ? breaks(first, second) : undefined) ??
    (relation === "same" || relation === "inner" ? breaks(second, first) : undefined)
  );
}

export function isPunned({ kind, first, second }: Finding): boolean {
  const [written, read] = [first.type, second?.type];
  if (kind !== "flow" || !written || !read) return false;
  // Each compile numbers the types in its own way.
  if (first.object !== second?.object) return written.mode !== read.mode;
  return (
    written.aliasSet !== read.aliasSet ||
    (written.field !== undefined && read.field !== undefined && written.field !== read.field)
  );
}
