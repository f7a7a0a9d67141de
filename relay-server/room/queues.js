// The queues, with their pauses and limits, and what each worker has spent.

import { act } from "./acts.js";
import { call } from "./api.js";
import { button, settling } from "./controls.js";
import { dialog } from "./dialogs.js";
import { actions, el, empty, faint, gap, labelled, row, strong, tag, time, unread } from "./dom.js";
import { field } from "./forms.js";
import { money, spent, tokens } from "./jobs.js";
import { useLive } from "./live.js";
import { isOverBudget } from "./needs.js";
import { fraction, meter } from "./progress.js";
import { BOARD, linkTo } from "./route.js";
import { administers } from "./state.js";
import { toast } from "./toasts.js";

/** @import { Child } from "./dom.js" */
/** @import { Queue, WorkerStanding } from "./protocol.js" */

const WORKERS = 50;

/** What a queue has used, against its budgets. @param {Queue} queue @returns {string} */
export function spending({ usage: { cost = 0, tokens_in = 0, tokens_out = 0 } = {}, budget, token_budget }) {
  const count = tokens_in + tokens_out;
  const ofMoney = budget ? `${money(cost)} of its budget of ${money(budget)}` : cost > 0 && `${money(cost)} in cost`;
  const ofTokens = token_budget ? `${tokens(count)} of ${tokens(token_budget)}` : count > 0 && tokens(count);
  return [ofMoney, ofTokens].filter(Boolean).join(", and ");
}

/** Why nothing is taken from a queue. @param {Queue} queue @returns {string} */
export const stoppage = (queue) => (queue.paused ? "paused" : isOverBudget(queue) ? "over budget" : "");

/** @param {Queue} queue */
export function limitQueue(queue) {
  const names = /** @type {const} */ (["max_taken", "budget", "token_budget"]);
  /** @param {string} label @param {typeof names[number]} name @param {number | string} step */
  const limit = (label, name, step) =>
    field(label, { name, type: "number", min: 0, step, defaultValue: queue[name] ?? "", placeholder: "No limit" });
  /** Only what changed is sent. @param {Record<string, string>} fields */
  async function save(fields) {
    const changed = names.filter((name) => Number(fields[name]) !== (queue[name] ?? 0));
    await act("configure_queue", {
      queue: queue.name,
      ...Object.fromEntries(changed.map((name) => [name, Number(fields[name])])),
    });
    toast(`Saved the limits of ${queue.name}.`);
  }
  const content = [
    limit("Most jobs in progress at once", "max_taken", 1),
    limit("Budget, in cost", "budget", "any"),
    limit("Budget, in tokens", "token_budget", 1),
    faint("At a budget, no more jobs are taken. Work in hand goes on."),
  ];
  dialog(`Limits of ${queue.name}`, content, ["Save", save], `limits ${queue.name}`);
}

/** @param {Queue} queue @returns {Child} */
export function pauseButton({ name, paused }) {
  async function toggle() {
    await act("configure_queue", { queue: name, paused: !paused });
    toast(paused ? `Resumed ${name}.` : `Paused ${name}. Work in hand goes on.`);
  }
  return administers() && settling(paused ? "Resume" : "Pause", toggle);
}

/** @param {Queue} queue @returns {Child} */
function queueCard(queue) {
  const { name, counts, max_taken } = queue;
  return el(
    "article.card",
    { key: name, "aria-label": name },
    row(
      el("a.title", { href: linkTo({ ...BOARD, queue: name }) }, name),
      stoppage(queue) && tag("held", stoppage(queue)),
      gap(),
      faint(fraction(counts)),
    ),
    meter(counts),
    labelled("In progress", `${counts.taken}${max_taken ? `, of at most ${max_taken}` : ""}`),
    labelled("Used", spending(queue)),
    administers() &&
      actions(
        button("Change limits", () => limitQueue(queue)),
        pauseButton(queue),
      ),
  );
}

/** @param {WorkerStanding} worker @returns {Child} */
const workerLine = ({ session_id, handle, usage, rests_until }) =>
  el(
    "li.row",
    { key: session_id },
    strong(handle),
    rests_until && tag("held", ["rested; back ", time(rests_until)]),
    gap(),
    faint(spent(usage)),
  );

/** @returns {Child} */
export function Queues() {
  const reading = useLive(/^(job\.changed|queue\.)/, () => call("read_backlog", {}), []);
  const { queues = [], workers = [] } = reading.value ?? {};
  const costliest = workers.toSorted(
    (a, b) => Number(!a.rests_until) - Number(!b.rests_until) || (b.usage.cost ?? 0) - (a.usage.cost ?? 0),
  );
  return el(
    "div.scroll.view.column",
    { id: "queues", tabIndex: 0, role: "group", "aria-label": "Queues" },
    unread(reading) ?? (queues.length ? queues.map(queueCard) : empty("A queue appears with its first job.")),
    workers.length > 0 && [
      el(
        "h3",
        {},
        workers.length > WORKERS ? `The ${WORKERS} workers that have spent most` : "What each worker has spent",
      ),
      el("ol.lines", {}, costliest.slice(0, WORKERS).map(workerLine)),
    ],
  );
}
