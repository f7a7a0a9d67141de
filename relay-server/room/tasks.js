// Tasks, with their steps and evidence.

import { call, unlessGone } from "./api.js";
import { attachments } from "./attachments.js";
import { button } from "./controls.js";
import { counted, el, empty, faint, gap, labelled, row, strong, tag, text, time, unread } from "./dom.js";
import { gather, useLive } from "./live.js";
import { name } from "./names.js";
import { useRef, useState } from "./vendor/hooks.js";

/** @import { Child } from "./dom.js" */
/** @import { Task, TaskHistory, TaskStep } from "./protocol.js" */

const PAGE = 20;

/** @param {TaskStep} step @param {number} at @param {TaskStep[]} history @returns {boolean} */
const isSendingBack = (step, at, history) => step.status === "working" && history[at - 1]?.status === "submitted";

/** @param {TaskStep} step @param {number} at @param {TaskStep[]} history @returns {Child} */
function line(step, at, history) {
  const status = isSendingBack(step, at, history) ? tag("waiting", "sent back") : tag(step.status);
  const by = faint(step.by ? name(step.by) : "the deadline");
  return el(
    "li",
    {},
    row(status, by, time(step.at)),
    text(step.note),
    labelled("Evidence", step.evidence),
    attachments(step.attachments),
  );
}

/** @param {TaskHistory} entry @returns {Child} */
function card({ task, history }) {
  const last = history.at(-1);
  const wasSentBack = last && isSendingBack(last, history.length - 1, history);
  const handedIn = history.findLast((step) => step.status === "submitted");
  const isActive = ["offered", "working", "submitted"].includes(task.status);
  const lastWord = { blocked: "Blocked because", cancelled: "Cancelled because" }[/** @type {string} */ (task.status)];
  return el(
    "article.card",
    { key: task.id },
    row(
      tag(task.status),
      wasSentBack && tag("waiting", "sent back"),
      strong(name(task.coordinator_id)),
      faint("to"),
      strong(name(task.peer_id)),
      gap(),
      isActive && faint("due ", time(task.deadline)),
    ),
    text(task.objective),
    labelled("Done when", task.criteria),
    lastWord && labelled(lastWord, last?.note),
    wasSentBack && labelled("Sent back because", last.note),
    labelled("Worker's evidence, unchecked", handedIn?.evidence),
    task.status === "complete" && labelled("Coordinator's word", last?.evidence ?? last?.note),
    el("details", {}, el("summary", {}, counted(history.length, "step")), el("ol.steps", {}, history.map(line))),
  );
}

/** @returns {Child} */
export function Tasks() {
  const [wanted, setWanted] = useState(PAGE);
  /** Each task with its history, as of its version. */
  const read = useRef(/** @type {Map<string, TaskHistory | null>} */ (new Map())).current;
  /** @param {Task} task */
  async function whole({ id, version }) {
    if (read.get(id)?.task.version !== version) read.set(id, await unlessGone(call("read_task", { task_id: id })));
    return read.get(id) ?? [];
  }
  /** @param {number | null} cursor @param {number} limit @returns {Promise<[TaskHistory[], number | null | undefined]>} */
  async function page(cursor, limit) {
    const { tasks, next_cursor } = await call("list_tasks", { cursor, limit });
    return [(await Promise.all(tasks.map(whole))).flat(), next_cursor];
  }
  const reading = useLive(/^task\./, (/** @type {() => boolean} */ isStopped) => gather(wanted, isStopped, page), [
    wanted,
  ]);
  const { items = [], hasMore = false } = reading.value ?? {};
  return el(
    "section.scroll.view",
    { id: "tasks", "aria-label": "Tasks", tabIndex: 0 },
    el("h2", {}, "Tasks"),
    el(
      "div.list",
      {},
      unread(reading) ??
        (items.length ? items.map(card) : empty("No tasks yet. One appears when an agent offers work to another.")),
    ),
    hasMore && button("Show more tasks", () => setWanted(wanted + PAGE)),
  );
}
