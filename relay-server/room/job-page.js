// One job, whole. It lies over the view that it was opened from, which keeps its place.

import { call } from "./api.js";
import { questionCard } from "./asks.js";
import { attachments } from "./attachments.js";
import { code, el, faint, gap, labelled, lasting, row, tag, text, unread } from "./dom.js";
import { decisions } from "./job-acts.js";
import { history, isHandedIn, isWork } from "./job-history.js";
import { browseJobs, jobLinks, situation, spent, standing, terms } from "./jobs.js";
import { useLive } from "./live.js";
import { markdown } from "./markdown.js";
import { name } from "./names.js";
import { needs } from "./needs.js";
import { go, linkTo } from "./route.js";
import { useLayoutEffect, useRef } from "./vendor/hooks.js";

/** @import { Child } from "./dom.js" */
/** @import { Job, JobNote } from "./protocol.js" */

/** @param {string} job_id */
async function load(job_id) {
  const [{ job, notes = [] }, { entries }] = await Promise.all([
    call("read_job", { job_id }),
    browseJobs({ job_ids: [job_id] }),
  ]);
  // What is shown and what a decision names both come from the one whole reading.
  const entry = { may_change: false, may_review: false, ...entries[0], job, evidence: null, last_note: null };
  return { entry, notes };
}

/** @param {string} title @param {...Child} content @returns {Child} */
const part = (title, ...content) => el("section.list", { "aria-label": title }, el("h3", {}, title), ...content);

/** The work that was last handed in, and nothing of any before it. @param {Job} job @param {JobNote[]} notes @returns {Child} */
function submission(job, notes) {
  const round = notes.filter((note) => isWork(note) && note.round === job.submission);
  const own = round.findLast((note) => note.kind === "submit");
  // An attempt that failed on the way to this submission is no part of it.
  const handedIn = job.attempts?.filter(({ end }) => end === "submitted").map(({ number }) => number);
  const attached = round.filter((note) => handedIn?.includes(note.attempt)).flatMap((note) => note.attachments ?? []);
  // Of two with one name, the later is the work.
  const latest = [...new Map(attached.map((it) => [it.name, it])).values()].filter((it) => !isCheckOutput(it));
  const request = notes.findLast((note) => note.kind === "revise" && note.round === (job.submission ?? 0) - 1);
  return el(
    "div.list",
    { key: job.submission },
    part(
      (job.submission ?? 0) > 1 ? `Submission ${job.submission}` : "The work",
      request && el("div.quote", {}, labelled("Asked for last time:", request.text)),
      markdown(own?.text),
      faint("Evidence, on its worker’s word alone"),
      markdown(job.evidence),
      attachments(latest, { startsOpen: job.status === "submitted" }),
    ),
  );
}

/** Whether a note is what a runner said of checking or landing the work. @param {JobNote} note @returns {boolean} */
const isOfLanding = (note) => note.kind === "land" || Boolean(note.attachments?.some(isCheckOutput));
/** @param {{name: string}} attachment @returns {boolean} */
const isCheckOutput = ({ name }) => /^(check-failed\.log|conflicts\.txt)$/.test(name);

/** @param {Job} job @param {JobNote[]} notes @returns {Child} */
function landing(job, notes) {
  const last = notes.findLast(isOfLanding);
  if (!last && !job.accepted) return null;
  const reached = job.status === "done" ? 3 : job.accepted ? 2 : Number(job.status === "submitted");
  const stages = ["Handed in", "Accepted", "Landed"].map((stage, at) =>
    at < reached ? tag("done", `✓ ${stage}`) : tag("", stage),
  );
  // Once work has been handed in since, it has passed that check.
  const isPast =
    isHandedIn(job) &&
    last?.kind !== "land" &&
    (!job.accepted || job.status !== "taken" || last?.attempt !== job.attempt);
  const output = attachments(last?.attachments?.filter(isCheckOutput), { startsOpen: !isPast });
  const words = isPast ? labelled("Earlier:", last?.text) : text(last?.text);
  return part("Landing", row(stages), el("div.list", { key: `${last?.at} ${isPast}` }, words, output));
}

/** @param {Job} job @param {JobNote[]} notes @returns {Child} */
function brief(job, notes) {
  const added = new Set(notes.flatMap((note) => note.attachments ?? []).map(({ id }) => id));
  const content = [
    markdown(job.description),
    labelled("Done when", job.criteria),
    labelled("Comes after", jobLinks(job.after)),
    labelled("Split into", jobLinks(job.parts)),
    labelled(
      "Claims",
      job.resources?.map((resource) => [code(resource), " "]),
    ),
    job.review && labelled("Reviewed by", job.reviewer || job.author ? name(job.reviewer ?? job.author) : "an admin"),
    ...(attachments(job.attachments?.filter(({ id }) => !added.has(id))) ?? []),
  ];
  return content.some(Boolean) && part("The job", content);
}

/** @param {Job} job @returns {Child} */
function question({ id, status }) {
  const asked = needs.value.value?.items.flatMap((need) =>
    need.kind === "question" && need.asked.job_id === id ? [need.asked] : [],
  );
  if (asked?.length) return asked.map((it) => questionCard(it, { isOnItsJob: true }));
  return asked && status === "blocked" && faint("Its question is for its author, or an admin, to answer.");
}

/** @param {{id: string}} props @returns {Child} */
export function JobPage({ id }) {
  const reading = useLive(/^(job\.changed|claim\.)/, () => load(id), []);
  const waiting = needs.use().value?.items ?? [];
  const ref = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => ref.current?.focus(), []);
  const { entry, notes = [] } = reading.value ?? {};
  const job = entry?.job;
  /** The submission that the person began to read. */
  const begun = useRef(0);
  begun.current ||= job?.status === "submitted" ? (job.submission ?? 0) : 0;

  const [state, tone] = entry ? standing(entry) : [];
  const next = waiting.find((need) => need.kind === "review" && need.job.job.id !== job?.id);
  const isReplaced = job?.status === "submitted" && job.submission !== begun.current;
  const bar = row(
    el("a.quiet", { href: linkTo({ job: "" }) }, "← Back"),
    gap(),
    next?.kind === "review" && el("a.quiet", { href: linkTo({ job: next.job.job.id }) }, "Next review →"),
  );
  const body = entry &&
    job && [
      el("h2.title", {}, job.title),
      row(
        tag(tone ?? "", state),
        job.key && code(job.key),
        terms(job),
        gap(),
        faint([job.seconds && `${lasting(job.seconds)} of work`, spent(job.usage)].filter(Boolean).join(" · ")),
      ),
      el("div", {}, situation(entry)),
      question(job),
      brief(job, notes),
      isHandedIn(job) && submission(job, notes),
      landing(job, notes),
      part("History", history(job, notes)),
    ];
  const footer = entry && [
    isReplaced &&
      el(
        "p.banner",
        { role: "alert" },
        `It was handed in again while this was open. You are now looking at submission ${job.submission}.`,
      ),
    decisions(entry),
  ];
  /** @param {KeyboardEvent} event */
  const onKeyDown = (event) => event.key === "Escape" && go({ job: "" });
  return [
    el("div.veil", { onClick: (/** @type {MouseEvent} */ event) => event.detail === 1 && go({ job: "" }) }),
    el(
      "section",
      {
        id: "job",
        ref,
        tabIndex: -1,
        role: "dialog",
        "aria-modal": true,
        "aria-label": job?.title ?? "Job",
        onKeyDown,
      },
      bar,
      el("div.scroll.view", { tabIndex: 0, role: "group", "aria-label": "Details" }, unread(reading), body),
      el("footer", {}, footer),
    ),
  ];
}
