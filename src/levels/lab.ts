import type { Builder } from "../build/builder.js";
import type { Emit } from "../model/events.js";
import type { SearchOptions } from "../search/search.js";
import type { Scratch } from "../store/scratch.js";
import type { Trials } from "../trial/trials.js";

/** What a level needs to go on from a finding. */
export interface Lab {
  builder: Builder;
  trials: Trials;
  scratch: Scratch;
  searchOptions: SearchOptions;
  emit: Emit;
  /** Adds a sentence to the report. */
  note(text: string): void;
}
