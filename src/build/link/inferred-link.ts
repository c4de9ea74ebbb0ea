import { basename, dirname, join, parse } from "node:path";
import { present, unique } from "../../model/collections.js";
import type { LinkArgument, LinkStep } from "../../model/link-step.js";
import type { Language, Option, Unit } from "../../model/unit.js";
import type { Project } from "../../project/project.js";
import { withAbsolutePaths } from "../../toolchain/absolute-paths.js";
import { spelling } from "../../toolchain/dialect.js";
import { bringsRuntime } from "../../toolchain/options.js";
import { runtimeOptions } from "../../toolchain/runtimes.js";
import type { Toolchain } from "../../toolchain/toolchains.js";
import type { Plan } from "../plan.js";
import type { Existing } from "./existing-outputs.js";

/** For a unit whose driver is of another language, as in `gcc -c a.cpp`. */
const RUNTIME_LIBRARIES: Partial<Record<Language, string>> = {
  "c++": "-lstdc++",
  fortran: "-lgfortran",
  d: "-lgphobos",
};

/** The link of a program that a bare database does not describe. `main` comes first in choosing the driver. */
export async function inferLink(
  project: Project,
  plan: Plan,
  units: readonly Unit[],
  main: Unit,
  template?: string,
): Promise<LinkStep> {
  const toolchains = new Map<Unit, Toolchain>();
  for (const unit of [main, ...units])
    if (unit.language !== "assembly") toolchains.set(unit, await plan.toolchains.of(unit));
  // A driver that cannot say what it links has to do the link itself.
  const secretive = [...toolchains].find(([{ language }, { libraries }]) => libraries.length === 0 && language !== "c");
  const [lead = main, leading = await plan.toolchains.of(main)] = secretive ?? [...toolchains][0] ?? [];
  const { dialect } = leading.family;

  const peers = [...toolchains].filter(([, { family }]) => family.dialect === dialect).map(([unit]) => unit);
  const flags = [
    ...withAbsolutePaths(
      lead.options.filter((option) => dialect.reachesLink(option)),
      lead.directory,
    ),
    ...peers.flatMap(({ options }) => options.filter(bringsRuntime)),
    ...(units.some(({ options }) => options.some((option) => /^-fno-(pie|pic)$/i.test(spelling(option))))
      ? [["-no-pie"]]
      : []),
  ];
  const ofLanguages = [...toolchains].flatMap(([{ language }, toolchain]) =>
    toolchain.language === "c" ? (RUNTIME_LIBRARIES[language] ?? []) : [],
  );
  const libraries = [
    ...unique(toolchains.values()).flatMap((toolchain) => runtimeOptions(toolchain, leading)),
    ...[...unique(ofLanguages).filter((word) => !leading.libraries.includes(word)), "-lm", "-lpthread"].map((word) =>
      dialect.toLinker(word),
    ),
  ];

  return {
    kind: "program",
    output: join(project.root, `${parse(main.source).name}`),
    locations: [],
    directory: template === undefined ? lead.directory : plan.cwd,
    driver: lead.driver,
    env: lead.env,
    template,
    ...(lead.strict && { strict: lead.strict }),
    arguments: [
      ...distinct(flags),
      ...units.map(({ id }) => ({ input: id })),
      ...(template === undefined ? [...project.linkHints, ...libraries] : []),
    ],
  };
}

function distinct(options: readonly Option[]): Option[] {
  const last = new Map(options.map((option) => [spelling(option), option]));
  return options.filter((option) => present(last.get(spelling(option))) === option);
}

/** Not the file's own path: where one command compiles and links, that already names a unit. */
export const stepNameOf = ({ path }: Existing): string => join(dirname(path), "<linked>", basename(path));

/** An inferred link, made to match a file in the user's tree. `ours` gives the steps that make libraries, by soname. */
export async function likeExisting(
  step: LinkStep,
  existing: Existing,
  ours: ReadonlyMap<string, string>,
  plan: Plan,
): Promise<LinkStep> {
  const { dialect } = (await plan.toolchains.of(step)).family;
  const toLinker = (word: string): Option => dialect.pastDriver(word);
  const folders = existing.searchPath.flatMap((list) => list.split(":"));
  const libraries = existing.needed.flatMap((name): LinkArgument[] => {
    const input = ours.get(basename(name));
    if (input !== undefined) return [{ input }];
    return /^(ld-|libc\.|libgcc_s\.)/.test(name) ? [] : [toLinker(name.includes("/") ? name : `-l:${name}`)];
  });
  const settings = [
    ...folders.flatMap((folder) => [
      `-rpath=${folder}`,
      `-L${folder.replace(/\$\{?ORIGIN\}?/, () => dirname(existing.path))}`,
    ]),
    ...(existing.soname === undefined ? [] : [`-soname=${existing.soname}`]),
    ...(existing.exportsMain ? ["--export-dynamic"] : []),
  ];
  return {
    ...step,
    output: stepNameOf(existing),
    locations: [existing.path],
    arguments: [...step.arguments, ...settings.map(toLinker), ...libraries],
  };
}
