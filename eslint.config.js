import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

// A folder of src/ imports only from the folders before it.
const LAYERS =
  "model config search source elf system store toolchain project build trial session locate diagnose report commands cli".split(
    " ",
  );
const PURE = ["search", "elf", "source"];

function boundaries(layer, index) {
  const forbidden =
    layer === "report" ? LAYERS.filter((other) => !["model", "report"].includes(other)) : LAYERS.slice(index + 1);
  const patterns = forbidden.map((other) => ({
    regex: `^(\\.\\./)+${other}/`,
    message: `${layer}/ may not depend on ${other}/.`,
  }));
  if (layer !== "system") patterns.push({ regex: "^(execa|node:child_process)$", message: "Use system/." });
  if (PURE.includes(layer)) patterns.push({ regex: "^node:(fs|os|timers)", message: `${layer}/ is pure.` });
  return { files: [`src/${layer}/**`], rules: { "no-restricted-imports": ["error", { patterns }] } };
}

export default defineConfig(
  { ignores: ["dist"] },
  js.configs.recommended,
  typescript.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ["src/**"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] },
  },
  LAYERS.map(boundaries),
);
