import { writeFileSync } from "node:fs";
import { configJsonSchema, reportJsonSchema } from "../dist/config/json-schema.js";

writeFileSync(new URL("../config.schema.json", import.meta.url), configJsonSchema());
writeFileSync(new URL("../docs/report.schema.json", import.meta.url), reportJsonSchema());
