import { findCTest } from "./ctest.js";
import { findMesonTests } from "./meson.js";
import type { SuiteFinder } from "./suite.js";

const FINDERS: readonly SuiteFinder[] = [findCTest, findMesonTests];

/** The build's own suite, if it has one with tests in it. */
export const findSuite: SuiteFinder = async (...where) => {
  for (const find of FINDERS) {
    const suite = await find(...where);
    if (suite?.cases.length) return suite;
  }
  return undefined;
};
