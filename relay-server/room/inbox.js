// What waits for this person: approvals, agents' questions, and their own mail, the most pressing first.

import { call } from "./api.js";
import { approvalCard, questionCard, settledCard } from "./asks.js";
import { Form, button, settling, submit } from "./controls.js";
import { content, labels } from "./conversation.js";
import { counted, el, empty, gap, row, strong, time, unread } from "./dom.js";
import { gather, useLive } from "./live.js";
import { learn, name } from "./names.js";
import { announce } from "./notify.js";
import { outbox, send, unsentCard } from "./outbox.js";
import { Shared, workspace } from "./state.js";
import { useEffect, useState } from "./vendor/hooks.js";
import { h } from "./vendor/preact.js";

/** @import { Child } from "./dom.js" */
/** @import { MessageEntry } from "./protocol.js" */

const PAGE = 20;

export const waiting = new Shared(0);

/** @param {MessageEntry} entry @returns {boolean} */
const needsReply = ({ message }) => ["question", "request"].includes(message.kind);

/** @param {MessageEntry} entry @returns {Child} */
function mailCard(entry) {
  const { message } = entry;
  const dismiss = settling("Dismiss", () => call("acknowledge", { event_ids: [message.id] }));
  const unsent = outbox.value.find((it) => it.command === "answer" && it.args.question_id === message.id);
  /** @param {Record<string, string>} fields */
  function action({ answer = "" }) {
    if (!answer.trim()) throw new Error("Write your answer first.");
    send({ command: "answer", args: { question_id: message.id, answer } });
  }
  const box = el("textarea", { name: "answer", rows: 2, "aria-label": "Your answer" });
  const form = h(Form, { action, footer: (isBusy) => row(gap(), dismiss, submit("Reply", isBusy)) }, box);
  return el(
    "article.card",
    { key: message.id },
    row(strong(name(message.from_session_id)), labels(message), gap(), time(message.sent_at)),
    content(entry),
    unsent ? unsentCard(unsent) : needsReply(entry) ? form : row(gap(), dismiss),
  );
}

/** @param {number} wanted @param {() => boolean} isStopped */
async function loadMail(wanted, isStopped) {
  let pending = 0;
  /** @param {number | null} cursor @param {number} limit @returns {Promise<[MessageEntry[], number | null | undefined]>} */
  async function page(cursor, limit) {
    const found = await call("browse_inbox", { cursor, limit });
    learn(Object.entries(found.names));
    pending = found.pending ?? 0;
    return [found.entries, found.next_cursor];
  }
  return { ...(await gather(wanted, isStopped, page)), pending };
}

async function loadAsks() {
  const [{ approvals }, { questions }] = await Promise.all([
    call("list_approvals", {}),
    call("list_user_questions", {}),
  ]);
  return { approvals, questions };
}

/** @returns {Child} */
export function Inbox() {
  const [wanted, setWanted] = useState(PAGE);
  const asks = useLive(/^(approval|user_question|member)\./, loadAsks, []);
  const mail = useLive(
    /^(message|receipt)\./,
    (/** @type {() => boolean} */ isStopped) => loadMail(wanted, isStopped),
    [wanted],
  );
  outbox.use();
  const all = [...(asks.value?.approvals ?? []), ...(asks.value?.questions ?? [])];
  const pending = all.filter((ask) => ask.state === "pending");
  const settled = all
    .filter((ask) => ask.state !== "pending")
    .sort((a, b) => Date.parse(b.asked_at) - Date.parse(a.asked_at));
  const { items = [], hasMore = false, pending: pendingMail = 0 } = mail.value ?? {};
  const count = pending.length + pendingMail;

  useEffect(() => {
    waiting.set(count);
    document.title = `${count ? `(${count}) ` : ""}${workspace} · Relay`;
    if (!asks.value || !mail.value) return;
    /** @type {[string, string][]} */
    const keys = pending.map((ask) =>
      "summary" in ask
        ? [ask.id, "An agent needs your approval."]
        : [ask.question_id, "An agent has a question for you."],
    );
    announce(
      keys.concat(items.filter(needsReply).map(({ message }) => [message.id, `${message.from} waits for your reply.`])),
    );
  }, [asks.value, mail.value]);

  const notes = items.filter(({ message }) => ["note", "notice"].includes(message.kind)).slice(0, 100);
  const dismissNotes = () => call("acknowledge", { event_ids: notes.map(({ message }) => message.id) });
  const firstNote = notes[0] ? items.indexOf(notes[0]) : items.length;
  const cards = [
    ...pending.map((ask) => ("summary" in ask ? approvalCard(ask) : questionCard(ask))),
    ...items.slice(0, firstNote).map(mailCard),
    notes.length > 1 &&
      el(
        "div.row",
        { key: `notes ${notes.at(-1)?.message.id}` },
        gap(),
        settling(`Dismiss these ${counted(notes.length, "note")}`, dismissNotes, "quiet"),
      ),
    ...items.slice(firstNote).map(mailCard),
  ];
  return el(
    "section",
    { id: "inbox", "aria-label": "Inbox" },
    el("h2", {}, "Inbox ", el("span.count", { role: "status" }, count || "")),
    el(
      "div.scroll.list",
      { id: "inbox-list" },
      unread(asks) ?? unread(mail) ?? (count ? null : empty("Nothing is waiting for you.")),
      cards,
      hasMore && button(`Show more (${pendingMail - items.length} left)`, () => setWanted(wanted + 2 * PAGE)),
      settled.length > 0 &&
        el(
          "details",
          { id: "settled" },
          el("summary", {}, `Settled lately (${settled.length})`),
          el("div.list", {}, settled.map(settledCard)),
        ),
    ),
  );
}
