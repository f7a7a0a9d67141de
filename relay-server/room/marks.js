// Marking the words that were searched for.

import { useContext } from "./vendor/hooks.js";
import { createContext, h } from "./vendor/preact.js";

/** @import { Child } from "./dom.js" */

const Sought = createContext("");

/** Has the words marked in all the text within. @param {string | undefined} words @param {Child} within @returns {Child} */
export const seeking = (words, within) => h(Sought.Provider, { value: words ?? "" }, within);

/** @returns {RegExp | null} What finds any of the words that are sought. */
export function useSought() {
  const words = useContext(Sought).match(/\S+/g);
  const escaped = words?.map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
  return escaped ? new RegExp(`(${escaped.join("|")})`, "iu") : null;
}

/** @param {{text: string}} props @returns {Child} */
function Marked({ text }) {
  const sought = useSought();
  return sought ? text.split(sought).map((part, at) => (at % 2 ? h("mark", {}, part) : part)) : text;
}

/** @param {string} text @returns {Child} */
export const marked = (text) => h(Marked, { text });
