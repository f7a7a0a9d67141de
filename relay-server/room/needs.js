// What every view draws on: how the backlog stands, who is at work, and what of all that needs this person.

import { call } from "./api.js";
import { beat, gather, useLive } from "./live.js";
import { calledBy, learn } from "./names.js";
import { announce } from "./notify.js";
import { outbox } from "./outbox.js";
import { Shared, administers, workspace } from "./state.js";
import { useEffect } from "./vendor/hooks.js";

/** @import { Approval, Backlog, JobEntry, MessageEntry, Queue, SessionEntries, SessionEntry, UserQuestion } from "./protocol.js" */
/** @import { Unsent } from "./outbox.js" */

/**
 * @typedef {{key: string} & (
 *   {kind: "question", asked: UserQuestion} | {kind: "approval", approval: Approval} |
 *   {kind: "stalled", agent: SessionEntry} | {kind: "mail", entry: MessageEntry} | {kind: "unsent", unsent: Unsent} |
 *   {kind: "review" | "failed", job: JobEntry} | {kind: "budget", queue: Queue}
 * )} Need
 */

/**
 * @typedef {object} Needs
 * @property {Need[]} items The most pressing first.
 * @property {boolean} mayBeMore Whether a listing stopped among them.
 * @property {MessageEntry[]} notes Mail that asks for nothing.
 * @property {number} unreadMail How much more mail there is.
 * @property {(Approval | UserQuestion)[]} settled
 */

const MAIL_PAGE = 20;
const AGENTS = 20;
/** How many jobs of each kind the backlog names for a person. */
const NAMED = 20;

export const needs = new Shared(/** @type {{value?: Needs, problem?: string}} */ ({}));
export const backlog = new Shared(/** @type {{value?: Backlog, problem?: string}} */ ({}));
export const atWork = new Shared(/** @type {{value?: SessionEntries, problem?: string}} */ ({}));

const mailWanted = new Shared(MAIL_PAGE);
export const showMoreMail = () => mailWanted.set(mailWanted.value + 2 * MAIL_PAGE);

/** @param {{value?: Needs}} reading @returns {string} */
export const tally = ({ value }) => (value?.items.length ? `${value.items.length}${value.mayBeMore ? "+" : ""}` : "");

/** @param {MessageEntry} entry @returns {boolean} */
export const needsReply = ({ message }) => ["question", "request"].includes(message.kind);

/** @param {Queue} queue @returns {boolean} */
export const isOverBudget = ({ usage, budget, token_budget }) =>
  (usage?.cost ?? 0) >= (budget ?? Infinity) ||
  (usage?.tokens_in ?? 0) + (usage?.tokens_out ?? 0) >= (token_budget ?? Infinity);

/** @param {number} wanted @param {() => boolean} isStopped */
async function loadMail(wanted, isStopped) {
  let pending = 0;
  /** @param {number | null} cursor @param {number} limit @returns {Promise<[MessageEntry[], number | null | undefined]>} */
  async function page(cursor, limit) {
    const found = await call("browse_inbox", { cursor, limit });
    learn(Object.entries(found.names));
    pending = found.pending ?? 0;
    return [found.entries, found.next_cursor];
  }
  return { ...(await gather(wanted, isStopped, page)), pending };
}

async function loadAsks() {
  const [{ approvals }, { questions }] = await Promise.all([
    call("list_approvals", {}),
    call("list_user_questions", {}),
  ]);
  return { approvals, questions };
}

async function loadAgents() {
  const found = await call("browse_sessions", { busy_first: true, limit: AGENTS });
  learn(found.entries.map(({ session }) => [session.id, calledBy(session)]));
  atWork.set({ value: found });
  return found;
}

async function loadBacklog() {
  const whole = await call("read_backlog", { without_workers: true });
  backlog.set({ value: whole });
  // A blocked job is here as its question.
  const job_ids = whole.for_a_person.filter((job) => job.status !== "blocked").map((job) => job.id);
  const jobs = job_ids.length ? (await call("browse_jobs", { job_ids })).entries : [];
  return { queues: whole.queues, jobs };
}

/**
 * @param {Awaited<ReturnType<typeof loadAsks>>} asks @param {Awaited<ReturnType<typeof loadMail>>} mail
 * @param {SessionEntries} agents @param {Awaited<ReturnType<typeof loadBacklog>>} work @returns {Needs}
 */
function arrange({ approvals, questions }, mail, agents, { queues, jobs }) {
  const isPending = (/** @type {Approval | UserQuestion} */ ask) => ask.state === "pending";
  const isNote = (/** @type {MessageEntry} */ { message }) => ["note", "notice", "answer"].includes(message.kind);
  /** @param {string} urgency @returns {Need[]} */
  const asked = (urgency) =>
    questions
      .filter((it) => isPending(it) && it.urgency === urgency)
      .map((it) => ({ key: it.question_id, kind: "question", asked: it }));
  const stalled = agents.entries.filter(({ session }) => session.needs_input && (session.own || administers()));
  const reviews = jobs.filter(({ job, may_review }) => job.status === "submitted" && may_review);
  const failed = jobs.filter(({ job, may_change }) => job.status === "failed" && may_change);
  const spent = queues.filter((queue) => administers() && isOverBudget(queue) && queue.counts.ready > 0);
  const refused = outbox.value.filter((unsent) => unsent.problem);
  const notes = mail.items.filter(isNote);
  /** @type {Need[][]} */
  const kinds = [
    asked("now"),
    refused.map((unsent) => ({ key: unsent.id, kind: "unsent", unsent })),
    stalled.map((agent) => ({ key: agent.session.id, kind: "stalled", agent })),
    approvals.filter(isPending).map((it) => ({ key: `${it.id} ${it.asked_at}`, kind: "approval", approval: it })),
    spent.map((queue) => ({ key: `queue ${queue.name}`, kind: "budget", queue })),
    asked("normal"),
    mail.items.filter((entry) => !isNote(entry)).map((entry) => ({ key: entry.message.id, kind: "mail", entry })),
    reviews.map((job) => ({ key: `${job.job.id} ${job.job.submission}`, kind: "review", job })),
    failed.map((job) => ({ key: `${job.job.id} ${job.job.attempt} failed`, kind: "failed", job })),
  ];
  return {
    items: kinds.flat(),
    mayBeMore:
      (mail.hasMore && !notes.length) || stalled.length === AGENTS || [reviews.length, failed.length].includes(NAMED),
    notes,
    unreadMail: mail.hasMore ? mail.pending - mail.items.length : 0,
    settled: [...approvals, ...questions]
      .filter((ask) => !isPending(ask))
      .sort((a, b) => Date.parse(b.asked_at) - Date.parse(a.asked_at)),
  };
}

/** @type {Record<Need["kind"], string>} */
const ANNOUNCEMENTS = {
  question: "An agent has a question for you.",
  approval: "An agent needs your approval.",
  stalled: "An agent is waiting at its terminal.",
  mail: "A message waits for your reply.",
  unsent: "A message of yours was not sent.",
  review: "Work waits for your review.",
  failed: "A job has failed.",
  budget: "A queue has reached its budget.",
};

/** Keeps all of that current. It draws nothing. @returns {null} */
export function WatchNeeds() {
  const wanted = mailWanted.use();
  const asks = useLive(/^(approval|user_question|member)\./, loadAsks, []);
  const mail = useLive(/^(message|receipt)\./, (isStopped) => loadMail(wanted, isStopped), [wanted]);
  const agents = useLive(/^(session|job|member|pair)\./, loadAgents, [beat.use()]);
  // A review comes to a person when its agent has gone.
  const work = useLive(/^(job\.changed|queue\.|session\.(away|closed|returned))/, loadBacklog, [beat.value]);
  const unsent = outbox.use();
  useEffect(() => {
    if (agents.problem) atWork.set({ problem: agents.problem });
    if (work.problem) backlog.set({ problem: work.problem });
    const problem = asks.problem ?? mail.problem ?? agents.problem ?? work.problem;
    /** @type {Needs | undefined} */
    const value =
      asks.value &&
      mail.value &&
      agents.value &&
      work.value &&
      arrange(asks.value, mail.value, agents.value, work.value);
    needs.set({ value, problem });
    document.title = `${tally({ value }).replace(/.+/, "($&) ")}${workspace} · Relay`;
    if (value) announce(value.items.map(({ key, kind }) => [key, ANNOUNCEMENTS[kind]]));
  }, [asks, mail, agents, work, unsent]);
  return null;
}
