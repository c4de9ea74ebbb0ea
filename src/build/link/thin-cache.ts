import { optionsOf } from "../../model/link-step.js";
import { spelling } from "../../toolchain/dialect.js";
import { thinCache } from "../../toolchain/link-time.js";
import { Toolchains } from "../../toolchain/toolchains.js";
import type { PlannedLink } from "../plan.js";

/** Nothing unless the link is ThinLTO's, and has no cache of the build's own. */
export async function thinCacheOf(link: PlannedLink, toolchains: Toolchains): Promise<PlannedLink["cacheIn"]> {
  const { dialect, backEnd, showsLink } = link.toolchain.family;
  const words = optionsOf(link).map(spelling);
  const isThin = backEnd === "llvm" && words.some((word) => /^--?flto=thin$/.test(word));
  if (!isThin || link.template !== undefined || words.some((word) => word.includes("cache-dir"))) return undefined;
  const choices = words.filter((word) => /^--?(fuse-ld|ld-path|linker)=/.test(word));
  // The driver may use lld without being told to.
  const isLld = showsLink
    ? !(await toolchains.ask(link, [...choices, "-flto=thin", "-###", "/dev/null"])).includes("LLVMgold")
    : choices.some((word) => word.includes("lld"));
  return (folder) => thinCache(folder, isLld, dialect);
}
