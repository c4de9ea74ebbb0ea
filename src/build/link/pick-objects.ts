import { dirname } from "node:path";
import type { Linkage } from "../../elf/linkage.js";
import { groupBy } from "../../model/collections.js";
import { nearest } from "../../model/paths.js";
import type { Unit } from "../../model/unit.js";

export const ENTRY_POINTS = new Set(["main", "_Dmain", "MAIN__", "MAIN_", "_QQmain"]);

/** Decides from their symbols which objects of a bare database make one program. */
export class ObjectPicker {
  readonly mains: readonly Unit[];
  private readonly definers: Record<"strong" | "weak", Map<string, { unit: Unit }[]>>;

  /** A unit without a linkage has an object that cannot be read. It goes into every program. */
  constructor(private readonly linkages: ReadonlyMap<Unit, Linkage | undefined>) {
    const hasMain = (linkage?: Linkage): boolean => linkage?.strong.some((name) => ENTRY_POINTS.has(name)) ?? false;
    this.mains = [...linkages].filter(([, linkage]) => hasMain(linkage)).map(([unit]) => unit);
    const index = (kind: "strong" | "weak"): Map<string, { unit: Unit }[]> =>
      groupBy(
        [...linkages]
          .filter(([, linkage]) => !hasMain(linkage))
          .flatMap(([unit, linkage]) => linkage?.[kind].map((name) => ({ name, unit })) ?? []),
        ({ name }) => name,
      );
    this.definers = { strong: index("strong"), weak: index("weak") };
  }

  /** What `main` reaches, as a linker picks from an archive. In the database's order, since the first weak copy wins. */
  reached(main: Unit): Unit[] {
    return this.inOrder(this.close(new Set([main, ...this.unreadable()])));
  }

  /** Also the objects that nothing refers to but that may act all the same, such as tests that register themselves. */
  withUnreferenced(main: Unit | undefined): Unit[] {
    const picked = this.close(new Set([...(main ? [main] : []), ...this.unreadable()]));
    const defined = this.strongNames(picked);
    for (const [unit, linkage] of this.linkages) {
      if (!linkage || picked.has(unit) || this.mains.includes(unit) || linkage.strong.some((name) => defined.has(name)))
        continue;
      const belongs =
        this.mains.length <= 1 || (linkage.initialises && dirname(unit.object) === dirname(main?.object ?? ""));
      if (!belongs) continue;
      picked.add(unit);
      for (const name of linkage.strong) defined.add(name);
    }
    return this.inOrder(this.close(picked));
  }

  private close(picked: Set<Unit>): Set<Unit> {
    const defined = this.strongNames(picked);
    const fits = ({ unit }: { unit: Unit }): boolean =>
      !this.linkages.get(unit)?.strong.some((name) => defined.has(name));
    for (const user of picked) {
      const { needs = [], weak = [] } = this.linkages.get(user) ?? {};
      // A strong definition replaces a weak one, which is how BLOCK DATA fills a COMMON block.
      for (const name of [...needs, ...weak]) {
        if (defined.has(name)) continue;
        const weakOffers = this.definers.weak.get(name) ?? [];
        const offers =
          this.definers.strong.get(name) ??
          (weakOffers.some(({ unit }) => picked.has(unit)) || weak.includes(name) ? [] : weakOffers);
        const chosen = nearest(user.object, offers.filter(fits), ({ unit }) => unit.object)?.unit;
        if (!chosen) continue;
        picked.add(chosen);
        for (const added of this.linkages.get(chosen)?.strong ?? []) defined.add(added);
      }
    }
    return picked;
  }

  private strongNames(units: Iterable<Unit>): Set<string> {
    return new Set([...units].flatMap((unit) => this.linkages.get(unit)?.strong ?? []));
  }

  private unreadable(): Unit[] {
    return [...this.linkages].filter(([, linkage]) => !linkage).map(([unit]) => unit);
  }

  private inOrder(picked: ReadonlySet<Unit>): Unit[] {
    return [...this.linkages.keys()].filter((unit) => picked.has(unit));
  }
}
