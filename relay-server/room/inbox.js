// What waits for this person, the most pressing first, and then what is only for them to know.

import { act } from "./acts.js";
import { approvalCard, questionCard, settledCard } from "./asks.js";
import { replyTo } from "./composer.js";
import { button, settling } from "./controls.js";
import { content, labels } from "./conversation.js";
import { counted, el, empty, faint, gap, row, strong, tag, text, time, unread } from "./dom.js";
import { draftChanges, keepDraft, strayDrafts } from "./drafts.js";
import { Form, submit } from "./forms.js";
import { decisions } from "./job-acts.js";
import { jobTitle, situation } from "./jobs.js";
import { name, nameOf } from "./names.js";
import { needs, needsReply, showMoreMail, tally } from "./needs.js";
import { answered, outbox, send, unsentCard } from "./outbox.js";
import { limitQueue, spending } from "./queues.js";
import { linkTo, route } from "./route.js";
import { h } from "./vendor/preact.js";

/** @import { Child } from "./dom.js" */
/** @import { Need } from "./needs.js" */
/** @import { JobEntry, MessageEntry, Queue, SessionEntry } from "./protocol.js" */

/** @param {MessageEntry} entry @returns {Child} */
function mailCard(entry) {
  const { id, from_session_id: from, sent_at } = entry.message;
  if (answered.has(id)) return null;
  const dismiss = settling("Dismiss", () => act("acknowledge", { event_ids: [id] }), "quiet");
  const unsent = outbox.value.find((it) => it.command === "answer" && it.args.question_id === id && !it.problem);
  /** @param {Record<string, string>} fields */
  function action({ answer = "" }) {
    if (!answer.trim()) throw new Error("Write your answer first.");
    send({ to: nameOf(from), command: "answer", args: { question_id: id, answer } });
  }
  const box = el("textarea", { name: "answer", rows: 2, "aria-label": "Your answer" });
  const draft = { key: `answer ${id}`, about: `An answer to ${entry.message.from}` };
  /** @param {boolean} isBusy */
  const footer = (isBusy) => row(faint("Goes to ", name(from)), gap(), dismiss, submit("Reply", isBusy));
  const controls = row(gap(), from && button("Reply", () => replyTo(entry)), dismiss);
  return el(
    "article.card",
    { key: id },
    row(strong(name(from)), labels(entry.message), gap(), time(sent_at)),
    content(entry),
    unsent ? unsentCard(unsent) : needsReply(entry) ? h(Form, { action, footer, draft }, box) : controls,
  );
}

/** @param {SessionEntry} agent @returns {Child} */
function stalledCard({ session }) {
  const where = [
    session.provider,
    session.workspace && `in ${session.workspace}`,
    session.machine && `on ${session.machine}`,
  ];
  return el(
    "article.card.urgent",
    { key: session.id },
    row(strong(session.handle), tag("waiting", "needs input"), gap(), time(session.last_seen)),
    text(session.recap),
    faint("It waits for an answer at its own terminal: ", session.person, "’s ", where.filter(Boolean).join(" "), "."),
  );
}

/** @param {JobEntry} entry @param {string} key @returns {Child} */
function jobCard(entry, key) {
  const { id, status, title, updated_at } = entry.job;
  const review = el("div.row.actions", {}, el("a.button", { href: linkTo({ job: id }) }, "Review"));
  return el(
    "article.card",
    { key, "aria-label": title },
    row(jobTitle(entry.job), tag(status, status === "failed" ? "failed" : "to review"), gap(), time(updated_at)),
    situation(entry),
    status === "submitted" ? review : decisions(entry),
  );
}

/** @param {Queue} queue @param {string} key @returns {Child} */
const budgetCard = (queue, key) =>
  el(
    "article.card.urgent",
    { key },
    row(strong(`Queue ${queue.name}`), tag("held", "over budget")),
    el(
      "p",
      {},
      `It has used ${spending(queue)}, so nothing more is taken. ${counted(queue.counts.ready, "job")} could start.`,
    ),
    row(
      gap(),
      button("Change limits", () => limitQueue(queue), ""),
    ),
  );

/** @param {Need} need @returns {Child} */
function card(need) {
  switch (need.kind) {
    case "question":
      return questionCard(need.asked);
    case "approval":
      return approvalCard(need.approval);
    case "stalled":
      return stalledCard(need.agent);
    case "mail":
      return mailCard(need.entry);
    case "unsent":
      return unsentCard(need.unsent);
    case "budget":
      return budgetCard(need.queue, need.key);
    default:
      return jobCard(need.job, need.key);
  }
}

/** @param {MessageEntry[]} notes @returns {Child} */
function news(notes) {
  const event_ids = notes.slice(0, 100).map(({ message }) => message.id);
  const dismissAll = settling(
    `Dismiss these ${counted(event_ids.length, "note")}`,
    () => act("acknowledge", { event_ids }),
    "quiet",
  );
  const heading = el("div.row.group", { key: "news" }, el("h3", {}, "For you to know"), notes.length > 1 && dismissAll);
  return notes.length > 0 && [heading, notes.map(mailCard)];
}

/** @returns {Child} */
function Strays() {
  draftChanges.use();
  const cards = strayDrafts().map(([key, draft]) =>
    el(
      "article.card.unsent",
      { key },
      row(
        strong(draft.about),
        gap(),
        settling("Discard", () => keepDraft(key, null), "quiet"),
      ),
      text(draft.text),
    ),
  );
  return (
    cards.length > 0 && [
      el("div.row.group", {}, el("h3", {}, "Typed, and not sent")),
      el("div.list", { id: "drafts" }, cards),
    ]
  );
}

/** @type {Record<Need["kind"], string>} */
const NOUNS = {
  question: "question",
  unsent: "unsent message",
  stalled: "waiting agent",
  approval: "approval",
  budget: "spent budget",
  mail: "message",
  review: "review",
  failed: "failed job",
};

/** What is there, for when not all of it is on the screen. @param {Need[]} items @returns {Child} */
function summary(items) {
  const kinds = [...new Set(items.map(({ kind }) => kind))];
  const counts = kinds.map((kind) => counted(items.filter((need) => need.kind === kind).length, NOUNS[kind]));
  return items.length > 2 && el("span.faint.summary", {}, counts.join(" · "));
}

/** @returns {Child} */
export function Inbox() {
  const reading = needs.use();
  route.use();
  outbox.use();
  const { items = [], notes = [], settled = [], unreadMail = 0 } = reading.value ?? {};
  const lately = el(
    "details",
    { id: "settled" },
    el("summary", {}, `Settled lately (${settled.length})`),
    el("div.list", {}, settled.map(settledCard)),
  );
  return el(
    "section.pane",
    { id: "inbox", "aria-label": "Inbox" },
    row(el("h2", {}, "Needs you ", el("span.count", { role: "status" }, tally(reading))), gap(), summary(items)),
    el(
      "div.scroll.list",
      { id: "inbox-list", tabIndex: 0, role: "group", "aria-label": "What needs you" },
      unread(reading) ?? (items.length ? null : empty("Nothing is waiting for you.")),
      items.map(card),
      reading.value && h(Strays, {}),
      news(notes),
      unreadMail > 0 && button(`Show more mail (${unreadMail} left)`, showMoreMail),
      settled.length > 0 && lately,
    ),
  );
}
