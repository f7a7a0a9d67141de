// What this person has sent and the server has not yet confirmed.
//
// Each is kept in the browser with its request id, and sent again until there is an answer, also after a
// reload. So a lost reply stores nothing twice, and the same words sent again are a second message.

import { backOff, call, mayPass, randomId, wordsOf } from "./api.js";
import { button } from "./controls.js";
import { el, gap, row, tag, text } from "./dom.js";
import { Shared, leaveIfRefused, me } from "./state.js";
import { keep, recallJson } from "./storage.js";

/** @import { Answer, Post } from "./protocol.js" */
/** @typedef {{command: "post", args: Post} | {command: "answer", args: Answer}} Send */
/** @typedef {Send & {id: string, problem?: string}} Unsent */

export const outbox = new Shared(/** @type {Unsent[]} */ ([]));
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

/** Sends them one at a time, so that they arrive in the order in which they were written. */
export async function sendAll() {
  outbox.set(stored());
  if (isSending) return;
  isSending = true;
  let failures = 0;
  for (let next; (next = stored().find((unsent) => !unsent.problem));) {
    const { id, command, args } = next;
    try {
      await call(command, { ...args, request_id: id });
      discard(id);
      failures = 0;
    } catch (error) {
      if (leaveIfRefused(error)) return;
      if (mayPass(error)) await backOff(failures++);
      else store(stored().map((unsent) => (unsent.id === id ? { ...unsent, problem: wordsOf(error) } : unsent)));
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

/** @param {Unsent} unsent @returns {import("./dom.js").Child} */
export function unsentCard(unsent) {
  const { id, problem } = unsent;
  function again() {
    store(stored().map((other) => (other.id === id ? { ...other, problem: undefined } : other)));
    sendAll();
  }
  return el(
    "article.card.unsent",
    { key: id },
    row(problem ? tag("failed", "not sent") : tag("waiting", "sending…")),
    text(unsent.command === "post" ? unsent.args.text : unsent.args.answer),
    problem && el("p.problem", { role: "alert" }, problem),
    problem &&
      row(
        gap(),
        button("Discard", () => discard(id)),
        button("Try again", again),
      ),
  );
}

/** @returns {import("./dom.js").Child} */
export const Outbox = () => el("div.list", {}, outbox.use().map(unsentCard));
