// The record of a sign-off: the search's report, the verdict, and all that is needed to check it later.

import { z } from "zod";
import { pinSchema } from "./pin.js";
import { type Report, reportSchema } from "./report.js";

const [text, names] = [z.string(), z.array(z.string())];
const hashes = z.record(text, text);
const buildSchema = z.object({
  runs: z.int(),
  failures: z.int(),
  seconds: z.number().describe("The median of its runs"),
});

export const recordSchema = reportSchema.extend({
  verdict: z.enum(["safe", "unsafe"]).describe("Whether the bad side passed, with the pins that were given"),
  pins: z.array(pinSchema).describe("All that the candidate holds back"),
  stalePins: z
    .array(z.object({ pin: pinSchema, why: z.enum(["not needed", "file is gone"]) }))
    .describe("Of the pins that were given"),
  builds: z
    .object({ good: buildSchema, bad: buildSchema, candidate: buildSchema })
    .partial()
    .describe("The runs of each build"),
  keptUnits: z.int().describe("How many units keep the bad side's level in the candidate"),
  notShown: z
    .object({
      failOnBothSides: names,
      flaky: names.describe("Tests that fail now and then in the good build, and do not count"),
      untested: names.describe("Sources that differ between the sides, but that no test's program contains"),
    })
    .describe("What the verdict does not cover"),
  commit: z.object({ hash: text, isClean: z.boolean() }).optional().describe("Of the sources, if they are in git"),
  options: z.record(text, z.unknown()).describe("Those that decide what is built and tested"),
  compilers: z
    .array(z.object({ driver: text, version: text, sha256: text.describe("Of the driver and the programs behind it") }))
    .describe("Each driver that was used"),
  units: z
    .array(
      z.object({
        file: text,
        object: text,
        command: text,
        sha256: text.optional().describe("Of the candidate's object, if a program has it"),
      }),
    )
    .describe("Each compile of the candidate"),
  links: hashes.describe("A hash of each link command of the build, by its output"),
  sources: hashes.describe("The SHA-256 of each file that a compile read or the test names"),
  programs: hashes.describe("The SHA-256 of the candidate's programs and shared libraries"),
});

export type SignoffRecord = z.infer<typeof recordSchema>;

export const isRecord = (report: Report): report is SignoffRecord => "verdict" in report;
