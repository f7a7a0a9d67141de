// Adding a job, and editing one.

import { REDACTED, act } from "./acts.js";
import { call, randomId } from "./api.js";
import { SearchBox } from "./controls.js";
import { dialog } from "./dialogs.js";
import { el, faint, unread } from "./dom.js";
import { draftOf } from "./drafts.js";
import { field, tick } from "./forms.js";
import { PRIORITIES, Title, browseJobs, jobLinks } from "./jobs.js";
import { useLive } from "./live.js";
import { backlog } from "./needs.js";
import { route } from "./route.js";
import { toast, warn } from "./toasts.js";
import { useLayoutEffect, useRef, useState } from "./vendor/hooks.js";
import { h } from "./vendor/preact.js";

/** @import { Child } from "./dom.js" */
/** @import { Fields } from "./forms.js" */
/** @import { Job, JobReply } from "./protocol.js" */

const OFFERED = 8;
const NO_EVENT = /^$/;

/** @param {string | undefined} text @param {string} separator @returns {string[]} */
const listOf = (text = "", separator) =>
  text
    .split(separator)
    .map((item) => item.trim())
    .filter(Boolean);

/**
 * Chooses among all the unfinished jobs, by searching them.
 * @param {{first: string[], except?: string}} props @returns {Child}
 */
function EarlierJobs({ first, except }) {
  const [chosen, setChosen] = useState(first);
  const [query, search] = useState("");
  const value = useRef(/** @type {HTMLInputElement | null} */ (null));
  const reading = useLive(NO_EVENT, () => browseJobs({ query, limit: OFFERED }), [query]);
  // As for any other field, so that the form's draft has it.
  useLayoutEffect(
    () => void (chosen !== first && value.current?.dispatchEvent(new Event("input", { bubbles: true }))),
    [chosen],
  );
  const { entries = [], total } = reading.value ?? {};
  const found = entries.map(({ job }) => job.id).filter((id) => id !== except);
  const boxes = [...chosen.filter((id) => !found.includes(id)), ...found].map((id) => {
    const checked = chosen.includes(id);
    const onChange = () => setChosen(checked ? chosen.filter((other) => other !== id) : [...chosen, id]);
    return el("div", { key: id }, tick(h(Title, { id }), { checked, onChange }));
  });
  const more = (total ?? 0) - entries.length;
  // Enter in the search box would submit the form.
  const onKeyDown = (/** @type {KeyboardEvent} */ event) =>
    event.key === "Enter" && !event.ctrlKey && event.preventDefault();
  return el(
    "details",
    {},
    el("summary", {}, "Comes after other jobs", chosen.length > 0 && ` (${chosen.length})`),
    el("input", { ref: value, type: "hidden", name: "after", value: chosen.join(" ") }),
    el(
      "div",
      { onKeyDown },
      h(SearchBox, { id: "earlier-search", label: "Find an unfinished job", value: query, search }),
    ),
    boxes,
    unread(reading) ??
      (more > 0 ? faint(`Search to find the other ${more}.`) : !boxes.length && faint("None was found.")),
  );
}

/** @param {Partial<Job>} job @returns {Fields} */
const fieldsOf = (job) => ({
  title: job.title ?? "",
  description: job.description ?? "",
  criteria: job.criteria ?? "",
  resources: job.resources?.join("\n") ?? "",
  priority: String(job.priority ?? 2),
  queue: job.queue ?? "",
  labels: job.labels?.join(", ") ?? "",
  after: job.after?.join(" ") ?? "",
  review: job.review ? "on" : "",
});

/** @param {Fields} fields */
const termsOf = (fields) => ({
  title: fields.title ?? "",
  description: fields.description?.trim() ?? "",
  criteria: fields.criteria?.trim() ?? "",
  resources: listOf(fields.resources, "\n"),
  priority: Number(fields.priority),
  queue: fields.queue?.trim() || "default",
  labels: listOf(fields.labels, ","),
  after: listOf(fields.after, " "),
  review: Boolean(fields.review),
});

/** @param {Partial<Job>} job @param {string} key Of its draft. @returns {Child[]} */
function controls(job, key) {
  const first = fieldsOf(job);
  const named = (/** @type {string} */ name) => ({ name, defaultValue: first[name] });
  const priorities = PRIORITIES.map((word, value) =>
    el("option", { value, selected: String(value) === first.priority }, word),
  );
  const queues = backlog.value.value?.queues.map((queue) => el("option", { value: queue.name }));
  return [
    field("Title", { ...named("title"), required: true }),
    field("Description", { ...named("description"), rows: 3 }, "textarea"),
    field("Done when", { ...named("criteria"), rows: 1 }, "textarea"),
    field(
      "What its taker claims, one a line",
      { ...named("resources"), rows: 1, placeholder: "src/auth/**" },
      "textarea",
    ),
    el(
      "div.fields",
      {},
      field("Priority", { name: "priority", children: priorities }, "select"),
      field("Queue", { ...named("queue"), placeholder: "default", list: "queue-names" }),
      field("Labels", { ...named("labels"), placeholder: "api, docs" }),
    ),
    el("datalist", { id: "queue-names" }, queues),
    h(EarlierJobs, { first: listOf(draftOf(key).after ?? first.after, " "), except: job.id }),
    tick("Review the work before it counts as done", { name: "review", defaultChecked: Boolean(first.review) }),
  ];
}

/** @param {string} done @param {JobReply} reply */
function confirm(done, { job, redacted }) {
  if (redacted) warn(`${done} “${job.title}”.${REDACTED}`);
  else toast(`${done} `, jobLinks([job.id], [job]), `, which is ${job.status}.`);
}

export function addJob() {
  const request_id = randomId();
  /** @param {Fields} fields */
  const add = async (fields) => confirm("Added", await act("add_job", { ...termsOf(fields), request_id }));
  dialog("Add a job", controls({ queue: route.value.queue }, "add job"), ["Add", add], "add job");
}

/** @param {string} job_id */
export async function editJob(job_id) {
  const { job } = await call("read_job", { job_id });
  const request_id = randomId();
  const before = new Map(Object.entries(termsOf(fieldsOf(job))));
  /** Only what changed is sent, so a job that it comes after and that is hidden here stays. @param {Fields} fields */
  async function save(fields) {
    const changes = Object.entries(termsOf(fields)).filter(
      ([name, value]) => String(value) !== String(before.get(name)),
    );
    confirm(
      "Saved",
      await act("edit_job", { job_id, ...Object.fromEntries(changes), edits: job.edits ?? 0, request_id }),
    );
  }
  const key = `edit ${job.id}`;
  dialog(`Edit: ${job.title}`, controls(job, key), ["Save", save], key);
}
