import { BINDING, SECTION_INDEX, SECTION_TYPE } from "./constants.js";
import { ifElf } from "./file.js";

/** What an object offers to a link and asks of it. */
export interface Linkage {
  /** Defined here, and an error if defined elsewhere too. */
  strong: string[];
  /** Weak and common definitions, which give way to a strong one. */
  weak: string[];
  needs: string[];
  /** It has code that runs at start-up although nothing calls it. */
  initialises: boolean;
}

export function linkageOf(bytes: Buffer): Linkage | undefined {
  return ifElf(bytes, (file) => {
    const initialises = file.sections.some(
      ({ type, name }) => type === SECTION_TYPE.initArray || name.startsWith(".ctors"),
    );
    const linkage: Linkage = { strong: [], weak: [], needs: [], initialises };
    for (const { name, binding, section, sectionIndex } of file.symbols()) {
      if (binding === BINDING.local) continue;
      if (sectionIndex === SECTION_INDEX.undefined) linkage.needs.push(name);
      // Each processor has kinds of common symbols of its own, such as x86-64's large ones.
      else if (binding === BINDING.global && (section || sectionIndex === SECTION_INDEX.absolute))
        linkage.strong.push(name);
      else linkage.weak.push(name);
    }
    return linkage;
  });
}
