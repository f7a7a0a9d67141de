// Tasks, with their steps and evidence.

import { act } from "./acts.js";
import { call, randomId, unlessGone } from "./api.js";
import { attachments } from "./attachments.js";
import { button } from "./controls.js";
import { dialog } from "./dialogs.js";
import { actions, counted, el, empty, faint, gap, labelled, row, strong, tag, text, time, unread } from "./dom.js";
import { field } from "./forms.js";
import { beat, gather, useLive, useOnce } from "./live.js";
import { name } from "./names.js";
import { administers, me } from "./state.js";
import { toast } from "./toasts.js";
import { useRef, useState } from "./vendor/hooks.js";
import { h } from "./vendor/preact.js";

/** @import { Child } from "./dom.js" */
/** @import { Session, Task, TaskHistory, TaskStep } from "./protocol.js" */
/** @typedef {TaskHistory & {coordinator?: Session | null, peer?: Session | null}} Shown With its sides, while it is active. */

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

/** @param {Task} task @returns {boolean} */
const isActive = (task) => ["offered", "working", "submitted"].includes(task.status);

/** @param {Session | null | undefined} side @returns {boolean} */
const hasGone = (side) => side?.presence === "offline" && side.state !== "starting" && side.kind === "agent";

/** @param {Task} task */
function askToCancel({ id, version, objective }) {
  const request_id = randomId();
  /** @param {Record<string, string>} fields */
  async function cancel({ note }) {
    await act("step_task", { task_id: id, version, step: "cancel", note: note?.trim() || "Called off.", request_id });
    toast("The task is cancelled, and both sides have been told.");
  }
  const why = field("Why, if you wish", { name: "note", rows: 2 }, "textarea");
  dialog("Cancel this task?", [text(objective), why], ["Cancel the task", cancel], `cancel ${id}`);
}

/** @param {{task: Task}} props @returns {Child} */
function OtherAgents({ task }) {
  const reading = useOnce(() => call("browse_sessions", { busy_first: true, limit: 100 }));
  const sides = [task.peer_id, task.coordinator_id];
  const others = reading.value?.entries.filter(({ session }) => !sides.includes(session.id) && !session.relay);
  const options = others?.map(({ session }) => el("option", { value: session.handle }, session.recap));
  return el("datalist", { id: "other-agents" }, options);
}

/** @param {Task} task */
function askToReassign(task) {
  const request_id = randomId();
  /** @param {Record<string, string>} fields */
  async function reassign({ peer = "", note }) {
    const offer = { to: { session: peer.trim() }, note: note?.trim() || "Please take this over.", request_id };
    await act("reassign_task", { task_id: task.id, version: task.version, ...offer });
    toast(`The task is offered to ${peer}.`);
  }
  const content = [
    text(task.objective),
    field("Agent", { name: "peer", required: true, list: "other-agents" }),
    h(OtherAgents, { task }),
    field("A word to it, if you wish", { name: "note", rows: 2 }, "textarea"),
  ];
  dialog("Reassign this task", content, ["Reassign", reassign], `reassign ${task.id}`);
}

/** @param {Shown} entry @returns {Child} */
function card({ task, history, coordinator, peer }) {
  const gone = [peer, coordinator].find(hasGone);
  const mayReassign = administers() || coordinator?.member_id === me.value.id;
  const controls = actions(
    button("Cancel", () => askToCancel(task)),
    mayReassign && button("Reassign", () => askToReassign(task)),
  );
  const last = history.at(-1);
  const wasSentBack = last && isSendingBack(last, history.length - 1, history);
  const handedIn = history.findLast((step) => step.status === "submitted");
  const lastWord = { blocked: "Blocked because", cancelled: "Cancelled because" }[/** @type {string} */ (task.status)];
  return el(
    "article.card",
    { key: task.id },
    row(
      gone ? tag("stuck", `${gone.handle} has gone`) : tag(task.status),
      wasSentBack && tag("waiting", "sent back"),
      strong(name(task.coordinator_id)),
      faint("to"),
      strong(name(task.peer_id)),
      gap(),
      isActive(task) && faint("due ", time(task.deadline)),
    ),
    text(task.objective),
    labelled("Done when", task.criteria),
    lastWord && labelled(lastWord, last?.note),
    wasSentBack && labelled("Sent back because", last.note),
    labelled("Worker's evidence, unchecked", handedIn?.evidence),
    task.status === "complete" && labelled("Coordinator's word", last?.evidence ?? last?.note),
    el("details", {}, el("summary", {}, counted(history.length, "step")), el("ol.steps", {}, history.map(line))),
    isActive(task) && controls,
  );
}

/** @returns {Child} */
export function Tasks() {
  const [wanted, setWanted] = useState(PAGE);
  /** Each task with its history, as of its version. */
  const read = useRef(/** @type {Map<string, TaskHistory | null>} */ (new Map())).current;
  /** @param {Task} task @returns {Promise<Shown | never[]>} */
  async function whole(task) {
    const { id, version } = task;
    if (read.get(id)?.task.version !== version) read.set(id, await unlessGone(call("read_task", { task_id: id })));
    const sides = isActive(task) ? [task.coordinator_id, task.peer_id] : [];
    const [coordinator, peer] = await Promise.all(
      sides.map((session) => unlessGone(call("read_session", { session }))),
    );
    const found = read.get(id);
    return found ? { ...found, coordinator, peer } : [];
  }
  /** @param {number | null} cursor @param {number} limit @returns {Promise<[Shown[], number | null | undefined]>} */
  async function page(cursor, limit) {
    const { tasks, next_cursor } = await call("list_tasks", { cursor, limit });
    return [(await Promise.all(tasks.map(whole))).flat(), next_cursor];
  }
  const events = /^task\.|^session\.(away|closed|returned)/;
  const reading = useLive(events, (isStopped) => gather(wanted, isStopped, page), [wanted, beat.use()]);
  const { items = [], hasMore = false } = reading.value ?? {};
  return el(
    "section.scroll.view.column",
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
