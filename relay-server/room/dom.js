// Small pieces of the page. A string only ever becomes a text node, so nothing an agent wrote is markup.

import { beat } from "./live.js";
import { marked } from "./marks.js";
import { h } from "./vendor/preact.js";

/** @typedef {import("./vendor/preact.js").ComponentChildren} Child */

/**
 * @param {string} shape A tag with its classes, as in "p.faint".
 * @param {Record<string, unknown>} [properties] @param {...Child} children @returns {Child}
 */
export function el(shape, properties = {}, ...children) {
  const [name = "div", ...classes] = shape.split(".").filter(Boolean);
  return h(name, { class: classes.join(" ") || undefined, ...properties }, ...children);
}

/** @param {...Child} children @returns {Child} */
export const row = (...children) => el("div.row", {}, ...children);
/** Controls that stay together at the end of a row. @param {...Child} children @returns {Child} */
export const actions = (...children) => el("div.row.actions", {}, ...children);
/** @returns {Child} */
export const gap = () => el("span.gap");
/** @param {Child} words @returns {Child} */
export const strong = (words) => el("b", {}, words);
/** @param {...Child} words @returns {Child} */
export const faint = (...words) => el("span.faint", {}, ...words);
/** @param {string} words @returns {Child} */
export const code = (words) => el("code", {}, marked(words));
/** @param {string | null | undefined} words @returns {Child} */
export const text = (words) => (words ? el("p.text", { dir: "auto" }, marked(words)) : null);
/** @param {Child} label @param {Child} words @returns {Child} */
export const labelled = (label, words) => (words ? el("p.text", {}, faint(label), " ", words) : null);
/** @param {string} words @returns {Child} */
export const empty = (words) => el("p.empty", {}, words);
/** @param {string} label @param {string} href @returns {Child} */
export const link = (label, href) => el("a.quiet", { href }, label);

/** Text exactly as it is, with whatever would be invisible spelled out. @param {string} words @returns {Child} */
export function verbatim(words) {
  const spell = (/** @type {string} */ hidden) => `⟨U+${hidden.codePointAt(0)?.toString(16).toUpperCase()}⟩`;
  return el("p.text.verbatim", {}, words.replace(/(?![\n\t])[\p{Cc}\p{Cf}\u{E0100}-\u{E01EF}]/gu, spell));
}

/** @param {{value?: unknown, problem?: string}} reading @returns {Child} */
export function unread({ value, problem }) {
  if (problem) return el("p.empty.problem", { role: "alert" }, problem);
  return value === undefined ? empty("Loading…") : null;
}

const TONES = Object.entries({
  good: "online live answered acknowledged complete done approved working taken landing",
  accent: "question request prompt retrieved submitted starting decision handoff",
  warn: "waiting approval reconnecting held now progress unconfirmed stale",
  bad: "blocked refused conflict failed stuck denied revoked urgent",
});

/** @param {string} word @returns {string} */
export const toneOf = (word) => TONES.find(([, words]) => words.split(" ").includes(word))?.[0] ?? "";
/** @param {string} word @param {Child} [label] @returns {Child} */
export const tag = (word, label = word.replaceAll("_", " ")) => el(`span.tag.${toneOf(word)}`, {}, label);

/** @param {number} count @param {string} unit @returns {string} */
export const counted = (count, unit) => `${count.toLocaleString("en")} ${unit}${count === 1 ? "" : "s"}`;

/** @param {number} seconds @returns {string} */
export function lasting(seconds) {
  const minutes = Math.round(seconds / 60);
  if (seconds < 60) return `${Math.max(Math.round(seconds), 0)} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** @param {string} moment @returns {string} */
function relative(moment) {
  const minutes = (Date.parse(moment) - Date.now()) / 60_000;
  const size = Math.abs(minutes);
  if (size < 1) return minutes > 0.1 ? "in under a minute" : "just now";
  const [count, unit] = size < 60 ? [size, "m"] : size < 2880 ? [size / 60, "h"] : [size / 1440, "d"];
  return minutes < 0 ? `${Math.floor(count)}${unit} ago` : `in ${Math.round(count)}${unit}`;
}

/** @param {{moment: string}} props @returns {Child} */
function Time({ moment }) {
  beat.use();
  return el("time", { dateTime: moment, title: new Date(moment).toLocaleString() }, relative(moment));
}

/** Someone who has never been seen has the time 0. @param {string | null | undefined} moment @returns {Child} */
export const time = (moment) => (moment && Date.parse(moment) > 0 ? h(Time, { moment }) : null);
