// What agents ask of a person: approvals and questions. Nothing here is folded, cut or read as Markdown.

import { call } from "./api.js";
import { Form, settling, submit, toast } from "./controls.js";
import { el, faint, gap, labelled, row, strong, tag, text, time, verbatim } from "./dom.js";
import { name, nameOf } from "./names.js";
import { useRef } from "./vendor/hooks.js";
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
  const { id, session_id, kind, asked_at } = approval;
  /** @param {boolean} approve */
  async function decide(approve) {
    await call("settle_approval", { approval_id: id, approve, asked_at });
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

/** @param {{asked: UserQuestion}} props @returns {Child} */
function Question({ asked }) {
  const { question_id, asker_id, session_id, options, urgency } = asked;
  const box = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  /** An option is sent by its text, with whatever has been typed. @param {string | null} option */
  async function answer(option) {
    const words = box.current?.value.trim() || null;
    if (!option && !words)
      throw new Error(options.length ? "Choose an option, or write an answer." : "Write an answer first.");
    await call("answer_user_question", { question_id, option, text: words });
    toast(`Answered ${nameOf(asker_id)}${option ? `: ${option}` : "."}`);
  }
  const dismiss = settling("Dismiss", () => call("dismiss_user_question", { question_id }));
  const placeholder = options.length ? "Or in your own words" : "";
  return el(
    `article.card.${urgency === "now" ? "urgent" : ""}`,
    {},
    row(
      strong(name(asker_id)),
      asker_id !== session_id && faint("for ", name(session_id)),
      tag("question"),
      urgency === "now" && tag("now", "urgent"),
      gap(),
      time(asked.asked_at),
    ),
    text(asked.question),
    labelled("Detail", asked.detail),
    labelled("Recommends", asked.recommendation),
    options.length > 0 && row(options.map((option) => settling(option, () => answer(option)))),
    h(
      Form,
      { action: () => answer(null), footer: (isBusy) => row(gap(), dismiss, submit("Answer", isBusy)) },
      el("textarea", { ref: box, rows: 2, "aria-label": "Your answer", placeholder }),
    ),
  );
}

/** @param {UserQuestion} asked @returns {Child} */
export const questionCard = (asked) => h(Question, { key: asked.question_id, asked });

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
