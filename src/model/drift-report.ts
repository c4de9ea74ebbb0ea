import { z } from "zod";
import { differenceSchema, roundingTestSchema, toleranceSchema } from "./difference.js";
import { culpritSchema, type Report, reportSchema } from "./report.js";

const fields = {
  top: z.int().describe("How many culprits were asked for"),
  total: differenceSchema.optional().describe("With everything bad, unless more than numbers change then"),
  rest: differenceSchema.optional().describe("With everything bad but the culprits"),
  rounding: differenceSchema
    .optional()
    .describe("The good build under another rounding mode, if that test has an answer"),
  roundingTest: roundingTestSchema.optional().describe("Whether `total` is rounding. Each culprit has one too."),
  restRoundingTest: z.object(roundingTestSchema.shape).optional().describe("The same for `rest`"),
  isEven: z.boolean().optional().describe("What is not ranked is spread evenly over many files"),
  tolerance: toleranceSchema.optional().describe("Under these, the bad build was seen to pass"),
  cure: z.string().optional().describe("A flag with which the bad build was seen to give the good build's results"),
  cureToRounding: z
    .string()
    .optional()
    .describe("Without `cure`: a flag that was seen to leave only rounding of a real change"),
};

export const driftReportSchema = reportSchema.extend({
  culprits: z.array(culpritSchema.extend({ roundingTest: roundingTestSchema.optional() })),
  ...fields,
});

export type DriftReport = z.infer<typeof driftReportSchema>;
export type DriftFields = Omit<DriftReport, keyof Report>;

export const isDrift = (report: Report): report is DriftReport => "top" in report;
