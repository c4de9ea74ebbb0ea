// What a record says about the commands and the compilers. `--verify` computes the same again.
import { join as shellLine } from "shlex";
import { linkLine } from "../../build/link/line.js";
import type { Plan, PlannedCompile } from "../../build/plan.js";
import { unique } from "../../model/collections.js";
import { digest } from "../../model/digest.js";
import { shownPath } from "../../model/paths.js";
import type { SignoffRecord } from "../../model/record.js";
import type { Unit } from "../../model/unit.js";
import type { Project } from "../../project/project.js";
import { FileHashes } from "../../store/file-hashes.js";
import { processor } from "../../system/processor.js";
import { isNative } from "../../toolchain/options.js";
import type { Toolchain } from "../../toolchain/toolchains.js";

/** The same in every checkout. */
const portable = (words: readonly string[], cwd: string): string =>
  shellLine(words.map((word) => word.replaceAll(`${cwd}/`, "./").replace(cwd, ".")));

/** `plan` holds the pins. */
export async function commandsOf(
  plan: Plan,
  { links }: Project,
): Promise<
  Required<Pick<SignoffRecord, "compilers" | "links" | "native">> & {
    commands: Map<Unit, string>;
    toolchains: Toolchain[];
  }
> {
  const { cwd } = plan;
  const toolchains = new Map<string, Toolchain>();
  const commands = new Map<Unit, string>();
  const native = new Map<string, Native>();
  for (const unit of plan.units) {
    const [good, release] = [
      await plan.compile(unit, "good"),
      await plan.compile(unit, plan.suspects.has(unit) ? "bad" : "good"),
    ];
    for (const { driver, toolchain } of [good, release]) toolchains.set(portable(driver, cwd), toolchain);
    for (const command of [good, release]) {
      const [driver, flags] = [portable(command.driver, cwd), unique(command.options.filter(isNative).flat())];
      const key = JSON.stringify([driver, flags]);
      if (!native.has(key) && (flags.length > 0 || command.toolchain.unpredictable))
        native.set(key, { driver, flags: flags.join(" "), ...(await meaningOf(plan, command, flags)) });
    }
    const variables = Object.entries(release.env).map(([name, value]) => `${name}=${value}`);
    commands.set(unit, portable([...variables, ...release.driver, ...release.options.flat()], cwd));
  }
  const linkHashes: [string, string][] = [];
  for (const step of links) {
    const link = await plan.link(step, "bad");
    toolchains.set(portable(link.driver, cwd), link.toolchain);
    linkHashes.push([
      shownPath(step.output, cwd),
      digest(
        portable(
          linkLine(link, (input) => [input], step.output),
          cwd,
        ),
      ),
    ]);
  }
  const hashes = new FileHashes();
  return {
    compilers: [...toolchains].sort().map(([driver, { version, files }]) => ({
      driver,
      version,
      sha256: digest(files.map((file) => hashes.of(file))),
    })),
    links: Object.fromEntries(linkHashes),
    native: [...native].sort().map(([, entry]) => entry),
    commands,
    toolchains: [...toolchains.values()],
  };
}

type Native = NonNullable<SignoffRecord["native"]>[number];

async function meaningOf(
  { toolchains, cwd }: Plan,
  command: PlannedCompile,
  flags: readonly string[],
): Promise<Pick<Native, "processor" | "sha256">> {
  const expansion = await toolchains.expansionOf(command, flags);
  if (expansion === undefined) return { sha256: digest(flags.length > 0 && processor()) };
  // The cores of one processor may have caches of different sizes.
  const lines = expansion.replace(/--param\W+l\d-cache[\w-]*=\d+\W/g, "").match(/^ .*/gm) ?? [];
  return {
    processor: /(?:-m(?:arch|cpu)=|"-target-cpu" ")(?!native)([\w.+-]+)/.exec(lines.join())?.[1],
    sha256: digest(lines.map((line) => line.replaceAll(cwd, "."))),
  };
}
