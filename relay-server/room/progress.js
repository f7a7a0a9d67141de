// How far the plan has got, as a bar and its counts.

import { el } from "./dom.js";
import { BOARD, linkTo } from "./route.js";

/** @import { Child } from "./dom.js" */
/** @import { JobCounts } from "./protocol.js" */

/** The board's columns: the name, the title and the count of each. @param {JobCounts} counts @returns {[string, string, number][]} */
export const shares = (counts) => [
  ["done", "Done", counts.done],
  ["review", "In review", counts.submitted],
  ["taken", "In progress", counts.taken + counts.landing],
  ["stuck", "Stuck", counts.blocked + counts.failed + counts.stuck],
  ["ready", "Ready", counts.ready],
  ["waiting", "Waiting", counts.waiting - counts.stuck],
];

/** Cancelled jobs are no part of the plan. @param {JobCounts} counts @returns {number} */
export const planned = (counts) => shares(counts).reduce((sum, [, , count]) => sum + count, 0);

/** @param {JobCounts} counts @returns {string} */
export const fraction = (counts) =>
  `${counts.done.toLocaleString("en")} of ${planned(counts).toLocaleString("en")} done`;

/** @param {JobCounts} counts @returns {Child} */
export function meter(counts) {
  const parts = shares(counts).map(
    ([lane, , count]) => count > 0 && el(`span.lane-${lane}`, { style: { flexGrow: count } }),
  );
  return el("div.meter", { role: "img", "aria-label": fraction(counts) }, parts);
}

/** @param {JobCounts} counts @returns {Child} */
export function legend(counts) {
  const links = shares(counts).map(([lane, title, count]) =>
    el(
      `a.lane-${lane}`,
      { href: linkTo({ ...BOARD, lane }) },
      el("b", {}, count.toLocaleString("en")),
      " ",
      el("span", {}, title),
    ),
  );
  return el("div.legend", {}, links);
}
