import { type Side, SIDES } from "../../model/unit.js";
import { BINDING } from "../constants.js";
import type { ElfSymbol, Section } from "../file.js";
import { enteredBy, matchSymbols, type Rules, type Shared, type Twins } from "./shared.js";
import { isFunction, type Reference } from "./twin.js";

/** Functions of the standard libraries' headers. A user can mend only the function that calls one. */
const LIBRARY_FUNCTION = /^_ZZ?(N[rVK]*[RO]?)?(S[tabsiod]|9__gnu_cxx)|^_Z(nw|na|dl|da)|^_D(3std|4core|6object)/;

export const isLibraryFunction = (name: string): boolean => LIBRARY_FUNCTION.test(name);

/** What a reference to something shared means in a mix. */
export interface Route {
  shared: Shared;
  /** It goes to the chosen twin's copy. Otherwise it stays with its own twin's. */
  switches: boolean;
  /** It must reach this unit's copy, although the linker would prefer that of an earlier unit. */
  staysInUnit: boolean;
}

/** The shared symbols of two twins, and every reference to them. */
export class Routes {
  readonly shared: readonly Shared[];
  readonly bySide: Readonly<Record<Side, Map<Reference, Route>>> = { good: new Map(), bad: new Map() };
  private readonly bySymbol = new Map<ElfSymbol | undefined, Shared>();

  constructor(
    readonly twins: Twins,
    readonly rules: Rules,
  ) {
    this.shared = matchSymbols(twins, rules);
    for (const shared of this.shared)
      for (const symbol of SIDES.flatMap((side) => shared[side] ?? [])) this.bySymbol.set(symbol, shared);
    for (const side of SIDES) {
      for (const reference of twins[side].references) {
        const route = this.routeOf(side, reference);
        if (route) this.bySide[side].set(reference, route);
      }
    }
  }

  sharedAs(symbol: ElfSymbol | undefined): Shared | undefined {
    return this.bySymbol.get(symbol);
  }

  private routeOf(side: Side, reference: Reference): Route | undefined {
    const twin = this.twins[side];
    const { target, from } = reference;
    if (!target.section) return undefined;
    if (!isFunction(target)) {
      const shared = this.sharedAs(target) ?? this.variableIn(side, target.section);
      return shared && { shared, switches: true, staysInUnit: false };
    }
    const entered = enteredBy(twin, reference);
    const shared = this.sharedAs(entered);
    if (!entered || !shared) return undefined;
    if (!twin.isCall(reference)) return { shared, switches: true, staysInUnit: false };
    const { isolation } = this.rules;
    // No compiler relies on the inside of a weak function, since the linker may take another copy.
    const isWeak = entered.binding === BINDING.weak;
    const stays =
      from === target.section ||
      (isolation === "exact" && !isWeak) ||
      (isolation === "split" && isLibraryFunction(shared.key));
    // Without inlining, a call stands for code that the bad build has in this very unit.
    return { shared, switches: !stays, staysInUnit: isolation === "split" && isWeak };
  }

  /** A reference through a section may lie before or past its variable, so the whole section must be alike in both twins. */
  private variableIn(side: Side, section: Section): Shared | undefined {
    const variables = this.twins[side].definedIn(section).map((symbol) => this.sharedAs(symbol));
    const [first] = variables;
    const alike = (shared: Shared | undefined): boolean =>
      shared !== undefined &&
      shared.good?.value === shared.bad?.value &&
      SIDES.every((each) => shared[each]?.section === first?.[each]?.section);
    const fillsIt = first?.[side]?.size === section.size;
    return variables.every(alike) && (fillsIt || first?.good?.section?.size === first?.bad?.section?.size)
      ? first
      : undefined;
  }
}
