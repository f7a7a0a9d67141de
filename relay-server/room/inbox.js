// What waits for this person: approvals, agents' questions, and their own mail.

import { call, callOnce } from "./api.js";
import { button, byId, el, faint, fill, gap, labelled, onSubmit, row, strong, tag, text, time } from "./dom.js";
import { workspace } from "./door.js";
import { meet, nameOf } from "./state.js";

/** @typedef {import("./api.js").Json} Json */

export async function load() {
  // A note that has been retrieved leaves the inbox, perhaps before anyone has looked at it.
  const reading = [call("list_approvals"), call("list_user_questions"), call("check", { peek: true })];
  const [{ approvals }, { questions }, { inbox }] = await Promise.all(reading);
  const pending = [...approvals, ...questions].filter((item) => item.state === "pending");
  const mail = await Promise.all([...inbox.messages].sort((a, b) => a.seq - b.seq).map(whole));
  await meet([...pending.flatMap((item) => [item.session_id, item.asker_id]), ...mail.map((message) => message.from_session_id)]);

  const items = /** @type {[string, HTMLElement][]} */ ([
    ...pending.map((item) => (item.question_id ? [item.question_id, questionCard(item)] : [item.id, approvalCard(item)])),
    ...mail.map((message) => [message.id, mailCard(message)]),
  ]);
  const waiting = items.length + (inbox.omitted ?? 0);
  if (inbox.omitted) items.push(["more", el("p.empty", {}, `${inbox.omitted} more will follow as you clear these.`)]);
  fill(byId("inbox-list"), items, "Nothing is waiting for you.");
  for (const badge of document.querySelectorAll("[data-waiting]")) badge.textContent = waiting ? String(waiting) : "";
  document.title = `${waiting ? `(${waiting}) ` : ""}${workspace} · Relay`;
}

/** @param {Json} message @returns {Promise<Json>} */
async function whole(message) {
  return message.truncated ? (await call("read_message", { event_id: message.id, peek: true })).message : message;
}

/** @param {Json} approval @returns {HTMLElement} */
function approvalCard({ id, session_id, summary, asked_at }) {
  /** @param {boolean} approve */
  const decide = (approve) => () => call("settle_approval", { approval_id: id, approve });
  return el(
    "article.card.urgent",
    {},
    row(strong(nameOf(session_id)), tag("approval"), gap(), time(asked_at)),
    text(summary),
    row(gap(), button("Deny", decide(false), ""), button("Approve", decide(true), "primary")),
  );
}

/** @param {Json} question @returns {HTMLElement} */
function questionCard({ question_id, asker_id, session_id, question, options, recommendation, detail, urgency, asked_at }) {
  const box = el("textarea", { name: "words", rows: 2, required: true, ariaLabel: "Your answer" });
  box.placeholder = options.length ? "Or in your own words" : "";
  /** An option is sent by its text, with whatever has been typed. @param {string | null} option */
  const answer = (option) => call("answer_user_question", { question_id, option, text: box.value.trim() || null });
  const dismiss = button("Dismiss", () => call("dismiss_user_question", { question_id }), "");
  return el(
    `article.card.${urgency === "now" ? "urgent" : ""}`,
    {},
    row(strong(nameOf(asker_id)), asker_id !== session_id && faint(`for ${nameOf(session_id)}`), tag("question"), urgency === "now" && tag("now", "urgent"), gap(), time(asked_at)),
    text(question),
    labelled("Detail", detail),
    labelled("Recommends", recommendation),
    options.length > 0 && row(options.map((/** @type {string} */ option) => button(option, () => answer(option), ""))),
    onSubmit(el("form", {}, box, row(gap(), dismiss, el("button.primary", {}, "Answer"))), () => answer(null)),
  );
}

/** @param {Json} message @returns {HTMLElement} */
function mailCard(message) {
  const dismiss = button("Dismiss", () => call("acknowledge", { event_ids: [message.id] }), "");
  const owed = ["question", "request"].includes(message.kind);
  /** @param {Record<string, string>} fields */
  const reply = ({ answer }) => callOnce("answer", { question_id: message.id, answer });
  const box = el("textarea", { name: "answer", rows: 2, required: true, ariaLabel: "Your answer" });
  return el(
    "article.card",
    {},
    row(strong(nameOf(message.from_session_id)), tag(message.kind), message.conflicts_with && tag("conflict", "in conflict"), gap(), time(message.sent_at)),
    message.subject && strong(message.subject),
    text(message.text),
    owed ? onSubmit(el("form", {}, box, row(gap(), dismiss, el("button.primary", {}, "Reply"))), reply) : row(gap(), dismiss),
  );
}
