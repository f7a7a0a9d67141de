// Code, logs and diffs.

import { button } from "./controls.js";
import { code, el, faint, gap, row, tag } from "./dom.js";
import { marked } from "./marks.js";
import { parsePatch } from "./vendor/diff.js";
import { useMemo, useState } from "./vendor/hooks.js";
import { h } from "./vendor/preact.js";

/** @import { Child } from "./dom.js" */
/** @typedef {ReturnType<typeof parsePatch>[number]} FilePatch */

/** Shown as they are, these would be invisible, or would reorder their neighbours. @param {string} text */
const spelled = (text) =>
  text.replace(
    /(?![\t\n]|\r\n|\r$)[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu,
    (unit) => `\\u{${unit.charCodeAt(0).toString(16)}}`,
  );

/** @param {string} text @returns {Child} */
export const listing = (text) => el("pre", {}, el("code", {}, marked(spelled(text))));

/** @param {string} line @returns {string} */
const lookOf = (line) => ({ "+": "ins", "-": "del" })[line.charAt(0)] ?? "span";

/** @param {FilePatch["hunks"][number]} hunk @returns {Child} */
function hunkLines({ oldStart, newStart, lines }) {
  let before = oldStart;
  let after = newStart;
  const drawn = lines.map((line) => {
    const isRemark = line.startsWith("\\");
    const old = isRemark || line.startsWith("+") ? "" : before++;
    const now = isRemark || line.startsWith("-") ? "" : after++;
    return el(lookOf(line), { "data-old": old, "data-new": now }, spelled(line));
  });
  return el("div.hunk", {}, drawn);
}

/** @param {FilePatch} file @returns {Child} */
function fileDiff(file) {
  const [from, to] = [file.oldFileName, file.newFileName].map((path) =>
    path === "/dev/null" ? undefined : path?.replace(/^[ab]\//, ""),
  );
  const lines = file.hunks.flatMap((hunk) => hunk.lines);
  const count = (/** @type {string} */ sign) => lines.filter((line) => line.startsWith(sign)).length;
  const head = row(
    code(spelled(from && to && from !== to ? `${from} → ${to}` : (to ?? from ?? ""))),
    (file.isCreate || file.oldFileName === "/dev/null") && tag("done", "new"),
    (file.isDelete || file.newFileName === "/dev/null") && tag("failed", "deleted"),
    file.isBinary && tag("held", "binary"),
    file.newMode && file.newMode !== "100644" && tag("held", `mode ${file.newMode}`),
    gap(),
    faint(`+${count("+")} −${count("-")}`),
  );
  return el("div.file", {}, head, el("div.diff.numbered", {}, file.hunks.map(hunkLines)));
}

/** A diff that was written by hand, or is only partly read, has no counts to go by. @param {string} text */
function looseDiff(text) {
  const lines = spelled(text).split(/(?<=\n)/);
  const isHeader = (/** @type {number} */ at) => lines[at]?.startsWith("--- ") && lines[at + 1]?.startsWith("+++ ");
  const draw = (/** @type {string} */ line, /** @type {number} */ at) =>
    el(isHeader(at) || isHeader(at - 1) || /^(diff |index |@@)/.test(line) ? "span.faint" : lookOf(line), {}, line);
  return el("div.file", {}, el("div.diff", {}, el("div.hunk", {}, lines.map(draw))));
}

/** @param {string} text @returns {FilePatch[]} Nothing, if it is not a well-formed diff. */
function filesOf(text) {
  try {
    // One that has been trimmed has lost any blank lines at the end of its context.
    const files = parsePatch(`${text}\n\n\n`);
    const isNumbered = files.every((file) => file.hunks.every((hunk) => Number.isFinite(hunk.oldStart)));
    return isNumbered ? files.filter((file) => file.hunks.length || file.isGit) : [];
  } catch {
    return [];
  }
}

/** @param {{text: string}} props @returns {Child} */
function Diff({ text }) {
  const [isRaw, setRaw] = useState(false);
  const files = useMemo(() => filesOf(text).map(fileDiff), [text]);
  if (!files.length) return looseDiff(text);
  return [
    isRaw ? listing(text) : files,
    button(isRaw ? "Show as a diff" : "Show as written", () => setRaw(!isRaw), "quiet.start.slight"),
  ];
}

/** @param {string} text @returns {Child} */
export const diff = (text) => h(Diff, { text });
