import type { Position } from "../model/position.js";

/** A place in a function that reads or writes memory, and has a hook of the access probe before it. */
export interface AccessSite {
  /** The hook's name without its prefix, such as `read4`. */
  hook: string;
  at?: Position;
  base?: Base;
  /** Absent where it may alias any type. */
  type?: AccessType;
}

/** The name through which an access reaches its memory. */
export interface Base {
  name: string;
  /** A `restricted` argument promises that no other name reaches what it changes, or changes what it reaches. */
  kind: "restricted" | "argument" | "global";
}

export interface AccessType {
  /** GCC's number for the types that may alias each other. */
  aliasSet: number;
  /** The machine mode, such as `DF`. Unlike the numbers, it means the same in every compile. */
  mode: string;
  /** The member of a struct that it names, made unique. */
  field?: string;
  name?: string;
  /** It names no variable or member, so it is the likelier one to have been cast. */
  isBare: boolean;
}

/** By each function's symbol, its sites in the order of the code. */
export type AccessSites = (symbol: string) => AccessSite[] | undefined;

export const HOOK = /__tsan_((?:read|write)(?:\d+|_range)|vptr_update)\b/;
