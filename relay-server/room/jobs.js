// One job: its card, its own page, and what a person can do about it.

import { call, randomId, unlessGone } from "./api.js";
import { attachments } from "./attachments.js";
import { button, field, settling, toast } from "./controls.js";
import { dialog } from "./dialogs.js";
import { actions, code, counted, el, empty, faint, labelled, link, row, strong, tag, time, unread } from "./dom.js";
import { useLive, useOnce } from "./live.js";
import { markdown } from "./markdown.js";
import { name } from "./names.js";
import { linkTo } from "./route.js";
import { useEffect, useState } from "./vendor/hooks.js";
import { h } from "./vendor/preact.js";

/** @import { Child } from "./dom.js" */
/** @import { Job, JobDecision } from "./protocol.js" */

const PRIORITIES = ["highest", "high", "normal", "low", "lowest"];
/** With a job's id, the name of the box that puts a new job after it. */
const AFTER = "after:";

/** The titles of the jobs that have been seen, which never change. @type {Map<string, string>} */
export const known = new Map();

/** @param {{id: string}} props @returns {Child} */
function JobLink({ id }) {
  const [title, setTitle] = useState(known.get(id));
  useEffect(() => {
    if (title) return;
    const reading = unlessGone(call("read_job", { job_id: id }));
    reading.then(
      (found) => setTitle(found?.job.title ?? "a hidden or removed job"),
      () => setTitle(id),
    );
  }, [id]);
  return el("a", { href: linkTo({ job: id }) }, title ?? "…");
}

/** @param {string[] | undefined} ids @returns {Child} */
const jobLinks = (ids) => (ids?.length ? ids.map((id, at) => [at > 0 && ", ", h(JobLink, { key: id, id })]) : null);

/** @param {Job} job @param {JobDecision} decision @param {string} request_id @param {string} [note] */
function decide({ id, attempt }, decision, request_id, note) {
  return call("decide_job", { job_id: id, decision, attempt, request_id, note: note?.trim() || null });
}

/** @param {Job} job @returns {Child} */
function decisions(job) {
  const { status, title } = job;
  /** @param {JobDecision} decision @param {string} done */
  const now = (decision, done) => () => decide(job, decision, randomId()).then(() => toast(`${done} “${title}”.`));
  /** @param {JobDecision} decision @param {string} verb @param {string} label @param {boolean} required */
  const explain = (decision, verb, label, required) => () => {
    const request = randomId();
    const note = field(label, { name: "note", rows: 3, required }, "textarea");
    dialog(`${verb}: ${title}`, [note], [verb, (fields) => decide(job, decision, request, fields.note)]);
  };
  if (status === "done" || status === "cancelled") return null;
  return actions(
    status !== "failed" && button("Cancel", explain("cancel", "Cancel the job", "Why, if you wish", false)),
    status === "submitted" && button("Send back", explain("revise", "Send back", "What should change", true)),
    status === "submitted" && settling("Accept", now("accept", "Accepted"), "primary"),
    status === "failed" && settling("Retry", now("retry", "Retrying")),
  );
}

/** Other work has other buttons, so a click cannot accept what it did not begin on. @param {Job} job @returns {Child} */
const freshDecisions = (job) => el("div", { key: `${job.status} ${job.attempt} ${job.evidence}` }, decisions(job));

/** @type {Partial<Record<Job["status"], string>>} */
const TAKER = { taken: "Held by", submitted: "Handed in by", done: "Done by" };

/** @param {Job} job @returns {Child} */
const tags = (job) => [
  ["failed", "cancelled"].includes(job.status) && tag(job.status),
  job.stuck && tag("stuck"),
  job.priority !== 2 && tag("", `${PRIORITIES[job.priority]} priority`),
  job.queue !== "default" && tag("", job.queue),
  job.failures ? tag("", counted(job.failures, "failed attempt")) : null,
];

/** @param {Job} job @returns {Child} */
const standing = (job) => [
  labelled("Waits for", jobLinks(job.waiting_for)),
  job.taker && labelled(TAKER[job.status] ?? "Last with", strong(name(job.taker))),
  labelled("Note", job.note),
  labelled("Evidence, unchecked", job.evidence),
  attachments(job.attachments),
];

/** @param {{job: Job}} props @returns {Child} */
export function JobCard({ job }) {
  const title = el("a.title", { href: linkTo({ job: job.id }) }, job.title);
  return el("article.card", { "aria-label": job.title }, row(title, tags(job)), standing(job), freshDecisions(job));
}

/** @param {{id: string}} props @returns {Child} */
export function JobPage({ id }) {
  const reading = useLive(/^job\./, () => call("read_job", { job_id: id }), []);
  const job = reading.value?.job;
  return [
    link("← Backlog", linkTo({ job: "" })),
    unread(reading),
    job &&
      el(
        "article.card",
        {},
        el("h2.title", {}, job.title),
        row(
          !["failed", "cancelled"].includes(job.status) && tag(job.status),
          tags(job),
          faint("added by ", job.author ? name(job.author) : "the host"),
        ),
        markdown(job.description),
        labelled("Done when", job.criteria),
        labelled("Comes after", jobLinks(job.after)),
        labelled(
          "Claims",
          job.resources?.map((resource) => [code(resource), " "]),
        ),
        labelled("Lease ends", time(job.lease_ends_at)),
        standing(job),
        freshDecisions(job),
      ),
  ];
}

/** The open jobs, each with a box to tick. @returns {Child} */
function EarlierJobs() {
  const reading = useOnce(() => call("list_jobs", { limit: 100 }));
  const open = reading.value?.jobs.filter((job) => !["done", "failed", "cancelled"].includes(job.status)) ?? [];
  const boxes = open.map(({ id, title }) =>
    el("label.switch", {}, el("input", { type: "checkbox", name: AFTER + id }), title),
  );
  const choices = unread(reading) ?? (boxes.length ? boxes : empty("No job is open."));
  return el("details", {}, el("summary", {}, "Comes after other jobs"), choices);
}

export function addJob() {
  const request_id = randomId();
  const priorities = PRIORITIES.map((word, value) => el("option", { value, selected: value === 2 }, word));
  const content = [
    field("Title", { name: "title", required: true, maxLength: 200 }),
    field("Description", { name: "description", rows: 3 }, "textarea"),
    field("Done when", { name: "criteria" }),
    field("What its taker claims, one a line, such as src/auth/**", { name: "resources", rows: 1 }, "textarea"),
    el(
      "div.pair",
      {},
      field("Priority", { name: "priority", children: priorities }, "select"),
      field("Queue", { name: "queue", placeholder: "default" }),
    ),
    h(EarlierJobs, {}),
    el(
      "label.switch",
      {},
      el("input", { type: "checkbox", name: "review" }),
      "Review the work before it counts as done",
    ),
  ];
  /** @param {Record<string, string>} fields */
  const add = (fields) =>
    call("add_job", {
      title: fields.title ?? "",
      description: fields.description?.trim() || null,
      criteria: fields.criteria?.trim() || null,
      queue: fields.queue?.trim() || null,
      priority: Number(fields.priority),
      resources: fields.resources
        ?.split("\n")
        .map((line) => line.trim())
        .filter(Boolean),
      after: Object.keys(fields)
        .filter((key) => key.startsWith(AFTER))
        .map((key) => key.slice(AFTER.length)),
      review: Boolean(fields.review),
      request_id,
    });
  dialog("Add a job", content, ["Add", add]);
}
