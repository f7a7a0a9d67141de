// The messages that this person may oversee, with their receipts, and the form that writes one.

import { call, callOnce } from "./api.js";
import { button, byId, el, faint, fill, gap, onSubmit, row, strong, tag, text, time } from "./dom.js";
import { meet, nameOf, state, unlessGone } from "./state.js";

/** @typedef {import("./api.js").Json} Json */

const PAGE = 30;
const MAX_SHOWN = 480;

let wanted = PAGE;
/** Whole messages by id, until an event outdates them. @type {Map<string, Promise<Json | null>>} */
const cache = new Map();

/** @param {string} [id] One message, or all of them. */
export function outdate(id) {
  if (id) cache.delete(id);
  else cache.clear();
}

export function showEarlier() {
  wanted = Math.min(wanted + PAGE, MAX_SHOWN);
}

/** @param {string} id @returns {Promise<Json | null>} */
function read(id) {
  const reading = cache.get(id) ?? unlessGone(call("read_message", { event_id: id, peek: true }));
  cache.set(id, reading);
  reading.catch(() => cache.delete(id));
  return reading;
}

export async function load() {
  /** @type {string[]} */
  const ids = [];
  let cursor = null;
  // A page may come back short when most of it is other people's mail.
  for (let pages = 0; pages === 0 || (cursor !== null && ids.length < wanted && pages < wanted / 5); pages++) {
    const page = await call("list_messages", { all: true, limit: wanted - ids.length, cursor });
    ids.push(...page.messages.map((/** @type {Json} */ message) => message.id));
    cursor = page.next_cursor;
  }
  /** @type {Map<string, Json>} */
  const shown = new Map();
  for (let start = 0; start < ids.length; start += PAGE) {
    for (const status of await Promise.all(ids.slice(start, start + PAGE).map(read))) {
      if (status) shown.set(status.message.id, status);
    }
  }
  for (const id of cache.keys()) if (!ids.includes(id)) cache.delete(id);
  const statuses = [...shown.values()].reverse();
  await meet(statuses.flatMap(({ message, receipts }) => [message.from_session_id, ...recipients(receipts)]));

  const pane = byId("message-pane");
  const fromEnd = pane.scrollHeight - pane.scrollTop;
  const following = fromEnd - pane.clientHeight < 40;
  byId("earlier").hidden = cursor === null || wanted === MAX_SHOWN;
  const cards = statuses.map((status) => [status.message.id, card(status, shown.get(status.message.reply_to))]);
  fill(byId("message-list"), /** @type {any} */ (cards), "No messages yet. What agents say to each other appears here.");
  if (following) pane.scrollTop = pane.scrollHeight;
}

/** @param {Json[]} receipts @returns {string[]} */
const recipients = (receipts) => receipts.map((receipt) => receipt.session_id);

/** @param {Json} status @param {Json} [question] What it answers. @returns {HTMLElement} */
function card({ message, receipts }, question) {
  const [ended, from] = [message.status && message.status !== "current", message.from_session_id];
  const states = receipts.map((/** @type {Json} */ { session_id, refused, state: reached }) => {
    const word = refused ? "refused" : reached;
    return tag(word, `${nameOf(session_id)}: ${word}`);
  });
  // The relay's own notices are many and written for models, so they are folded.
  if (message.kind === "notice") {
    const summary = el("summary", {}, el("span.gist", {}, message.text.split("\n")[0]), states, time(message.sent_at));
    return el("article.notice", {}, el("details", {}, summary, text(message.text)));
  }
  const asked = question?.message.text.replace(/\s+/g, " ");
  return el(
    `article.card.${ended ? "ended" : ""}`,
    {},
    row(
      strong(nameOf(from)),
      message.from_person && from !== state.me.session_id && tag("person"),
      faint(`to ${message.room ? "the room" : recipients(receipts).map(nameOf).join(", ")}`),
      tag(message.kind, message.phase === "progress" ? "progress" : message.kind),
      ended && tag(message.status),
      message.conflicts_with && tag("conflict", "in conflict"),
      gap(),
      time(message.sent_at),
    ),
    asked && el("p.quote", {}, asked.length > 140 ? `${asked.slice(0, 140)}…` : asked),
    message.subject && strong(message.subject),
    text(message.text),
    (message.artifacts ?? []).map((/** @type {string} */ artifact) => el("code", {}, artifact)),
    row(
      states,
      gap(),
      from && from !== state.me.session_id && button("Reply", () => writeTo(from, message.thread_id ?? message.id)),
    ),
  );
}

/** The thread that the next message joins. @type {string | null} */
let thread = null;

/** @param {string} session @param {string | null} [inThread] */
export function writeTo(session, inThread = null) {
  const { to, text: box } = byId("composer").elements;
  if (![...to.options].some((option) => option.value === session)) to.add(new Option(`To ${nameOf(session)}`, session));
  to.value = session;
  offerKinds();
  thread = inThread;
  /** @type {HTMLElement} */ (document.querySelector('nav [data-view="conversation"]')).click();
  box.focus();
}

/** @param {Json[]} sessions */
export function offerRecipients(sessions) {
  const { to } = byId("composer").elements;
  const chosen = to.value;
  // A recipient who has gone stays chosen, so that a draft never goes to the room by surprise.
  const ids = new Set(["", ...sessions.map((session) => session.id), chosen]);
  const options = [...ids].map((id) => new Option(id ? `To ${nameOf(id)}` : "To the room", id));
  /** @param {Iterable<HTMLOptionElement>} list */
  const look = (list) => Array.from(list, (option) => option.value + option.text).join();
  if (look(options) === look(to.options)) return;
  to.replaceChildren(...options);
  to.value = chosen;
}

function offerKinds() {
  const { to, kind } = byId("composer").elements;
  const kinds = to.value ? ["Question", "Request", "Note", "Decision"] : ["Note", "Decision"];
  kind.replaceChildren(...kinds.map((name) => new Option(name, name.toLowerCase())));
  thread = null;
}

export function startComposer() {
  const form = byId("composer");
  offerRecipients([]);
  offerKinds();
  form.elements.to.onchange = offerKinds;
  onSubmit(form, async ({ to, kind, text: words }) => {
    await callOnce("post", { kind, text: words, to: to ? [{ session: to }] : [], thread_id: thread });
    if (form.elements.text.value === words) form.elements.text.value = "";
    thread = null;
    byId("message-pane").scrollTop = byId("message-pane").scrollHeight;
  });
}
