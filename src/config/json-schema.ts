import { z } from "zod";
import { driftReportSchema } from "../model/drift-report.js";
import { recordSchema } from "../model/record.js";
import { reportSchema } from "../model/report.js";
import { configSchema } from "./schema.js";

/** The text of `config.schema.json`. */
export function configJsonSchema(): string {
  return `${JSON.stringify(z.toJSONSchema(configSchema.meta({ title: "optbisect.config.json" })), null, 2)}\n`;
}

/** The text of `docs/report.schema.json`. Later releases may add fields, so it forbids none. */
export function reportJsonSchema(): string {
  const schema = z.union([
    recordSchema.meta({ title: "sign-off record" }),
    driftReportSchema.meta({ title: "drift report" }),
    reportSchema.meta({ title: "search report" }),
  ]);
  return `${JSON.stringify(z.toJSONSchema(schema.meta({ title: "optbisect report" }), { io: "input" }), null, 2)}\n`;
}
