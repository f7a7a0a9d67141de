// Markdown, from marked's tokens straight to elements. Its HTML renderer is never used, and any HTML in
// the text is shown as the text that it is.

import { button } from "./controls.js";
import { el, faint, text } from "./dom.js";
import { useMemo, useState } from "./vendor/hooks.js";
import { marked } from "./vendor/marked.js";
import { h } from "./vendor/preact.js";

/** @import { Child } from "./dom.js" */
/** @import { MarkedToken, Token, Tokens } from "./vendor/marked.js" */

const FOLD_LINES = 16;
const FOLD_CHARS = 1_000;

/** A link's words may say anything, so where it leads stands beside them. @param {Tokens.Link | Tokens.Image} token */
function anchor({ href, raw, text: words, tokens }) {
  const url = URL.canParse(href) ? new URL(href) : null;
  if (!url || !["http:", "https:", "mailto:"].includes(url.protocol)) return raw;
  const link = el("a", { href: url.href, target: "_blank", rel: "noopener noreferrer" }, words ? draw(tokens) : href);
  return [link, raw.startsWith("[") || raw.startsWith("!") ? faint(` (${url.host || url.pathname})`) : null];
}

/** Lines of code, coloured if they are a diff. @param {string} text @param {boolean} isDiff @returns {Child} */
export function listing(text, isDiff) {
  // Shown as they are, these would be invisible, or would reorder their neighbours.
  const source = text.replace(
    /(?![\t\n]|\r\n)[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu,
    (unit) => `\\u{${unit.charCodeAt(0).toString(16)}}`,
  );
  /** @param {string} line */
  function look(line) {
    if (/^(diff |index |--- |\+\+\+ |@@)/.test(line)) return "span.hunk";
    return { "+": "ins", "-": "del" }[line.charAt(0)] ?? "span";
  }
  const lines = isDiff ? source.split(/(?<=\n)/).map((line) => el(look(line), {}, line)) : source;
  return el(`pre.${isDiff ? "diff" : ""}`, {}, el("code", {}, lines));
}

/** @param {Tokens.Table} table @returns {Child} */
function table({ header, rows }) {
  /** @param {string} kind @param {Tokens.TableCell[]} cells */
  const line = (kind, cells) =>
    el(
      "tr",
      {},
      cells.map((cell) => el(kind, {}, draw(cell.tokens))),
    );
  return el(
    "table",
    {},
    el("thead", {}, line("th", header)),
    el(
      "tbody",
      {},
      rows.map((cells) => line("td", cells)),
    ),
  );
}

/** @param {MarkedToken} token @returns {Child} */
function drawOne(token) {
  switch (token.type) {
    case "space":
      return null;
    case "br":
    case "hr":
      return el(token.type);
    case "paragraph":
      return el("p", { dir: "auto" }, draw(token.tokens));
    case "heading":
      return el("p.heading", { dir: "auto" }, draw(token.tokens));
    case "strong":
    case "em":
    case "del":
    case "blockquote":
      return el(token.type, {}, draw(token.tokens));
    case "list":
      return el(token.ordered ? "ol" : "ul", { start: token.start || undefined }, draw(token.items));
    case "list_item":
      return el("li", {}, draw(token.tokens));
    case "code":
      return listing(token.text, token.lang === "diff");
    case "codespan":
      return el("code", {}, token.text);
    case "link":
    case "image":
      return anchor(token);
    case "table":
      return table(token);
    case "text":
      return token.tokens ? draw(token.tokens) : token.text;
    case "escape":
      return token.text;
    default:
      return el("span.text", {}, token.raw);
  }
}

/** @param {Token[]} tokens @returns {Child} */
const draw = (tokens) => tokens.map((token) => drawOne(/** @type {MarkedToken} */ (token)));

/** @param {unknown} value @param {number} levels @returns {boolean} */
const nestsBeyond = (value, levels) =>
  typeof value === "object" &&
  value !== null &&
  (levels === 0 || Object.values(value).some((inner) => nestsBeyond(inner, levels - 1)));

/** Text that nests too deep to read or to draw is shown as it is. @param {string} source @returns {Child} */
function parse(source) {
  try {
    const tokens = marked.lexer(source, { gfm: true, breaks: true });
    return nestsBeyond(tokens, 60) ? text(source) : draw(tokens);
  } catch {
    return text(source);
  }
}

/** @param {{source: string}} props @returns {Child} */
function Markdown({ source }) {
  const [isOpen, setOpen] = useState(false);
  const content = useMemo(() => parse(source), [source]);
  const isLong = source.length > FOLD_CHARS || source.split("\n").length > FOLD_LINES;
  // Focus that goes to a link below the fold opens it.
  const body = el(`div.markdown.${isLong && !isOpen ? "folded" : ""}`, { onFocusIn: () => setOpen(true) }, content);
  const fold = () => setOpen(!isOpen);
  return [body, isLong && button(isOpen ? "Show less" : "Show all", fold, "quiet.start", { "aria-expanded": isOpen })];
}

/** @param {string | null | undefined} source @returns {Child} */
export const markdown = (source) => (source ? h(Markdown, { source }) : null);
