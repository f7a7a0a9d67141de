// The first screen: how far the plan has got, what needs this person, and who is working on what.

import { button } from "./controls.js";
import { code, el, empty, faint, gap, link, row, strong, tag, time, toneOf, unread } from "./dom.js";
import { Inbox } from "./inbox.js";
import { addJob } from "./job-form.js";
import { Elapsed, browseJobs, jobLinks, spent } from "./jobs.js";
import { useLive } from "./live.js";
import { name } from "./names.js";
import { atWork, backlog, needs, tally } from "./needs.js";
import { wordsIn } from "./outbox.js";
import { fraction, legend, meter, planned } from "./progress.js";
import { stoppage } from "./queues.js";
import { BOARD, linkTo } from "./route.js";
import { doing, dot } from "./sessions.js";
import { h } from "./vendor/preact.js";

/** @import { Child } from "./dom.js" */
/** @import { Need } from "./needs.js" */
/** @import { AgentCounts, JobEntry, SessionEntry } from "./protocol.js" */

const LATELY = 5;

/** @returns {Child} */
function Plan() {
  const reading = backlog.use();
  const { counts, usage, queues = [] } = reading.value ?? {};
  const stopped = queues.filter(stoppage);
  const [first] = stopped;
  const why = stopped.length > 1 ? `${stopped.length} queues stopped` : first && `${first.name} is ${stoppage(first)}`;
  const none = row(
    faint("No jobs yet. Add one here, or a whole plan with ", code("relay jobs apply"), "."),
    gap(),
    button("Add a job", addJob, ""),
  );
  const figures = counts &&
    planned(counts) > 0 && [
      el("b.figure", {}, fraction(counts)),
      why && el("a.tag.warn", { href: linkTo({ ...BOARD, mode: "queues" }) }, why),
      gap(),
      el("span.faint.wide", {}, spent(usage)),
    ];
  return el(
    "section.card",
    { id: "plan", "aria-label": "Plan" },
    row(el("h2", {}, "Plan"), figures),
    unread(reading) ?? (counts && figures ? [meter(counts), legend(counts)] : none),
  );
}

/** A need on one line: its tone, what kind it is, whose, and its gist. @param {Need} need @returns {[string, string, Child, string]} */
function gistOf(need) {
  switch (need.kind) {
    case "question":
      return [
        need.asked.urgency === "now" ? "urgent" : "question",
        need.asked.urgency === "now" ? "urgent" : "question",
        name(need.asked.asker_id),
        need.asked.question,
      ];
    case "approval":
      return ["approval", "approval", name(need.approval.session_id), `wants to ${need.approval.action}`];
    case "stalled":
      return ["waiting", "needs input", need.agent.session.handle, "waits at its terminal"];
    case "mail":
      return ["question", need.entry.message.kind, name(need.entry.message.from_session_id), need.entry.message.text];
    case "unsent":
      return ["failed", "not sent", null, wordsIn(need.unsent)];
    case "budget":
      return ["held", "over budget", need.queue.name, "takes no more jobs"];
    default:
      return [need.job.job.status, need.kind, null, need.job.job.title];
  }
}

/** The inbox in a few lines, where there is no room for its cards. @returns {Child} */
function Digest() {
  const reading = needs.use();
  const lines = reading.value?.items.slice(0, 6).map((need) => {
    const [tone, kind, who, gist] = gistOf(need);
    const href = linkTo("job" in need ? { job: need.job.job.id } : { view: "inbox" });
    return el(
      "li",
      { key: need.key },
      el("a.line", { href }, tag(tone, kind), el("span.snip", {}, who && strong(who), " ", gist)),
    );
  });
  return el(
    "section.pane.narrow",
    { id: "digest", "aria-label": "Needs you" },
    row(
      el("h2", {}, "Needs you ", el("span.count", {}, tally(reading))),
      gap(),
      link("Open the inbox", linkTo({ view: "inbox" })),
    ),
    unread(reading) ?? (lines?.length ? el("ol.lines.fitted", {}, lines) : empty("Nothing is waiting for you.")),
  );
}

/** @param {SessionEntry} entry @returns {Child} */
function agentLine(entry) {
  const { session, jobs = [] } = entry;
  const [state, tone] = doing(entry);
  const began = jobs[0]?.attempts?.at(-1)?.started_at;
  const work =
    jobLinks(
      jobs.map((job) => job.id),
      jobs,
    ) ??
    (session.recap || session.title || session.intent?.summary || faint(session.workspace));
  return el(
    "li.line",
    { key: session.id, "aria-label": session.handle },
    dot(entry),
    el("b.snip", {}, session.handle),
    el("span.snip", { title: session.error ?? undefined }, session.error ?? work),
    el(
      `span.state.${toneOf(tone)}`,
      {},
      state,
      began && state === "working" && el("span.wide", {}, " · ", h(Elapsed, { since: began })),
    ),
  );
}

/** @param {AgentCounts} counts @returns {string} */
function census({ needs_input, in_error, working, idle }) {
  /** @type {[number, string][]} */
  const parts = [
    [working, "working"],
    [needs_input, "waiting"],
    [in_error, "stopped"],
    [idle, "idle"],
  ];
  return parts.flatMap(([count, word]) => (count ? `${count} ${word}` : [])).join(" · ");
}

/** @returns {Child} */
function AtWork() {
  const reading = atWork.use();
  const { entries = [], counts } = reading.value ?? {};
  // Those that need input are among the needs, so the room here goes to the others first.
  const order = ["stopped", "working", "starting", "holds a job", "needs input", "idle"];
  const rank = (/** @type {SessionEntry} */ entry) => order.indexOf(doing(entry)[0]);
  const byName = new Intl.Collator("en", { numeric: true });
  const lines = entries.toSorted((a, b) => rank(a) - rank(b) || byName.compare(a.session.handle, b.session.handle));
  return el(
    "section.pane",
    { id: "at-work", "aria-label": "At work" },
    row(el("h2", {}, "At work"), gap(), counts && link(census(counts) || "Sessions", linkTo({ view: "sessions" }))),
    unread(reading) ??
      (entries.length ? el("ol.lines.fitted", {}, lines.map(agentLine)) : empty("No agent is here now.")),
  );
}

/** @param {JobEntry} entry @returns {Child} */
const doneLine = ({ job }) =>
  el(
    "li.line",
    { key: job.id },
    el("span.snip", {}, jobLinks([job.id], [job])),
    faint(job.attempts?.at(-1)?.handle),
    time(job.updated_at),
  );

/** @returns {Child} */
function Lately() {
  const entries = useLive(/^job\.changed/, () => browseJobs({ status: "done", limit: LATELY }), []).value?.entries;
  if (!entries?.length) return null;
  return el(
    "section.pane.wide",
    { id: "lately", "aria-label": "Done lately" },
    row(el("h2", {}, "Done lately")),
    el("ol.lines", {}, entries.map(doneLine)),
  );
}

/** @returns {Child} */
export const Overview = () =>
  el("div", { id: "overview" }, h(Plan, {}), h(Digest, {}), h(Inbox, {}), h(AtWork, {}), h(Lately, {}));
