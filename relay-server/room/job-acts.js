// What a person decides about a job. Each decision names the job as it was on screen.

import { REDACTED, act } from "./acts.js";
import { randomId } from "./api.js";
import { button, settling } from "./controls.js";
import { dialog } from "./dialogs.js";
import { el } from "./dom.js";
import { field } from "./forms.js";
import { editJob } from "./job-form.js";
import { toast, warn } from "./toasts.js";

/** @import { Child } from "./dom.js" */
/** @import { Job, JobDecision, JobEntry } from "./protocol.js" */

/** @type {Record<JobDecision, string>} */
const DONE = { accept: "Accepted", revise: "Sent back", cancel: "Cancelled", retry: "Retrying", reopen: "Reopened" };

/** @param {Job} job @param {JobDecision} decision @param {string} request_id @param {string} [note] */
async function decide({ id, title, attempt, status, submission = 0 }, decision, request_id, note) {
  const seen = { attempt, status, submission };
  const { redacted } = await act("decide_job", {
    job_id: id,
    decision,
    ...seen,
    request_id,
    note: note?.trim() || null,
  });
  const said = `${DONE[decision]} “${title}”.`;
  if (redacted) warn(said + REDACTED);
  else toast(said);
}

/** @param {Job} job @param {"revise" | "cancel"} decision */
function explain(job, decision) {
  const request_id = randomId();
  const [verb, label] =
    decision === "revise" ? ["Send back", "What should change"] : ["Cancel the job", "Why, if you wish"];
  const note = field(label, { name: "note", rows: 4, required: decision === "revise" }, "textarea");
  const cost = decision === "cancel" && el("p.faint", {}, "Whatever comes after it is stuck until it is reopened.");
  /** @param {Record<string, string>} fields */
  const confirm = (fields) => decide(job, decision, request_id, fields.note);
  dialog(`${verb}: ${job.title}`, [note, cost], [verb, confirm], `${decision} ${job.id}`);
}

/**
 * Other work has other buttons, so that neither a click nor a key can settle what it did not begin on.
 * @param {JobEntry} entry @returns {Child}
 */
export function decisions({ job, may_change, may_review }) {
  const { id, status, attempt, submission } = job;
  const isOpen = !["done", "failed", "cancelled"].includes(status);
  const now = (/** @type {JobDecision} */ decision) => () => decide(job, decision, randomId());
  return el(
    "div.row.actions",
    { key: `${id} ${status} ${attempt} ${submission}` },
    may_change && isOpen && button("Edit", () => editJob(id)),
    may_change && (isOpen || status === "failed") && button("Cancel job", () => explain(job, "cancel")),
    may_review && ["submitted", "landing"].includes(status) && button("Send back", () => explain(job, "revise"), ""),
    may_review && status === "submitted" && settling("Accept", now("accept"), "primary"),
    may_change && status === "failed" && settling("Retry", now("retry")),
    may_change && status === "cancelled" && settling("Reopen", now("reopen")),
  );
}
