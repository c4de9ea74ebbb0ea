// The search as a picture: a row for each run, with its bad items marked in the colour of its verdict.

import type { RunRecord } from "../../model/report.js";
import type { Verdict } from "../../model/run.js";
import { count, duration } from "../../model/wording.js";
import { markup, type Markup } from "../markup.js";

const WIDTH = 1000;
/** One item among thousands must still be seen. */
const THINNEST = 4;
const MOST_ROWS = 2000;
const VERDICTS: Record<Verdict, string> = { pass: "✓ passes", fail: "✗ fails", skip: "? cannot tell" };

function bar(items: number, bad: NonNullable<RunRecord["bad"]>): Markup {
  const spans: [number, number][] = [];
  for (const [first, last] of bad) {
    const from = Math.min(Math.floor((WIDTH * first) / items), WIDTH - THINNEST);
    const to = Math.max(Math.ceil((WIDTH * (last + 1)) / items), from + THINNEST);
    const previous = spans.at(-1);
    // So must one item that is missing between two stretches.
    if (previous && from - previous[1] < THINNEST && previous[1] - previous[0] > 2 * THINNEST)
      previous[1] = from - THINNEST;
    if (previous && from <= previous[1]) previous[1] = to;
    else spans.push([from, to]);
  }
  const path = spans.map(([from, to]) => `M${from} 0H${to}V1H${from}z`).join("");
  return markup`<svg viewBox="0 0 ${WIDTH} 1" preserveAspectRatio="none" aria-hidden="true"><path d="${path}"/></svg>`;
}

export function picture(runs: readonly RunRecord[]): Markup {
  const rows = runs.slice(0, MOST_ROWS).map(({ step, mix, verdict, ending, seconds, items, bad }, at) => {
    const previous = runs[at - 1];
    const heading =
      (previous?.step !== step || previous.items !== items) &&
      markup`<tr><th colspan="5">${step}${items !== undefined && markup` <span class="soft">${count(items, "suspect")}</span>`}</th></tr>`;
    const what =
      items && bad
        ? markup`<td class="${verdict}">${bar(items, bad)}</td><td title="${mix}">${mix}</td>`
        : markup`<td colspan="2" title="${mix}">${mix}</td>`;
    return markup`${heading}<tr><td class="soft">${at + 1}</td>${what}<td class="${verdict}" title="${ending}">${VERDICTS[verdict]}${verdict !== "pass" && `: ${ending}`}</td><td class="soft">${duration(seconds)}</td></tr>\n`;
  });
  return markup`<table class="runs"><colgroup>${["5%", "44%", "23%", "20%", "8%"].map((width) => markup`<col style="width:${width}">`)}</colgroup>${rows}</table>${runs.length > MOST_ROWS && markup`<p class="soft">The JSON report has the other ${count(runs.length - MOST_ROWS, "run")}.</p>`}`;
}
