// A drift as a picture: a bar for each culprit on a log scale, and a line at the rounding level.

import { type Difference, type RoundingTest, sizeText } from "../../model/difference.js";
import type { DriftReport } from "../../model/drift-report.js";
import { driftRows } from "../drift-sentences.js";
import { markup, type Markup } from "../markup.js";

const MOST_TICKS = 7;

interface Row {
  name: string;
  place?: string;
  verdict?: string;
  difference?: Difference;
  test?: RoundingTest;
}

export function ranking(report: DriftReport): Markup {
  const { total, rest, rounding, culprits } = report;
  const cells = driftRows(report);
  const rows: Row[] = [
    { name: "Everything", difference: total, test: report.roundingTest },
    ...culprits.map(({ difference, roundingTest: test }, at): Row => {
      const [name, place = "", , , verdict] = cells[at] ?? [];
      return name ? { name, place, verdict, difference, test } : { name: place, verdict, difference, test };
    }),
    { name: "The rest", difference: culprits.length > 0 ? rest : undefined, test: report.restRoundingTest },
  ].filter(({ difference }) => difference);
  const sizes = [rounding, ...rows.map(({ difference }) => difference)].flatMap((each) => each?.relative || []);
  if (sizes.length === 0) return markup``;

  const [least, most] = [Math.floor(Math.log10(Math.min(...sizes)) - 0.5), Math.ceil(Math.log10(Math.max(...sizes)))];
  const x = (size: number): string =>
    `${(size > 0 ? (100 * (Math.log10(size) - least)) / (most - least) : 0).toFixed(1)}%`;
  const step = Math.ceil((most - least) / MOST_TICKS);
  const ticks = Array.from({ length: Math.floor((most - least) / step) + 1 }, (_, at) => most - at * step);
  const lineAt = (size: number, kind: string): Markup =>
    markup`<line class="${kind}" x1="${x(size)}" x2="${x(size)}" y1="0" y2="100%"/>`;
  const grid = ticks.map((power) => lineAt(10 ** power, "grid"));
  const level = rounding?.relative ? lineAt(rounding.relative, "level") : undefined;
  const bars = rows.map(({ name, place, verdict, difference, test }) => {
    const { relative = 0, at } = difference ?? {};
    return markup`<tr><td>${name} <span class="soft">${place}</span></td><td class="${test?.result === "more" ? "fail" : "soft"}"><svg aria-hidden="true">${grid}<rect y="25%" height="50%" width="${x(relative)}"/>${level}</svg></td><td>${sizeText(relative)} <span class="soft">${[at, verdict].filter(Boolean).join(", ")}</span></td></tr>\n`;
  });
  const axis = ticks.map((power) => markup`<text x="${x(10 ** power)}" y="70%">${sizeText(10 ** power)}</text>`);
  return markup`<h2>What moves the results</h2>
<p class="soft">The largest relative difference with only that part bad.${level && ` The dashed line, at ${sizeText(rounding?.relative ?? 0)}, is the most that another rounding mode moves any value.`}</p>
<table class="ranking">${bars}<tr><td></td><td class="soft"><svg aria-hidden="true">${axis}</svg></td><td></td></tr></table>`;
}
