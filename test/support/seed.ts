// Mocha loads this before any test, so that no property test depends on chance.
import fc from "fast-check";

fc.configureGlobal({ seed: 20261225, numRuns: 200 });
