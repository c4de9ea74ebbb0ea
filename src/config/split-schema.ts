import { z } from "zod";
import { choice, option, text, whole } from "./option-types.js";

export const splitSchema = z.strictObject({
  out: option(text, "Options", "folder", "Where the pieces go (required)"),
  form: option(choice("fixed", "free"), "Options", "fixed|free", "The source form (default: by the extension)"),
  columns: option(whole, "Options", "n", "The last column of fixed form (default: 72)"),
});
