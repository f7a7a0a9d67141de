// Attachments, read a page at a time when they are opened.

import { call } from "./api.js";
import { button } from "./controls.js";
import { code, counted, el, faint } from "./dom.js";
import { listing } from "./markdown.js";
import { useState } from "./vendor/hooks.js";
import { h } from "./vendor/preact.js";

/** @import { Child } from "./dom.js" */
/** @import { Attachment } from "./protocol.js" */

const PAGE_BYTES = 60_000;

/** @param {{attachment: Attachment}} props @returns {Child} */
function Attached({ attachment: { id, name, bytes, redacted } }) {
  const [isOpen, setOpen] = useState(false);
  const [read, setRead] = useState({ text: "", next: /** @type {number | null} */ (0) });
  async function readOn() {
    const page = await call("read_attachment", { attachment_id: id, offset: read.next ?? 0, max_bytes: PAGE_BYTES });
    setRead({ text: read.text + page.text, next: page.next_offset ?? null });
  }
  async function toggle() {
    if (read.next === 0) await readOn();
    setOpen(!isOpen);
  }
  const size = bytes < 1_000 ? counted(bytes, "byte") : `${Math.round(bytes / 1_000).toLocaleString("en")} kB`;
  const isDiff = /\.(diff|patch)$/i.test(name) || /^(diff --git |--- .*\n\+\+\+ )/.test(read.text);
  return el(
    "div.attachment",
    {},
    button([code(name), " ", faint(redacted ? `${size}, with its secrets redacted` : size)], toggle, "opener", { "aria-expanded": isOpen }),
    isOpen && listing(read.text, isDiff),
    isOpen && read.next !== null && button("Show more of it", readOn),
  );
}

/** @param {Attachment[] | undefined} all @returns {Child} */
export const attachments = (all) => all?.map((attachment) => h(Attached, { key: attachment.id, attachment }));
