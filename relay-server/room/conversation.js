// The messages that this person may read, with their receipts, their threads and the search of them.

import { attachments } from "./attachments.js";
import { Composer, replyTo } from "./composer.js";
import { SearchBox, button } from "./controls.js";
import { code, el, empty, faint, gap, link, row, strong, tag, text, time } from "./dom.js";
import { Feed } from "./feed.js";
import { markdown } from "./markdown.js";
import { marked, seeking } from "./marks.js";
import { name } from "./names.js";
import { Outbox, outbox } from "./outbox.js";
import { MESSAGES, adjust, go, linkTo, route } from "./route.js";
import { me } from "./state.js";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "./vendor/hooks.js";
import { h } from "./vendor/preact.js";
import { plainly } from "./wording.js";

/** @import { Child } from "./dom.js" */
/** @import { Message, MessageEntry, MessageKind, Receipt } from "./protocol.js" */

const KINDS = ["question", "answer", "request", "note", "decision", "handoff", "prompt", "notice"];
const KEPT_WHILE_FOLLOWING = 150;

/** @param {Receipt[]} receipts @returns {Child} */
function states(receipts) {
  const each = receipts.map(({ session_id, refused, state }) => {
    const word = refused ? "refused" : state;
    return tag(word, [name(session_id), `: ${word}`]);
  });
  return each.length > 6 ? el("details", {}, el("summary", {}, `${each.length} recipients`), row(each)) : each;
}

/** What a message says, and what came with it. @param {MessageEntry} entry @returns {Child} */
export const content = ({ message, question }) => [
  question && el("p.quote", {}, question.length >= 200 ? `${question}…` : question),
  message.subject && strong(marked(message.subject)),
  message.kind === "notice" ? text(plainly(message.text)) : markdown(message.text),
  message.artifacts?.map(code),
  attachments(message.attachments),
  message.data !== undefined &&
    el("details", {}, el("summary", {}, "Data"), el("pre", {}, JSON.stringify(message.data, null, 2))),
];

/** @param {Message} message @returns {Child} */
export const labels = (message) => [
  message.phase === "progress" ? tag("progress", "progress, more to come") : tag(message.kind),
  message.status && tag(message.status),
  message.conflicts_with && tag("conflict", "in conflict"),
];

/** @param {{entry: MessageEntry, isInThread: boolean}} props @returns {Child} */
function Card({ entry, isInThread }) {
  const { message, receipts } = entry;
  const from = message.from_session_id;
  return useMemo(() => {
    const to = receipts.map(({ session_id }, at) => [at > 0 && ", ", name(session_id)]);
    const { q, at } = route.value;
    const place = { "data-seq": message.seq, "aria-current": at === String(message.seq) || undefined };
    const thread = { thread: message.thread_id ?? message.id, at: String(message.seq), mark: q };
    // The relay's own notices are many and written for models, so they are folded.
    if (message.kind === "notice") {
      const gist = el("span.gist", {}, "To ", to, ": ", marked(plainly(message.text).replace(/\n.*/s, "")));
      const summary = el("summary", {}, gist, time(message.sent_at));
      const whole = [text(message.text), attachments(message.attachments), row(states(receipts))];
      return el("article.notice", place, el("details", {}, summary, whole));
    }
    return el(
      `article.card.${message.status ? "ended" : ""}`,
      place,
      row(
        strong(name(from)),
        message.from_person && from !== me.value.session_id && tag("person"),
        faint("to ", message.room ? "the room" : to),
        labels(message),
        gap(),
        time(message.sent_at),
      ),
      content(entry),
      row(
        states(receipts),
        gap(),
        !isInThread && link("Thread", linkTo({ ...MESSAGES, ...thread })),
        from && from !== me.value.session_id && button("Reply", () => replyTo(entry)),
      ),
    );
  }, [entry, isInThread, route.value]);
}

/**
 * Keeps the card that is being read where it is, or follows the end if that is where the reader is.
 * It is called while drawing, before the page changes.
 * @param {HTMLElement | null} pane @param {unknown} subject What is listed. A new one starts at its end.
 */
function useAnchor(pane, subject) {
  const last = useRef(subject);
  const isFollowing = !pane || last.current !== subject || pane.scrollHeight - pane.scrollTop - pane.clientHeight < 24;
  last.current = subject;
  const edge = pane?.getBoundingClientRect().top ?? 0;
  const cards = isFollowing ? [] : [...(pane?.querySelectorAll("article") ?? [])];
  const anchor = cards.find((card) => card.getBoundingClientRect().bottom > edge);
  const top = anchor?.getBoundingClientRect().top ?? 0;
  useLayoutEffect(() => {
    if (pane && isFollowing) pane.scrollTop = pane.scrollHeight;
    else if (pane && anchor?.isConnected) pane.scrollTop += anchor.getBoundingClientRect().top - top;
  });
  return isFollowing;
}

/** @typedef {{seq: number, below: number}} Place A message, and how far below the top of the pane it stood. */

/** Where each listing was left, unless that was at its end. @type {Map<string, Place | null>} */
const places = new Map();

/** @param {HTMLElement} pane @returns {Place | null} */
function placeIn(pane) {
  const edge = pane.getBoundingClientRect().top;
  const cards = [...pane.querySelectorAll("article")];
  const first = cards.find((card) => card.getBoundingClientRect().bottom > edge);
  if (!first?.dataset.seq || pane.scrollHeight - pane.scrollTop - pane.clientHeight < 24) return null;
  return { seq: Number(first.dataset.seq), below: first.getBoundingClientRect().top - edge };
}

/** @param {HTMLElement} pane @param {Place} place */
function scrollTo(pane, { seq, below }) {
  const card = pane.querySelector(`[data-seq="${seq}"]`);
  if (card) pane.scrollTop += card.getBoundingClientRect().top - pane.getBoundingClientRect().top - below;
}

/** @returns {Child} */
function Filters() {
  const { q = "", session, thread, kind = "" } = route.use();
  /** @param {Event & {currentTarget: HTMLSelectElement}} event */
  const onChange = (event) => go({ kind: event.currentTarget.value });
  const kinds = ["", ...KINDS].map((value) => el("option", { value }, value ? `${value}s` : "All kinds"));
  return el(
    "div.row.filters",
    { role: "search" },
    h(SearchBox, { id: "message-search", label: "Search messages", value: q, search: (words) => adjust({ q: words }) }),
    el("select", { "aria-label": "Kind of message", value: kind, onChange }, kinds),
    session && el("a.chip", { href: linkTo({ session: "" }), title: "Show everyone's" }, "With ", name(session), " ✕"),
    thread &&
      el("a.chip", { href: linkTo({ thread: "", at: "", mark: "" }), title: "Show every thread" }, "One thread ✕"),
  );
}

/** @returns {Child} */
export function Conversation() {
  const { q, session, thread, kind, at, mark } = route.use();
  const listing = JSON.stringify([q, session, thread, kind, at]);
  const hit = Number(at) > 0 ? { seq: Number(at), below: 80 } : null;
  const start = useMemo(() => ({ place: places.has(listing) ? places.get(listing) : hit }), [listing]);
  const filter = { query: q, session, thread_id: thread, kind: /** @type {MessageKind | undefined} */ (kind) };
  const feed = useMemo(() => new Feed(filter, start.place?.seq), [listing]);
  useEffect(() => feed.start(), [feed]);
  const { entries, hasEarlier, isReading, problem } = feed.shown.use();
  outbox.use();
  const [pane, setPane] = useState(/** @type {HTMLElement | null} */ (null));
  const isFollowing = useAnchor(
    pane,
    useMemo(() => ({}), [feed, pane]),
  );
  useEffect(() => void (isFollowing && !start.place && !at && feed.trim(KEPT_WHILE_FOLLOWING)), [entries]);
  useLayoutEffect(() => {
    if (!pane || !start.place || isReading) return;
    scrollTo(pane, start.place);
    start.place = null;
  });
  const onScroll = () => pane && !start.place && places.set(listing, placeIn(pane));

  const isFiltered = q || session || thread || kind;
  const none = isFiltered ? "No message matches." : "No messages yet. What agents say to each other appears here.";
  const reading = isFiltered ? "Searching…" : "Loading…";
  const cards = entries.map((entry) => h(Card, { key: entry.message.id, entry, isInThread: Boolean(thread) }));
  return el(
    "section",
    { id: "conversation", "aria-label": "Messages" },
    h(Filters, {}),
    el(
      "div.scroll",
      { id: "message-pane", tabIndex: 0, ref: setPane, onScroll, role: "group", "aria-label": "Message history" },
      problem && el("p.empty.problem", { role: "alert" }, problem),
      hasEarlier && button(isReading ? reading : "Show earlier messages", () => feed.showEarlier(), "quiet.middle"),
      !problem && !entries.length && !hasEarlier && empty(isReading ? reading : none),
      el("div.list", { role: "log" }, seeking(q ?? mark, cards)),
      h(Outbox, {}),
    ),
    h(Composer, { key: thread, sent: () => pane?.scrollTo(0, pane.scrollHeight) }),
  );
}
