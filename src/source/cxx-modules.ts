import { unique } from "../model/collections.js";
import { codeOnly } from "./c-text.js";
import type { ModuleUse } from "./fortran-modules.js";

const DECLARATION =
  /^[ \t]*(export\s+)?(module|import)\s*(?=[\s:])\s*([\w.]*)\s*(?::\s*([\w.]+)\s*)?(?:\[\[.*\]\]\s*)?;/gm;

/** A partition is named `module:partition`. Header units are left out. */
export function scanCxxModules(source: string): ModuleUse {
  const provides: string[] = [];
  const uses: string[] = [];
  let own = "";
  for (const [, exported, keyword, name = "", partition] of codeOnly(source).matchAll(DECLARATION)) {
    if (keyword === "module" && name === "") continue;
    if (keyword === "module") own = name;
    const whole = `${name || own}${partition ? `:${partition}` : ""}`;
    // A unit that only implements a module reads its interface.
    (keyword === "module" && (exported || partition) ? provides : uses).push(whole);
  }
  return { provides, uses: unique(uses).filter((name) => name !== "" && !provides.includes(name)) };
}
