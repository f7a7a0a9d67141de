// Attachments, read a page at a time when they are opened.

import { call } from "./api.js";
import { button, useAction } from "./controls.js";
import { code, counted, el, faint } from "./dom.js";
import { diff, listing } from "./listings.js";
import { useEffect, useState } from "./vendor/hooks.js";
import { h } from "./vendor/preact.js";

/** @import { Child } from "./dom.js" */
/** @import { Attachment } from "./protocol.js" */

const PAGE_BYTES = 60_000;
/** A diff is drawn by its counts, which need all of it, so this many pages are read at once. */
const DIFF_PAGES = 5;

/** @param {string} name @param {string} text */
const isDiff = (name, text) => /\.(diff|patch)$/i.test(name) || /^(diff --git |--- .*\n\+\+\+ )/.test(text);

/** @param {{attachment: Attachment, startsOpen: boolean}} props @returns {Child} */
function Attached({ attachment: { id, name, bytes, binary, redacted }, startsOpen }) {
  const [isOpen, setOpen] = useState(startsOpen);
  const [read, setRead] = useState({ text: "", next: /** @type {number | null} */ (0) });
  const [problem, setProblem] = useState("");
  const [, run] = useAction(setProblem);
  async function readOn() {
    let { text, next } = read;
    for (let pages = 0; next !== null && pages < (isDiff(name, text) ? DIFF_PAGES : 1); pages++) {
      const page = await call("read_attachment", { attachment_id: id, offset: next, max_bytes: PAGE_BYTES });
      text += page.text;
      next = page.next_offset ?? null;
    }
    setProblem("");
    setRead({ text, next });
  }
  useEffect(() => void (isOpen && !binary && read.next === 0 && run(readOn)), [isOpen]);

  const size = bytes < 1_000 ? counted(bytes, "byte") : `${Math.round(bytes / 1_000).toLocaleString("en")} kB`;
  const label = [code(name), " ", faint(size, binary && ", not text", redacted && ", with its secrets redacted")];
  if (binary) return el("p", {}, label);
  const body = [
    read.next !== 0 && (isDiff(name, read.text) ? diff(read.text) : listing(read.text)),
    el("p.problem", { role: "alert" }, problem),
    Boolean(read.next) && button("Show more of it", readOn, ""),
  ];
  const opener = button(label, () => setOpen(!isOpen), "opener", { "aria-expanded": isOpen });
  return el("div.attachment", {}, opener, isOpen && body);
}

/** @param {Attachment[] | undefined} all @param {{startsOpen?: boolean}} [how] @returns {Child[] | undefined} */
export const attachments = (all, { startsOpen = false } = {}) =>
  all?.map((attachment) => h(Attached, { key: attachment.id, attachment, startsOpen }));
