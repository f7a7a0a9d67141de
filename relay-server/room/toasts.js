// Passing remarks: that something went, or why it did not.

import { el } from "./dom.js";
import { Shared } from "./state.js";

/** @import { Child } from "./dom.js" */

const remark = new Shared(/** @type {Child} */ (null));
const failure = new Shared("");
let timer = 0;

/** Says what has been done, for a few seconds. @param {...Child} words */
export function toast(...words) {
  remark.set(words);
  failure.set("");
  clearTimeout(timer);
  timer = setTimeout(() => remark.set(null), 7_000);
}

/** Says what went wrong, until it is closed or something else has worked. @param {string} words */
export function warn(words) {
  remark.set(null);
  failure.set(words);
}

/** @returns {Child} */
export function Toasts() {
  const words = failure.use();
  const close = el("button.quiet", { type: "button", onClick: () => failure.set("") }, "Close");
  return el(
    "div.toasts",
    {},
    el("p", { id: "toast", role: "status" }, remark.use()),
    el("p", { id: "warning", role: "alert" }, words && [el("span", {}, words), close]),
  );
}
