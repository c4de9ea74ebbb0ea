import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { readConfig } from "../../src/config/config-file.js";
import { configJsonSchema } from "../../src/config/json-schema.js";
import { flagOf } from "../../src/config/option-types.js";
import { optionsSchema } from "../../src/config/schema.js";
import { ROOT, write } from "../support/project.js";

const read = (text: string) => readConfig(join(write({ "c.json": text }), "c.json"));

describe("the config file", () => {
  it("has a published schema that is up to date (npm run schema)", () => {
    expect(readFileSync(join(ROOT, "config.schema.json"), "utf8")).to.equal(configJsonSchema());
  });

  it("has every option in the docs", () => {
    const page = readFileSync(join(ROOT, "docs/options.md"), "utf8");
    for (const key of Object.keys(optionsSchema.shape))
      expect(page).to.include(key === "input" ? "`input`" : `\`${flagOf(key)}`);
  });

  it("opens as an editor on Windows saves it", () => {
    expect(read('\ufeff{\r\n"$schema": "x", "version": 1,\r\n"good": "-O2"\r\n}\r\n')).to.deep.equal({ good: "-O2" });
  });

  it("takes its paths from its own folder", () => {
    const root = write({ "sub/c.json": '{ "input": "../build" }' });
    expect(readConfig(join(root, "sub/c.json")).input).to.equal(join(root, "build"));
  });

  it("names the key that is wrong", () => {
    expect(() => read('{ "link-flags": "-lm" }')).to.throw('unknown key "link-flags" (did you mean "linkFlags"?)');
    expect(() => read('{ "jobs": 0 }')).to.throw('"jobs" must be at least 1, not 0');
    expect(() => read('{ "ignore": ["("] }')).to.throw('"ignore" must be a valid regular expression');
    expect(() => read('{ "version": 2 }')).to.throw("needs a newer optbisect");
    expect(() => read('{\n"good": "-O2",\n}')).to.throw(/not valid.*line 3/);
  });
});
