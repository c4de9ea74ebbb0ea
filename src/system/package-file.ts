import { fileURLToPath } from "node:url";

/** A file of this package. The bundled command lies as deep in it as this module does. */
export const packageFile = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));
