// What the runs so far say about one step of prefix search, when a guilty mix fails only with some chance.
//
// A hypothesis has three parts: the place in the pool where prefixes become guilty, whether the item there is the last
// member to be found, and the failure rate. It makes each mix guilty, innocent or neither. A failure ends the hypotheses
// under which the mix is innocent. A pass weakens those under which it is guilty.

import type { RunCounts } from "../model/odds.js";
import { type Selection, without } from "./verdict-cache.js";
import type { Prefixes } from "./prefix.js";

const RATES = [0.03, 0.08, 0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 0.95];
/** A rate so low would hardly have been noticed. */
const priorOf = (rate: number): number => Math.min(1, rate / 0.2);
/** Most culprits have one member, and few have three. */
const LAST_MEMBER = 0.85;
/** The chance that a mix is guilty for a reason that the hypothesis does not cover. */
const OTHERWISE_GUILTY = 0.1;
/** Another level's rate counts for at most this many runs, since this level's may differ. */
const MOST_BORROWED_RUNS = 8;

export interface Beliefs {
  /** For each place, the chance that prefixes become guilty there, */
  here: number[];
  /** and that its item then fails with `forced` alone. */
  last: number[];
  rate: number;
}

export class Posterior {
  /** By place, then last or not, then rate. */
  private readonly weights: Float64Array;
  private readonly places: Map<number, number>;

  constructor(
    private readonly prefixes: Prefixes,
    { fails, passes }: RunCounts,
  ) {
    const { pool } = prefixes;
    const scale = Math.min(1, MOST_BORROWED_RUNS / (fails + passes));
    const byRate = RATES.map((rate) => priorOf(rate) * rate ** (fails * scale) * (1 - rate) ** (passes * scale));
    this.places = new Map(pool.flatMap((items, place) => items.map((item) => [item, place])));
    this.weights = new Float64Array(2 * pool.length * RATES.length);
    for (const place of pool.keys()) {
      // Nothing comes before the first item, so it must be the last member.
      const last = place === 0 ? 1 : LAST_MEMBER;
      this.weights.set(
        [last, 1 - last].flatMap((share) => byRate.map((weight) => share * weight)),
        2 * place * RATES.length,
      );
    }
  }

  learn(mix: Selection, { fails, passes }: RunCounts): void {
    const { forced, pool } = this.prefixes;
    const bad = new Set(mix);
    const has = (items: Selection): boolean => items.every((item) => bad.has(item));
    const hasForced = has(forced);
    const others = without(mix, forced).map((item) => this.places.get(item) ?? Infinity);
    const [bottom, top] = others.reduce(
      ([low, high], place) => [Math.min(low, place), Math.max(high, place)],
      [Infinity, -1],
    );
    const likelihood = (share: number): number[] =>
      RATES.map((rate) => (share * rate) ** fails * (1 - share * rate) ** passes);
    const [guilty, innocent, neither] = [likelihood(1), likelihood(0), likelihood(OTHERWISE_GUILTY)];

    let hasPrefix = hasForced;
    for (const [place, items] of pool.entries()) {
      const hasItem = hasForced && has(items);
      hasPrefix &&= hasItem;
      const usual = top < place ? innocent : hasPrefix ? guilty : neither;
      this.scale(2 * place, hasItem ? guilty : usual);
      this.scale(2 * place + 1, bottom === place && top === place ? innocent : usual);
    }
    const total = this.weights.reduce((sum, weight) => sum + weight, 0);
    for (let at = 0; at < this.weights.length; at++) this.weights[at] = (this.weights[at] ?? 0) / total;
  }

  get beliefs(): Beliefs {
    const { length } = this.prefixes.pool;
    const beliefs: Beliefs = { here: [], last: [], rate: 0 };
    for (let row = 0; row < 2 * length; row++) {
      let sum = 0;
      for (let at = 0; at < RATES.length; at++) {
        const weight = this.weights[row * RATES.length + at] ?? 0;
        sum += weight;
        beliefs.rate += weight * (RATES[at] ?? 0);
      }
      if (row % 2 === 0) beliefs.last.push(sum);
      else beliefs.here.push(sum + (beliefs.last.at(-1) ?? 0));
    }
    return beliefs;
  }

  private scale(row: number, byRate: readonly number[]): void {
    for (let at = 0; at < RATES.length; at++) {
      const index = row * RATES.length + at;
      this.weights[index] = (this.weights[index] ?? 0) * (byRate[at] ?? 0);
    }
  }
}
