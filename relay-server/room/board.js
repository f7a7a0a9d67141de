// The backlog, as a column for each state that a job can be in.

import { call } from "./api.js";
import { button } from "./controls.js";
import { el, empty, gap, row, unread } from "./dom.js";
import { JobCard, JobPage, addJob, known } from "./jobs.js";
import { gather, useLive } from "./live.js";
import { route } from "./route.js";
import { useState } from "./vendor/hooks.js";
import { h } from "./vendor/preact.js";

/** @import { Child } from "./dom.js" */
/** @import { Job, ListJobs } from "./protocol.js" */

const PAGE = 10;

/** Each column's title, and the listings that fill it in turn. @type {[string, ListJobs[]][]} */
const COLUMNS = [
  ["Ready", [{ status: "ready" }]],
  ["Taken", [{ status: "taken" }]],
  ["In review", [{ status: "submitted" }]],
  ["Waiting", [{ status: "waiting", stuck: false }]],
  ["Stuck", [{ status: "failed" }, { status: "waiting", stuck: true }]],
  ["Done", [{ status: "done" }, { status: "cancelled" }]],
];

/** @param {ListJobs} filter @param {number} wanted @param {() => boolean} isStopped */
function load(filter, wanted, isStopped) {
  /** @param {number | null} cursor @param {number} limit @returns {Promise<[Job[], number | null | undefined]>} */
  async function page(cursor, limit) {
    const { jobs, next_cursor } = await call("list_jobs", { ...filter, cursor, limit });
    jobs.forEach((job) => known.set(job.id, job.title));
    // Work in review is judged by its evidence, which a listing leaves out.
    const whole = async (/** @type {Job} */ job) => (await call("read_job", { job_id: job.id })).job;
    return [filter.status === "submitted" ? await Promise.all(jobs.map(whole)) : jobs, next_cursor];
  }
  return gather(wanted, isStopped, page);
}

/** @param {{title: string, filters: ListJobs[]}} props @returns {Child} */
function Column({ title, filters }) {
  const [wanted, setWanted] = useState(PAGE);
  const reading = useLive(
    /^job\./,
    (/** @type {() => boolean} */ isStopped) => Promise.all(filters.map((filter) => load(filter, wanted, isStopped))),
    [wanted],
  );
  const jobs = [...new Map(reading.value?.flatMap((part) => part.items).map((job) => [job.id, job])).values()];
  const hasMore = reading.value?.some((part) => part.hasMore);
  return el(
    "section.list",
    { "aria-label": title },
    el("h3", {}, title, jobs.length > 0 && ` · ${jobs.length}${hasMore ? "+" : ""}`),
    unread(reading) ?? (jobs.length ? jobs.map((job) => h(JobCard, { key: job.id, job })) : empty("None")),
    hasMore && button("Show more", () => setWanted(wanted + 2 * PAGE)),
  );
}

/** @returns {Child} */
export function Board() {
  const { job } = route.use();
  const board = [
    row(el("h2", {}, "Backlog"), gap(), button("Add a job", addJob, "")),
    el(
      "div.board",
      {},
      COLUMNS.map(([title, filters]) => h(Column, { key: title, title, filters })),
    ),
  ];
  return el(
    "section.scroll.view",
    { id: "board", "aria-label": "Backlog", tabIndex: 0 },
    job ? h(JobPage, { key: job, id: job }) : board,
  );
}
