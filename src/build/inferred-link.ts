import { join, parse } from "node:path";
import { present, unique } from "../model/collections.js";
import type { LinkStep } from "../model/link-step.js";
import type { Language, Option, Unit } from "../model/unit.js";
import type { Project } from "../project/project.js";
import { withAbsolutePaths } from "../toolchain/absolute-paths.js";
import { spelling } from "../toolchain/dialect.js";
import { bringsRuntime } from "../toolchain/options.js";
import type { Toolchain } from "../toolchain/toolchains.js";
import type { Plan } from "./plan.js";

/** For a unit whose driver is of another language, as in `gcc -c a.cpp`. */
const RUNTIME_LIBRARIES: Partial<Record<Language, string>> = {
  "c++": "-lstdc++",
  fortran: "-lgfortran",
  d: "-lgphobos",
};

/** Every driver adds these itself, in its own way. */
const BASIC_LIBRARY = /^-l(c|m|gcc.*)$/;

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
  const runtimes = [...toolchains].flatMap(([{ language }, toolchain]) => [
    ...toolchain.libraries,
    ...(toolchain.language === "c" ? [RUNTIME_LIBRARIES[language] ?? []].flat() : []),
  ]);
  const missing = unique(runtimes).filter((word) => !leading.libraries.includes(word) && !BASIC_LIBRARY.test(word));
  const libraries = [...missing, "-lm", "-lpthread"].map((word) => dialect.toLinker(word));

  return {
    kind: "program",
    output: join(project.root, `${parse(main.source).name}`),
    homes: [],
    directory: template === undefined ? lead.directory : plan.cwd,
    driver: lead.driver,
    env: lead.env,
    template,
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
