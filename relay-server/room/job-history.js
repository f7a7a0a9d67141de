// What has happened to a job: each attempt, with what was said in it.

import { attachments } from "./attachments.js";
import { el, faint, gap, labelled, lasting, row, strong, tag, time } from "./dom.js";
import { ENDINGS, Elapsed, spent, workerOf } from "./jobs.js";
import { markdown } from "./markdown.js";
import { name } from "./names.js";
import { h } from "./vendor/preact.js";

/** @import { Child } from "./dom.js" */
/** @import { Attempt, Job, JobNote } from "./protocol.js" */

/** What the writer of each kind of note did. @type {Record<string, string>} */
const DEEDS = {
  progress: "reported",
  submit: "handed it in",
  fail: "gave up",
  release: "gave it back",
  block: "asked",
  split: "split it",
  snooze: "put it off",
  land: "landed it",
  accept: "accepted it",
  revise: "sent it back",
  cancel: "cancelled it",
  retry: "retried it",
  reopen: "reopened it",
  answer: "answered",
  edit: "edited it",
};

/** Whether a note came with work that is no longer the job's. @param {Job} job @param {JobNote} note @returns {boolean} */
function isOutdated(job, note) {
  const current = (job.submission ?? 0) + Number(!isHandedIn(job));
  return isWork(note) && note.round < current;
}

/** Whether a note is a worker's handing in, or has some of its work attached. @param {JobNote} note @returns {boolean} */
export const isWork = (note) => note.kind === "submit" || (note.kind === "progress" && Boolean(note.attachments));

/** @param {Job} job @returns {boolean} */
export const isHandedIn = (job) => job.status === "submitted" || job.status === "done" || Boolean(job.accepted);

/** @param {Job} job @param {JobNote} note @param {JobNote[]} all @returns {Child} */
function noteLine(job, note, all) {
  const writer = note.by ? name(note.by) : note.kind === "answer" ? "A person" : "Someone";
  const wasSentBack = all.some((other) => other.kind === "revise" && other.round === note.round);
  const isOld = isOutdated(job, note);
  return el(
    `li.${isOld ? "outdated" : ""}`,
    { key: `${note.at} ${note.kind} ${all.indexOf(note)}` },
    row(
      strong(writer),
      faint(DEEDS[note.kind] ?? note.kind),
      note.kind === "submit" && tag("", `submission ${note.round}`),
      isOld && tag("refused", wasSentBack ? "sent back" : "replaced"),
      gap(),
      time(note.at),
    ),
    markdown(note.text),
    labelled(note.kind === "revise" ? "Its evidence had been:" : "Evidence:", note.evidence),
    attachments(note.attachments),
  );
}

/** @param {Job} job @param {Attempt} attempt @returns {Child} */
function attemptHeading(job, attempt) {
  const hasLanded = job.status === "done" && job.accepted && attempt.number === job.attempt;
  const { number, started_at, ended_at, end, counts, usage } = attempt;
  const took = ended_at
    ? lasting((Date.parse(ended_at) - Date.parse(started_at)) / 1_000)
    : h(Elapsed, { since: started_at });
  return row(
    faint(`Attempt ${number}`),
    el("span", {}, workerOf(attempt), " ", hasLanded ? "landed it" : end ? ENDINGS[end] : "is at work"),
    counts && tag("failed", "counts as a failure"),
    gap(),
    faint(took, spent(usage) && ` · ${spent(usage)}`, " · began ", time(started_at)),
  );
}

/** The latest first. @param {Job} job @param {JobNote[]} notes @returns {Child} */
export function history(job, notes) {
  const { attempts = [] } = job;
  /** @param {(note: JobNote) => boolean} belongs */
  const lines = (belongs) =>
    el(
      "ol.steps",
      {},
      notes
        .filter(belongs)
        .map((note) => noteLine(job, note, notes))
        .reverse(),
    );
  const blocks = attempts.map((attempt) =>
    el(
      "div.attempt",
      { key: attempt.number },
      attemptHeading(job, attempt),
      lines((note) => note.attempt === attempt.number),
    ),
  );
  const added = row(
    el("span", {}, strong(job.author ? name(job.author) : "The host"), " added it"),
    gap(),
    time(job.added_at),
  );
  const before = lines((note) => note.attempt < (attempts[0]?.number ?? Infinity));
  return el("div.list", { id: "history" }, blocks.reverse(), el("div.attempt", {}, before, added));
}
