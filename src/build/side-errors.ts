import { BuildError } from "../model/errors.js";
import type { Side } from "../model/unit.js";

const SEARCH_THE_BUILD =
  "The good side links. To search for the cause, add --build-fails. If the bad flags only need a library, add that with --link-flags.";

/** Says in an error of this link on which side it failed. */
export function linkedOn<T>(side: Side, link: Promise<T>): Promise<T> {
  return link.catch((error: unknown) => {
    throw error instanceof BuildError
      ? new BuildError(
          `on the ${side} side, ${error.message}`,
          side === "bad" ? SEARCH_THE_BUILD : error.hint,
          error.detail,
        )
      : error;
  });
}
