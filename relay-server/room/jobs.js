// A job in brief: its name, how it stands, and its card.

import { call } from "./api.js";
import { code, counted, el, faint, labelled, lasting, row, strong, tag, time } from "./dom.js";
import { beat } from "./live.js";
import { marked } from "./marks.js";
import { name } from "./names.js";
import { linkTo, route } from "./route.js";
import { Shared } from "./state.js";
import { h } from "./vendor/preact.js";
import { plainly } from "./wording.js";

/** @import { Child } from "./dom.js" */
/** @import { Attempt, AttemptEnd, BrowseJobs, Job, JobEntries, JobEntry, Spend } from "./protocol.js" */

export const PRIORITIES = ["highest", "high", "normal", "low", "lowest"];

/** What its worker did, for each way in which an attempt ends. @type {Record<AttemptEnd, string>} */
export const ENDINGS = {
  submitted: "handed it in",
  failed: "gave up",
  released: "gave it back",
  blocked: "asked a question",
  split: "split it",
  snoozed: "put it off",
  left: "left with it in hand",
  died: "died with it in hand",
  silent: "fell silent, and lost it",
  timed_out: "ran out of time",
  taken_back: "had it taken away",
};

/** The titles of the jobs that have been seen, by id and by key. @type {Map<string, string>} */
const titles = new Map();
/** Those that are about to be looked up, in one call. @type {Set<string>} */
const wanted = new Set();
const titleChanges = new Shared(0);

/** @param {BrowseJobs} filter @returns {Promise<JobEntries>} */
export async function browseJobs(filter) {
  const page = await call("browse_jobs", filter);
  const news = page.entries.filter(({ job }) => titles.get(job.id) !== job.title);
  for (const { job } of news) [job.id, job.key ?? job.id].forEach((id) => titles.set(id, job.title));
  if (news.length) titleChanges.set(titleChanges.value + 1);
  return page;
}

async function lookUp() {
  const job_ids = [...wanted].slice(0, 500);
  const found = await browseJobs({ job_ids }).catch(() => null);
  wanted.clear();
  if (!found) return;
  job_ids.filter((id) => !titles.has(id)).forEach((id) => titles.set(id, "a hidden or removed job"));
  titleChanges.set(titleChanges.value + 1);
}

/** @param {{id: string}} props @returns {string} */
export function Title({ id }) {
  titleChanges.use();
  if (!titles.has(id) && !wanted.size) setTimeout(lookUp);
  if (!titles.has(id)) wanted.add(id);
  return titles.get(id) ?? "…";
}

/** @param {{id: string, look?: string, children?: Child}} props @returns {Child} */
function JobLink({ id, look = "", children }) {
  route.use();
  return el(`a.${look}`, { href: linkTo({ job: id }) }, children ?? h(Title, { id }));
}

/** @param {string[] | undefined} ids @param {Job[]} [known] Those of them that are at hand. @returns {Child} */
export function jobLinks(ids, known = []) {
  const link = (/** @type {string} */ id) => h(JobLink, { key: id, id }, known.find((job) => job.id === id)?.title);
  return ids?.length ? ids.map((id, at) => [at > 0 && ", ", link(id)]) : null;
}

/** @param {Job} job @returns {Child} */
export const jobTitle = (job) => h(JobLink, { id: job.id, look: "title" }, marked(job.title));

/** @param {number} cost @returns {string} In the team's own currency, which the relay does not know. */
export const money = (cost) =>
  cost.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: cost < 0.1 ? 4 : 2 });

/** @param {number} count @returns {string} */
export const tokens = (count) => `${count.toLocaleString("en", { notation: "compact" })} tokens`;

/** @param {Spend | undefined} usage @returns {string} */
export function spent({ cost = 0, tokens_in = 0, tokens_out = 0 } = {}) {
  const count = tokens_in + tokens_out;
  return [cost > 0 && `cost ${money(cost)}`, count > 0 && tokens(count)].filter(Boolean).join(" · ");
}

/** @param {{since: string}} props @returns {string} */
export function Elapsed({ since }) {
  beat.use();
  return lasting((Date.now() - Date.parse(since)) / 1_000);
}

/** @param {Attempt | undefined} attempt @returns {Child} */
export const workerOf = (attempt) => strong(attempt?.handle ?? "Its worker");

/** A job's status in a person's words, and the word whose tone that has. @param {JobEntry} entry @returns {[string, string]} */
export function standing({ job, claim }) {
  if (job.stuck) return ["stuck", "stuck"];
  if (job.status === "ready") return claim || job.held_up ? ["held up", "held"] : ["ready", "request"];
  if (job.status === "taken") return [job.accepted ? "landing" : "in progress", "taken"];
  if (job.status === "waiting") return ["waiting", ""];
  if (job.status === "blocked") return ["needs an answer", "held"];
  return job.status === "submitted" ? ["in review", "held"] : [job.status, job.status];
}

/** @param {Job} job @returns {Child} */
export const terms = (job) => [
  job.priority !== 2 && tag("", `${PRIORITIES[job.priority]} priority`),
  job.queue !== "default" && tag("", job.queue),
  job.labels?.map((label) => tag("", marked(`#${label}`))),
];

/** Why it is where it is. @param {JobEntry} entry @returns {Child} */
function reason({ job, claim }) {
  const last = job.attempts?.at(-1);
  const { waiting_for: earlier = [] } = job;
  if (job.stuck) return ["Stuck behind ", jobLinks([job.stuck_behind ?? ""])];
  if (job.status === "waiting" && earlier.length) {
    return ["Waits for ", jobLinks(earlier.slice(0, 3)), earlier.length > 3 && ` and ${earlier.length - 3} more`];
  }
  if (job.status === "waiting") return ["Ready ", time(job.not_before)];
  if (claim) return ["Held up: ", strong(claim.handle), " holds ", code(claim.resource)];
  if (job.held_up) return ["Held up: ", plainly(job.held_up)];
  if (job.status === "taken")
    return [
      job.accepted ? "Landing with " : "With ",
      workerOf(last),
      last && [" for ", h(Elapsed, { since: last.started_at })],
    ];
  if (job.status === "submitted")
    return ["Handed in by ", workerOf(last), (job.submission ?? 0) > 1 && `, as submission ${job.submission}`];
  if (job.status === "landing") return "Accepted, and waits for a runner to land it";
  if (job.status === "done") return ["Done by ", workerOf(last), ", ", time(job.updated_at)];
  return job.status === "cancelled" && ["Cancelled ", time(job.updated_at)];
}

/** How a job stands, how its last attempt ended, and the last word on it. @param {JobEntry} entry @returns {Child} */
export function situation(entry) {
  const { job, last_note: note, evidence } = entry;
  const last = job.attempts?.at(-1);
  const why = reason(entry);
  const isSetback = last?.end && last.end !== "submitted" && !["done", "cancelled"].includes(job.status);
  const failures = job.failures ? ` · ${counted(job.failures, "failed attempt")}` : "";
  const isOfWorkerAbove = note?.by && note.by === last?.worker && (isSetback || job.status === "taken");
  const writer = note?.by ? [name(note.by), ":"] : note?.kind === "answer" ? "Answer:" : "Note:";
  const words = marked(note?.text ?? "");
  const lastWord = isOfWorkerAbove ? el("p.text", {}, el("q", {}, words)) : labelled(writer, words);
  const hasWords = note?.text && note.kind !== "edit" && job.status !== "done";
  return [
    why && el("p.brief", {}, why),
    isSetback && el("p.brief", {}, workerOf(last), ` ${ENDINGS[last.end ?? "left"]}`, faint(failures)),
    el(
      "div.brief.clamped",
      {},
      job.status === "submitted" ? labelled("Its evidence:", evidence) : hasWords && lastWord,
    ),
  ];
}

/** @param {JobEntry} entry @returns {Child} */
export function jobCard(entry) {
  const { job } = entry;
  const [state, tone] = standing(entry);
  const isNews = ["held up", "landing", "needs an answer", "failed"].includes(state);
  const cost = job.usage?.cost ? faint(`cost ${money(job.usage.cost)}`) : null;
  return el(
    "article.card.job",
    { key: job.id, "aria-label": job.title },
    jobTitle(job),
    situation(entry),
    row(isNews && tag(tone, state), terms(job), cost),
  );
}
