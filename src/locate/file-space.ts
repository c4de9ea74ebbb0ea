import type { Differences } from "../build/differences.js";
import { badMix, type Space } from "../model/mix.js";
import type { Unit } from "../model/unit.js";
import type { Session } from "../session/session.js";

/** The link lines are a suspect too: `-ffast-math` there changes a program in which no file is guilty. */
export const LINK = "link";

export type FileItem = Unit | typeof LINK;

export const nameOfFile = (session: Session, item: FileItem): string =>
  item === LINK ? "the link line" : session.shown(item.source);

export function fileSpace({ units, link }: Differences): Space<FileItem> {
  return {
    items: link ? [...units, LINK] : units,
    mix: (bad) =>
      badMix(
        bad.filter((item) => item !== LINK),
        bad.includes(LINK) ? "bad" : "good",
      ),
  };
}
