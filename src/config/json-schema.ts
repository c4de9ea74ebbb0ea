import { z } from "zod";
import { configSchema } from "./schema.js";

/** The text of `config.schema.json`. */
export function configJsonSchema(): string {
  return `${JSON.stringify(z.toJSONSchema(configSchema.meta({ title: "optbisect.config.json" })), null, 2)}\n`;
}
