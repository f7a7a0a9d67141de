// What this person has sent and the server has not yet confirmed.
//
// Each is kept in the browser with its request id, and sent again until there is an answer, also after a
// reload. So a lost reply stores nothing twice, and the same words sent again are a second message.

import { REDACTED } from "./acts.js";
import { backOff, call, mayPass, randomId } from "./api.js";
import { button, settling } from "./controls.js";
import { dialog } from "./dialogs.js";
import { el, faint, gap, row, tag, text } from "./dom.js";
import { field } from "./forms.js";
import { isConnected, outdateAll } from "./live.js";
import { namesOf } from "./names.js";
import { Shared, leaveIfRefused, me } from "./state.js";
import { keep, recall, recallJson } from "./storage.js";

import { toast, warn } from "./toasts.js";
import { wordsOf } from "./wording.js";

/** @import { Answer, Post, Sent } from "./protocol.js" */
/** @typedef {({command: "post", args: Post} | {command: "answer", args: Answer}) & {to: string}} Send With its readers' names. */
/** @typedef {Send & {id: string, problem?: string}} Unsent */

export const outbox = new Shared(/** @type {Unsent[]} */ ([]));
/** The questions that have been answered from here, which the inbox may list for a moment more. @type {Set<string>} */
export const answered = new Set();
let isSending = false;

const shelf = () => `outbox ${me.value.id}`;
/** Another tab may have changed it. @returns {Unsent[]} */
const stored = () => recallJson(shelf(), /** @type {Unsent[]} */ ([]));

/** @param {Unsent[]} all */
function store(all) {
  keep(shelf(), all.length ? JSON.stringify(all) : null);
  outbox.set(all);
}

/** @param {string} id */
const discard = (id) => store(stored().filter((unsent) => unsent.id !== id));

/** @param {Unsent} unsent @param {Sent} sent */
function confirm({ to }, { receipts, redacted }) {
  const absent = receipts.filter(({ reach }) => reach === "ended" || reach === "offline").map((it) => it.session_id);
  const waits = absent.length > 0 && to !== "the room" && ` It waits for ${namesOf(absent)} to come back.`;
  if (redacted) warn(`Sent to ${to}.${REDACTED}`);
  else toast(`Sent to ${to}.`, waits);
  if (!isConnected.value) outdateAll();
}

/** Sends them one at a time, so that they arrive in the order in which they were written. */
export async function sendAll() {
  outbox.set(stored());
  if (isSending) return;
  isSending = true;
  let failures = 0;
  for (let next; (next = stored().find((unsent) => !unsent.problem));) {
    const { id, command, args } = next;
    try {
      confirm(next, await call(command, { ...args, request_id: id }));
      if (next.command === "answer") answered.add(next.args.question_id);
      discard(id);
      failures = 0;
    } catch (error) {
      if (leaveIfRefused(error)) return;
      if (mayPass(error) || recall("joining")) {
        await backOff(failures++);
        continue;
      }
      const problem = wordsOf(error);
      store(stored().map((unsent) => (unsent.id === id ? { ...unsent, problem } : unsent)));
      warn(`Not sent to ${next.to}. ${problem}`);
    }
  }
  outbox.set(stored());
  isSending = false;
}

/** @param {Send} message */
export function send(message) {
  store([...stored(), { ...message, id: randomId() }]);
  sendAll();
}

/** @param {Unsent} unsent @returns {string} */
export const wordsIn = (unsent) => (unsent.command === "post" ? unsent.args.text : unsent.args.answer);

/** A refused call stored nothing, so it can go again as a new one. @param {Unsent} unsent @param {string} words */
function sendAgain(unsent, words) {
  const { id, to } = unsent;
  discard(id);
  if (unsent.command === "post") send({ to, command: "post", args: { ...unsent.args, text: words } });
  else send({ to, command: "answer", args: { ...unsent.args, answer: words } });
}

/** @param {Unsent} unsent */
function edit(unsent) {
  const box = field("Message", { name: "words", rows: 10, required: true, defaultValue: wordsIn(unsent) }, "textarea");
  const content = [el("p.problem", {}, unsent.problem), box];
  dialog(`To ${unsent.to}`, content, ["Send", ({ words = "" }) => sendAgain(unsent, words)], `unsent ${unsent.id}`);
}

/** @param {Unsent} unsent @returns {import("./dom.js").Child} */
export function unsentCard(unsent) {
  const { id, to, problem } = unsent;
  const controls = [
    settling("Discard", () => discard(id), "quiet"),
    button("Edit", () => edit(unsent)),
    settling("Try again", () => sendAgain(unsent, wordsIn(unsent)), "quiet"),
  ];
  return el(
    "article.card.unsent",
    { key: id },
    row(problem ? tag("failed", "not sent") : tag("waiting", "sending…"), faint("to ", to)),
    el("div.clamped", {}, text(wordsIn(unsent))),
    problem && [el("p.problem", {}, problem), row(gap(), controls)],
  );
}

/** @returns {import("./dom.js").Child} */
export const Outbox = () => el("div.list", {}, outbox.use().map(unsentCard));
