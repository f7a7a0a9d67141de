// Markdown, from marked's tokens straight to elements. Its HTML renderer is never used, and any HTML in
// the text is shown as the text that it is.

import { button } from "./controls.js";
import { code, el, faint, row, text, verbatim } from "./dom.js";
import { diff, listing } from "./listings.js";
import { marked, useSought } from "./marks.js";
import { characterEntities } from "./vendor/entities.js";
import { useMemo, useState } from "./vendor/hooks.js";
import { Lexer } from "./vendor/marked.js";
import { h } from "./vendor/preact.js";

/** @import { Child } from "./dom.js" */
/** @import { MarkedToken, Token, Tokens } from "./vendor/marked.js" */

const FOLD_LINES = 16;
const FOLD_CHARS = 1_000;

/** A table's cell up to this long is a number, a date or a name, and is kept on one line. */
const SHORT_CELL = 24;

/** @param {string} words @returns {string} With each entity, such as `&amp;`, as the character that it stands for. */
const decoded = (words) =>
  words.replace(/&(?:#(\d{1,7})|#x([\da-f]{1,6})|(\w+));/gi, (entity, decimal, hex, name) => {
    if (name) return Object.hasOwn(characterEntities, name) ? (characterEntities[name] ?? entity) : entity;
    const point = decimal ? Number(decimal) : parseInt(hex, 16);
    const character = point <= 0x10ffff ? String.fromCodePoint(point) : "";
    return /^\P{C}$/u.test(character) ? character : entity;
  });

/** A link's words may say anything, so where it leads stands beside them. @param {Tokens.Link | Tokens.Image} token */
function anchor({ href, raw, text: words, tokens }) {
  const url = URL.canParse(href) ? new URL(href) : null;
  if (!url || !["http:", "https:", "mailto:"].includes(url.protocol)) return raw;
  const link = el("a", { href: url.href, target: "_blank", rel: "noopener noreferrer" }, words ? draw(tokens) : href);
  return [link, raw.startsWith("[") || raw.startsWith("!") ? faint(` (${url.host || url.pathname})`) : null];
}

/** @param {Tokens.Table} table @returns {Child} */
function table({ header, rows }) {
  /** @param {string} kind @returns {(cell: Tokens.TableCell) => Child} */
  const cell = (kind) => (it) =>
    el(`${kind}.${it.align ?? ""}.${it.text.length <= SHORT_CELL ? "short" : ""}`, {}, draw(it.tokens));
  const head = el("thead", {}, el("tr", {}, header.map(cell("th"))));
  const lines = rows.map((cells) => el("tr", {}, cells.map(cell("td"))));
  const scrolls = { tabIndex: 0, role: "group", "aria-label": "Table" };
  return el("div.sideways", scrolls, el("table", {}, head, el("tbody", {}, lines)));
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
      return token.lang === "diff" ? diff(token.text) : listing(token.text);
    case "codespan":
      return code(token.text);
    case "link":
    case "image":
      return anchor(token);
    case "table":
      return table(token);
    case "text":
      return token.tokens ? draw(token.tokens) : marked(decoded(token.raw));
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

/** @param {Token} token @returns {boolean} Whether what was written is plain to see in what is drawn. */
const isPlain = (token) =>
  token.type === "paragraph"
    ? Boolean(token.tokens?.every(isPlain))
    : token.type === "codespan" || (["space", "br", "text"].includes(token.type) && decoded(token.raw) === token.raw);

/** Text that nests too deep to read or to draw is shown as it is. @param {string} source */
function parse(source) {
  const asItIs = { content: text(source), isDrawn: false };
  try {
    const tokens = Lexer.lex(source, { gfm: true, breaks: true });
    return nestsBeyond(tokens, 60) ? asItIs : { content: draw(tokens), isDrawn: !tokens.every(isPlain) };
  } catch {
    return asItIs;
  }
}

/** @param {{source: string}} props @returns {Child} */
function Markdown({ source }) {
  const sought = useSought();
  const [isOpen, setOpen] = useState(Boolean(sought?.test(source)));
  const [isRaw, setRaw] = useState(false);
  const { content, isDrawn } = useMemo(() => parse(source), [source]);
  const isLong = !isRaw && (source.length > FOLD_CHARS || source.split("\n").length > FOLD_LINES);
  // Focus that goes to a link below the fold opens it.
  const look = `div.markdown.${isLong && !isOpen ? "folded" : ""}`;
  const controls = [
    isLong && button(isOpen ? "Show less" : "Show all", () => setOpen(!isOpen), "quiet", { "aria-expanded": isOpen }),
    isDrawn && button(isRaw ? "Show formatted" : "Show original", () => setRaw(!isRaw), "quiet.slight"),
  ];
  return [
    el(look, { onFocusIn: () => setOpen(true) }, isRaw ? verbatim(source) : content),
    controls.some(Boolean) && el("div.start", {}, row(controls)),
  ];
}

/** @param {string | null | undefined} source @returns {Child} */
export const markdown = (source) => (source ? h(Markdown, { source }) : null);
