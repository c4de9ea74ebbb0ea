import { join } from "node:path";
import type { Helper } from "../../system/c-helper.js";
import type { Instrument } from "./instrument.js";

/** It is linked, and not preloaded, so that the scripts around the program round as usual. */
export const ROUNDING_HELPER: Helper = { source: "probe/rounding.c", kind: "object" };

export const ROUNDING_MODES = ["up", "down", "toward zero"] as const;

/** Sets the mode of a mix that is linked with the helper, and tells whether it held to the end. */
export const rounded = (mode: (typeof ROUNDING_MODES)[number]): Instrument<"held" | "changed" | "never set"> => ({
  id: `rounding ${mode}`,
  slowdown: 2,
  launch: (folder) => ({ env: { OPTBISECT_ROUNDING: mode, OPTBISECT_ROUNDING_LOG: join(folder, "mode") } }),
  read: ({ written }) => (written.includes("changed") ? "changed" : written.includes("set") ? "held" : "never set"),
});
