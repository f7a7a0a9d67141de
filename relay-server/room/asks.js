// What agents ask of a person: approvals and questions. Nothing here is folded, cut or read as Markdown.

import { REDACTED, act } from "./acts.js";
import { settling } from "./controls.js";
import { el, faint, gap, labelled, row, strong, tag, text, time, verbatim } from "./dom.js";
import { Form, submit } from "./forms.js";
import { jobLinks } from "./jobs.js";
import { name, nameOf } from "./names.js";
import { toast, warn } from "./toasts.js";
import { h } from "./vendor/preact.js";

/** @import { Child } from "./dom.js" */
/** @import { Approval, ApprovalKind, UserQuestion } from "./protocol.js" */

/** What an approval allows beyond the one call. @type {Partial<Record<ApprovalKind, string>>} */
const ALSO = {
  spawn: "Approving also lets this session start others from now on.",
  watch: "Approving also lets this session watch others from now on.",
};

/** @param {Approval} approval @returns {Child} */
const request = ({ action, prompt, summary }) => [
  text(action ? `Wants to ${action}${prompt ? ":" : "."}` : summary),
  prompt && verbatim(prompt),
];

/** @param {Approval} approval @returns {Child} */
export function approvalCard(approval) {
  const { id, session_id, kind, asked_at, state } = approval;
  /** @param {boolean} approve */
  async function decide(approve) {
    await act("settle_approval", { approval_id: id, approve, asked_at, state });
    toast(`${approve ? "Approved" : "Denied"} the request of ${nameOf(session_id)}.`);
  }
  return el(
    "article.card.urgent",
    { key: `${id} ${asked_at}` },
    row(strong(name(session_id)), tag("approval"), gap(), time(asked_at)),
    request(approval),
    ALSO[kind] && faint(ALSO[kind]),
    row(
      gap(),
      settling("Deny", () => decide(false)),
      settling("Approve", () => decide(true), "primary"),
    ),
  );
}

/** @param {UserQuestion} asked @returns {Child} */
function answerForm({ question_id, asker_id, job_id, options, question }) {
  const reader = () => (job_id ? "whoever has the job" : nameOf(asker_id));
  /** An option is sent by its text, with whatever has been typed. @param {string | null} option @param {string} [typed] */
  async function answer(option, typed) {
    const words = typed?.trim() || null;
    if (!option && !words)
      throw new Error(options.length ? "Choose an option, or write an answer." : "Write an answer first.");
    const { redacted } = await act("answer_user_question", { question_id, option, text: words });
    const sent = `Your answer${option ? `, “${option}”,` : ""} went to ${reader()}.`;
    if (redacted) warn(sent + REDACTED);
    else toast(sent);
  }
  const dismiss = settling(
    "Dismiss",
    () => act("dismiss_user_question", { question_id }).then(() => toast("Dismissed.")),
    "quiet",
  );
  /** @type {import("./forms.js").FormProps["footer"]} */
  const footer = (isBusy, run) =>
    row(
      options.map((option) => settling(option, () => run((fields) => answer(option, fields.answer)))),
      el("div.row.actions", {}, dismiss, submit("Answer", isBusy)),
    );
  const placeholder = options.length ? "Choose below, or answer in your own words" : "Your answer";
  const draft = { key: `answer ${question_id}`, about: `An answer to “${question.slice(0, 80)}”` };
  return h(
    Form,
    { action: (fields) => answer(null, fields.answer), footer, draft },
    el("textarea", { name: "answer", rows: 1, "aria-label": "Your answer", placeholder }),
  );
}

/** @param {UserQuestion} asked @param {{isOnItsJob?: boolean}} [where] @returns {Child} */
export function questionCard(asked, { isOnItsJob = false } = {}) {
  const { question_id, asker_id, session_id, job_id, urgency, detail } = asked;
  // The relay's own detail of a blocked job only names the job.
  const namesTheJob = job_id && /^Job \S+ ".*" waits for the answer\.$/.test(detail ?? "");
  return el(
    `article.card.${urgency === "now" ? "urgent" : ""}`,
    { key: question_id },
    row(
      strong(name(asker_id)),
      asker_id !== session_id && faint("for ", name(session_id)),
      urgency === "now" ? tag("urgent", "urgent question") : tag("question"),
      job_id && !isOnItsJob && faint("about ", jobLinks([job_id])),
      gap(),
      time(asked.asked_at),
    ),
    text(asked.question),
    !namesTheJob && labelled("Detail", detail),
    labelled("Recommends", asked.recommendation),
    answerForm(asked),
  );
}

/** @param {Approval | UserQuestion} ask @returns {Child} */
export function settledCard(ask) {
  const isApproval = "summary" in ask;
  return el(
    "div.card",
    { key: isApproval ? ask.id : ask.question_id },
    row(strong(name(isApproval ? ask.session_id : ask.asker_id)), tag(ask.state), gap(), time(ask.asked_at)),
    isApproval
      ? request(ask)
      : [text(ask.question), labelled("Answer", [ask.option, ask.answer].filter(Boolean).join("; "))],
  );
}
