import type { Family } from "./family.js";
import { gnuDialect } from "./gnu-dialect.js";

export const flang: Family = {
  name: "flang",
  banner: /\bflang(-new)? version /,
  dialect: gnuDialect,
  listInputs: () => undefined,
  withoutLto: [],
};
