import { type Start, startsIn } from "../../system/probe/notes.js";
import type { Instrument } from "./instrument.js";
import { probeLaunch } from "./probe.js";

/** How each process of the test is started, and how it ends. */
export const starts: Instrument<Start[]> = {
  id: "starts",
  launch: (folder) => probeLaunch(folder, "starts"),
  read: ({ written }) => startsIn(written),
};
