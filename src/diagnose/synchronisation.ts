// On the good side a file loses its OpenMP directives. If the culprit's threads call into it, they lose its `critical`
// and `atomic` too, and race in a way that the bad build does not.

import { fortranForm, sourceText } from "../locate/extent.js";
import { type Culprit, unitsOf } from "../model/culprit.js";
import type { Unit } from "../model/unit.js";
import type { Session } from "../session/session.js";
import { type Directive, directivesOf } from "../source/parallel-loops.js";
import { Neighbours } from "./neighbours.js";

export const directivesIn = (unit: Unit): Directive[] => directivesOf(sourceText(unit), fortranForm(unit));

/** The other files that the culprit may call and that make threads take turns. */
export async function synchronisingUnits(session: Session, culprit: Culprit): Promise<Unit[]> {
  const called = (await Neighbours.of(session, unitsOf(culprit))).calledFrom(unitsOf(culprit));
  const synchronises = ({ text }: Directive): boolean =>
    /^(critical|atomic|threadprivate|single|master|masked|ordered|barrier)/.test(text);
  return called.filter((unit) => session.differences.units.includes(unit) && directivesIn(unit).some(synchronises));
}
