import { basename } from "node:path";
import { type Access, accessesIn, MISSING } from "../../system/confine/confine.js";
import type { Instrument } from "./instrument.js";

/** The files that the test's processes run or map as code, and the mixed ones that they read. */
export const codeUsed: Instrument<Pick<Access, "use" | "path">[]> = {
  id: "code used",
  slowdown: 5,
  launch: () => ({ env: { LSAN_OPTIONS: "detect_leaks=0" }, isTraced: true }),
  read: ({ written, files }) =>
    accessesIn(written)
      .filter(
        ({ use, path, stamp }) =>
          stamp !== MISSING && (use === "run" || use === "map" || (use === "read" && files.has(basename(path)))),
      )
      .map(({ use, path }) => ({ use, path })),
};
