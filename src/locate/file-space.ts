import type { Mix, Space } from "../model/mix.js";
import type { Unit } from "../model/unit.js";

/** The link lines are a suspect too: `-ffast-math` there changes a program in which no file is guilty. */
export const LINK = "link";

export type FileItem = Unit | typeof LINK;

export function fileMix(bad: readonly FileItem[]): Mix {
  const units = bad.filter((item) => item !== LINK);
  return {
    objects: new Map(units.map(({ id }) => [id, { kind: "compile", side: "bad" }])),
    link: bad.includes(LINK) ? "bad" : "good",
  };
}

export function fileSpace(differing: readonly Unit[], linkDiffers: boolean): Space<FileItem> {
  return { items: linkDiffers ? [...differing, LINK] : differing, mix: fileMix };
}
