import type { Option } from "../../model/unit.js";
import type { Pass, PassMethod } from "./diagnosis.js";

/** The function in the text after a pass's name. A loop of the old pass manager names none, and takes the last one. */
function functionOf(target: string, last: string | undefined): string | undefined {
  if (/^(\[module\]|module \()/.test(target) || target.includes(", ")) return undefined;
  const named = / in function (\S+)$/.exec(target) ?? /^(?:function |SCC )?\((\S+)\)$/.exec(target);
  return named?.[1] ?? (/^(loop$|(Parallel )?Loop at |basic block|region)/.test(target) ? last : target);
}

export function bisectedPasses(messages: string): Pass[] {
  let on: string | undefined;
  return [...messages.matchAll(/^BISECT: running pass \((\d+)\) (.+?) on ((?:(?! on ).)*)$/gm)].map(
    ([, number, name = "", target = ""]) => {
      on = functionOf(target, on);
      return { name, on, number: Number(number) };
    },
  );
}

/** `toLlvm` spells an option of LLVM's own for the driver. */
export function llvmPasses(
  toLlvm: (word: string) => Option,
  rest: Pick<PassMethod, "remarks" | "assembly"> & { ir: readonly Option[] },
): PassMethod {
  return {
    ...rest,
    listing: [toLlvm("-opt-bisect-limit=-1")],
    read: bisectedPasses,
    limit: (_, most) => [toLlvm(`-opt-bisect-limit=${most}`)],
    ir: { form: "llvm", options: rest.ir },
  };
}
