import { readFileSync } from "node:fs";
import { unique } from "../model/collections.js";
import { digest } from "../model/digest.js";

let described: string | undefined;

/** A hash of this machine's processor model and features. */
export function processor(): string {
  return (described ??= digest(
    unique(readFileSync("/proc/cpuinfo", "utf8").match(/^(model name|flags|Features|CPU part|cpu|isa)\s*:.*/gm) ?? []),
  ));
}
