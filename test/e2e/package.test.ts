import { join } from "node:path";
import { expect } from "chai";
import { itWith } from "../support/command.js";
import { copyOf, ROOT, scratch, sh, write } from "../support/project.js";

describe("the packed package", () => {
  itWith(["gcc", "npm"], "runs the main job outside the checkout, as a command and as a typed library", () => {
    const [sample, work] = [copyOf("samples/c-mixer"), scratch()];
    const user = write({
      "package.json": '{ "type": "module" }',
      "use.ts": `import { bisect, type Report } from "optbisect";
        const report: Report = await bisect({ input: ${JSON.stringify(sample)}, good: "-O2", bad: "-O3", depth: "file", workDir: ${JSON.stringify(work)} });
        console.log(report.culprits[0]?.members[0]?.file);`,
    });
    sh(`npm pack --ignore-scripts --pack-destination ${user}`, ROOT);
    sh("npm install --prefer-offline --no-audit ./optbisect-*.tgz", user);
    expect(
      sh(`${join(user, "node_modules/.bin/optbisect")} --good -O2 --bad -O3 --depth file --work-dir ${work}`, sample),
    ).to.match(/^Culprit \w{8}: mix\.c/);
    const types = `--types node --typeRoots ${join(ROOT, "node_modules/@types")}`;
    expect(
      sh(
        `${join(ROOT, "node_modules/.bin/tsc")} --strict --skipLibCheck --module nodenext ${types} use.ts && node use.js`,
        user,
      ),
    ).to.equal(`${sample}/mix.c\n`);
  });
});
