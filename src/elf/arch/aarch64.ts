import type { Architecture } from "./architecture.js";

const BRANCHES: readonly number[] = Object.values({ testAndBranch: 279, conditional: 280, jump: 282, call: 283 });
const RELATIVE: readonly number[] = Object.values({ prel64: 260, prel32: 261, plt32: 314 });

export const aarch64: Architecture = {
  name: "AArch64",
  machine: 183,
  triple: "aarch64",
  isRelative: ({ type }) => RELATIVE.includes(type),
  bias: 0,
  isCall: ({ type }) => BRANCHES.includes(type),
};
