// The form that writes a message. Each thread has a draft of its own, and the form says where it will go.

import { call } from "./api.js";
import { button } from "./controls.js";
import { el, faint, gap, row } from "./dom.js";
import { draftChanges, draftOf, keepDraft, showDraft } from "./drafts.js";
import { Form, submit } from "./forms.js";
import { useLive } from "./live.js";
import { members } from "./members.js";
import { learn, nameOf, namesOf, useNames } from "./names.js";
import { send } from "./outbox.js";
import { MESSAGES, focusSoon, go, route } from "./route.js";
import { listed } from "./sessions.js";
import { me } from "./state.js";
import { useLayoutEffect } from "./vendor/hooks.js";
import { h } from "./vendor/preact.js";

/** @import { Child } from "./dom.js" */
/** @import { MessageEntry, MessageKind } from "./protocol.js" */

/**
 * @typedef {object} Writing
 * @property {string} [text]
 * @property {string} [to] A session or `ROOM`. With none it goes to the thread's parties, or else to the room.
 * @property {string} [kind]
 * @property {string} [reply] The message that it replies to.
 * @property {string} [quote] The start of that.
 * @property {string} [owed] Set if that is a question for this person, which it answers.
 */

const ROOM = "room";
const NO_REPLY = { reply: "", quote: "", owed: "" };

/** What each kind does to a session that it is addressed to. @type {Record<string, string>} */
const EFFECTS = {
  question: "It wakes an idle agent, and asks for an answer.",
  request: "It wakes an idle agent, and asks for a reply.",
  note: "A note wakes no one.",
  decision: "It wakes an idle agent, and asks to be acknowledged.",
};

const keyOfDraft = () => `message ${route.value.thread ?? ""}`;

/** @param {Writing} changes */
function change(changes) {
  const fields = { ...draftOf(keyOfDraft()), ...changes };
  const about = route.value.thread ? "A message in a thread" : "A message";
  keepDraft(keyOfDraft(), { about, fields, text: fields.text?.trim() ?? "" });
}

/** @param {string} session */
export function writeTo(session) {
  if (route.value.view !== "messages" || route.value.thread) go(MESSAGES);
  change({ to: session, ...NO_REPLY });
  focusSoon("words");
}

/** Answers what was asked of this person, and writes to the sender of anything else. @param {MessageEntry} entry */
export function replyTo({ message, receipts }) {
  const own = receipts.find((receipt) => receipt.session_id === me.value.session_id);
  const isOwed =
    ["question", "request"].includes(message.kind) && !message.status && own !== undefined && own.state !== "answered";
  if (route.value.view !== "messages") go(MESSAGES);
  const to = message.from_session_id ?? "";
  change({ to, kind: "", reply: message.id, quote: message.text.slice(0, 120), owed: isOwed ? "owed" : "" });
  focusSoon("words");
}

/**
 * Who has written or been written to in a thread's private messages. If it has none, it is the room's.
 * @param {string | undefined} thread @returns {Promise<string[] | null>}
 */
async function partiesOf(thread) {
  if (!thread) return null;
  const { entries, names } = await call("browse_messages", { thread_id: thread, limit: 100 });
  learn(Object.entries(names));
  const spoken = entries.map(({ message }) => message).filter((message) => !message.room);
  const parties = new Set(spoken.flatMap((message) => [message.from_session_id ?? [], message.to ?? []].flat()));
  parties.delete(me.value.session_id);
  return spoken.length ? [...parties].sort() : null;
}

/** The sessions on screen, and every colleague however quiet. @param {string} chosen @returns {string[]} */
function useRecipients(chosen) {
  const sessions = listed.use().filter((session) => session.state !== "closed");
  const people = members.use().value?.filter((member) => !member.revoked && member.id !== me.value.id) ?? [];
  // A recipient who has gone stays chosen, so that a draft never goes to the room by surprise.
  const all = [ROOM, ...sessions.map((session) => session.id), ...people.map((member) => member.session_id), chosen];
  return [...new Set(all)].filter(Boolean);
}

/** @param {string} label @param {"to" | "kind"} name @param {string} value @param {[string, string][]} choices */
function choice(label, name, value, choices) {
  /** @param {Event & {currentTarget: HTMLSelectElement}} event */
  const onChange = ({ currentTarget }) => change({ [name]: currentTarget.value, ...(name === "to" && NO_REPLY) });
  const options = choices.map(([id, words]) => el("option", { key: id, value: id }, words));
  return el("select", { "aria-label": label, value, onChange }, options);
}

/** Where a draft would go now, and as what. @param {Writing} writing @param {string[] | null | undefined} parties */
function envelopeOf({ to: chosen, kind: wanted, reply }, parties) {
  const to = chosen || (parties === null ? ROOM : "");
  const sessions = to === ROOM ? [] : to ? [to] : (parties ?? []);
  const isPerson = (/** @type {string} */ id) => members.value.value?.some((member) => member.session_id === id);
  const goesOn = sessions.every(isPerson) ? "note" : "request";
  const usual = to === ROOM ? "note" : reply || route.value.thread ? goesOn : "question";
  const kinds = to === ROOM ? ["note", "decision"] : Object.keys(EFFECTS);
  const kind = /** @type {MessageKind} */ (wanted && kinds.includes(wanted) ? wanted : usual);
  return { to, sessions, kind, kinds, readers: to === ROOM ? "the room" : namesOf(sessions) };
}

/** @param {{sent: () => void}} props @returns {Child} */
export function Composer({ sent }) {
  const { thread } = route.use();
  draftChanges.use();
  useNames();
  useLayoutEffect(() => showDraft(keyOfDraft()), []);
  /** @type {Writing} */
  const writing = draftOf(keyOfDraft());
  const { text = "", reply, quote, owed } = writing;
  const found = useLive(/^message\.sent/, () => partiesOf(thread), []).value;
  const parties = thread ? found : null;
  const { to, sessions, kind, kinds, readers } = envelopeOf(writing, parties);

  function action() {
    if (!text.trim()) throw new Error("Write something first.");
    if (!readers) throw new Error("Choose whom to send it to.");
    const targets = sessions.map((session) => ({ session }));
    if (reply && owed) send({ to: readers, command: "answer", args: { question_id: reply, answer: text } });
    else send({ to: readers, command: "post", args: { kind, text, to: targets, thread_id: reply || thread } });
    if (thread) keepDraft(keyOfDraft(), null);
    else change({ text: "", ...NO_REPLY });
    sent();
  }
  /** @type {[string, string][]} */
  const recipients = useRecipients(to).map((id) => [id, id === ROOM ? "To the room" : `To ${nameOf(id)}`]);
  if (parties !== null) recipients.unshift(["", "To this thread"]);
  /** @type {[string, string][]} */
  const named = kinds.map((word) => [word, word.charAt(0).toUpperCase() + word.slice(1)]);
  /** @param {boolean} isBusy */
  const footer = (isBusy) =>
    el(
      "div.row.tight",
      {},
      !owed && [choice("To", "to", to, recipients), choice("Kind", "kind", kind, named)],
      gap(),
      el("span.faint.wide", {}, "Ctrl+Enter"),
      submit(owed ? "Answer" : "Send", isBusy),
    );
  const where =
    to === ROOM
      ? "Goes to the room, where all can read it. It wakes no one."
      : `Goes to ${readers}. ${owed ? "" : EFFECTS[kind]}`;
  const about = el("span.gist", {}, faint(owed ? "Answering: " : "Replying to: "), quote);
  /** @param {Event & {currentTarget: HTMLTextAreaElement}} event */
  const onInput = (event) => change({ text: event.currentTarget.value });
  const placeholder = thread ? "Write in this thread" : "Write a message";
  return h(
    Form,
    { id: "composer", action, footer },
    reply &&
      row(
        about,
        button("Cancel", () => change({ ...NO_REPLY, ...(thread && { to: "" }) })),
      ),
    el("p.faint", { id: "destination" }, readers ? where : "Choose whom to send it to."),
    el("textarea", {
      id: "words",
      rows: 2,
      "aria-label": "Message",
      "aria-describedby": "destination",
      placeholder,
      value: text,
      onInput,
    }),
  );
}
