// Tasks, with their steps and evidence.

import { call } from "./api.js";
import { byId, el, faint, fill, gap, labelled, row, strong, tag, text, time } from "./dom.js";
import { meet, nameOf, unlessGone } from "./state.js";

/** @typedef {import("./api.js").Json} Json */

/** Each task with its history, as of its version. @type {Map<string, Json>} */
let known = new Map();

export async function load() {
  const { tasks, has_more } = await call("list_tasks", { limit: 50 });
  /** @param {Json} task @returns {Promise<Json | null>} */
  const read = async ({ id, version }) => {
    const cached = known.get(id);
    return cached?.task.version === version ? cached ?? null : unlessGone(call("read_task", { task_id: id }));
  };
  const whole = /** @type {Json[]} */ ((await Promise.all(tasks.map(read))).filter(Boolean));
  known = new Map(whole.map((entry) => [entry.task.id, entry]));
  await meet(whole.flatMap(({ task }) => [task.coordinator_id, task.peer_id]));
  /** @type {[string, HTMLElement][]} */
  const items = whole.map((entry) => [entry.task.id, card(entry)]);
  if (has_more) items.push(["more", el("p.empty", {}, "Older tasks are not shown.")]);
  fill(byId("tasks"), items, "No tasks yet. One appears when an agent offers work to another.");
}

/** @param {Json} entry @returns {HTMLElement} */
function card({ task, history }) {
  const active = ["offered", "working", "submitted"].includes(task.status);
  /** @param {Json} step @returns {HTMLElement} */
  const line = ({ status, by, at, note, evidence }) =>
    el("li", {}, row(tag(status), faint(by ? nameOf(by) : "the deadline"), time(at)), text(note), labelled("Evidence", evidence));
  return el(
    "article.card",
    {},
    row(tag(task.status), strong(nameOf(task.coordinator_id)), faint("to"), strong(nameOf(task.peer_id)), gap(), active && faint("due ", time(task.deadline))),
    text(task.objective),
    labelled("Done when", task.criteria),
    labelled("Evidence, unchecked", task.evidence),
    el("details", {}, el("summary", {}, history.length === 1 ? "1 step" : `${history.length} steps`), el("ol.steps", {}, history.map(line))),
  );
}
