import { resolve } from "node:path";
import { z } from "zod";
import { pinOptions } from "../../build/pin-options.js";
import { readJsonFile } from "../../config/json-file.js";
import { problemOf } from "../../config/validate.js";
import { InputError } from "../../model/errors.js";
import { type Pin, pinName, pinSchema } from "../../model/pin.js";
import { layoutOfBuild } from "../../project/build-layout.js";
import { pinsFragment } from "../../project/fragments.js";
import type { SessionFactory } from "../../session/factory.js";
import { writeOutput } from "../report-files.js";

const pinsSchema = z.object({
  version: z.literal(1, "must be 1; a later version needs a newer optbisect"),
  pins: z.array(pinSchema, "must be a list of pins"),
});

export function readPins(file: string): Pin[] {
  const hint = "`optbisect signoff --write-pins <file>` writes one.";
  const { data, error } = pinsSchema.safeParse(readJsonFile(file, hint));
  if (!data) throw new InputError(`${file} is no pins file: ${problemOf(error)}`, hint);
  return data.pins;
}

/** Writes the pins, and the fragment beside them. Returns the fragment's path. */
export function writePins({ project, cwd }: SessionFactory, file: string, pins: readonly Pin[]): string {
  writeOutput(file, `${JSON.stringify({ version: 1, pins }, null, 2)}\n`);
  const extras = pins
    .filter(({ goodSide }) => !goodSide)
    .map((pin) => ({
      units: project.units.filter(({ source }) => pin.file !== undefined && source === resolve(cwd, pin.file)),
      flags: pinOptions(pin).flat(),
    }));
  const { extension, lines } = pinsFragment(layoutOfBuild(project), extras);
  const byHand = pins
    .filter(({ goodSide }) => goodSide)
    .map(
      (pin) => `# Added flags cannot do this: build ${JSON.stringify(pinName(pin))} with ${JSON.stringify(pin.flags)}.`,
    );
  const path = file.replace(/(\.json)?$/, extension);
  writeOutput(path, `${[...lines, ...byHand].join("\n")}\n`);
  return path;
}
