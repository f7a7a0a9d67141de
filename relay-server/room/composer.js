// The form that writes a message. Its draft outlasts a reload.

import { Form, button, submit } from "./controls.js";
import { el, faint, gap, row } from "./dom.js";
import { members } from "./members.js";
import { name, nameOf, useNames } from "./names.js";
import { send } from "./outbox.js";
import { focusSoon, go, route } from "./route.js";
import { listed } from "./sessions.js";
import { Shared, me } from "./state.js";
import { keep, recallJson } from "./storage.js";
import { h } from "./vendor/preact.js";

/** @import { MessageEntry, MessageKind } from "./protocol.js" */

/**
 * @typedef {object} Draft
 * @property {string} text
 * @property {string} to A session, or nothing for the room.
 * @property {MessageKind} kind
 * @property {{id: string, words: string, isOwed: boolean} | null} replying
 */

const draft = new Shared(
  recallJson("draft", /** @type {Draft} */ ({ text: "", to: "", kind: "question", replying: null }), "sessionStorage"),
);

/** @param {Partial<Draft>} changes */
function change(changes) {
  draft.set({ ...draft.value, ...changes });
  keep("draft", JSON.stringify(draft.value), "sessionStorage");
}

/** @param {Partial<Draft>} changes */
function begin(changes) {
  change(changes);
  if (route.value.view) go({ view: "", job: "" });
  focusSoon("words");
}

/** @param {string} session */
export const writeTo = (session) => begin({ to: session, replying: null });

/** Answers what was asked of this person, and adds a note to any other thread. @param {MessageEntry} entry */
export function replyTo({ message, receipts }) {
  const own = receipts.find((receipt) => receipt.session_id === me.value.session_id);
  const isOwed =
    ["question", "request"].includes(message.kind) && !message.status && own !== undefined && own.state !== "answered";
  const replying = { id: message.id, words: message.text.slice(0, 120), isOwed };
  begin({ to: message.from_session_id ?? "", kind: isOwed ? draft.value.kind : "note", replying });
}

/** The sessions on screen, and every colleague however quiet. @param {string} chosen @returns {string[]} */
function useRecipients(chosen) {
  const sessions = listed.use().filter((session) => session.state !== "closed");
  const people = members.use().value?.filter((member) => !member.revoked && member.id !== me.value.id) ?? [];
  // A recipient who has gone stays chosen, so that a draft never goes to the room by surprise.
  return [
    ...new Set(["", ...sessions.map((session) => session.id), ...people.map((member) => member.session_id), chosen]),
  ];
}

/** @param {{sent: () => void}} props @returns {import("./dom.js").Child} */
export function Composer({ sent }) {
  const { text, to, kind: chosen, replying } = draft.use();
  const { thread } = route.use();
  useNames();
  const recipients = useRecipients(to).map((id) =>
    el("option", { key: id, value: id }, id ? `To ${nameOf(id)}` : "To the room"),
  );
  /** @type {MessageKind[]} */
  const kinds = to ? ["question", "request", "note", "decision"] : ["note", "decision"];
  const kind = kinds.includes(chosen) ? chosen : "note";

  function action() {
    if (!text.trim()) throw new Error("Write something first.");
    if (replying?.isOwed) send({ command: "answer", args: { question_id: replying.id, answer: text } });
    else
      send({
        command: "post",
        args: { kind, text, to: to ? [{ session: to }] : [], thread_id: replying?.id ?? thread },
      });
    change({ text: "", replying: null });
    sent();
  }
  /** @param {(value: string) => Partial<Draft>} changes */
  const on = (changes) => (/** @type {Event & {currentTarget: HTMLInputElement}} */ event) =>
    change(changes(event.currentTarget.value));
  const options = kinds.map((value) =>
    el("option", { key: value, value }, value.charAt(0).toUpperCase() + value.slice(1)),
  );
  const choices = [
    el(
      "select",
      { "aria-label": "To", value: to, onChange: on((value) => ({ to: value, replying: null })) },
      recipients,
    ),
    el(
      "select",
      { "aria-label": "Kind", value: kind, onChange: on((value) => ({ kind: /** @type {MessageKind} */ (value) })) },
      options,
    ),
  ];
  /** @param {boolean} isBusy */
  const footer = (isBusy) =>
    el(
      "div.row.tight",
      {},
      !replying?.isOwed && choices,
      gap(),
      el("span.faint.wide", {}, "Ctrl+Enter"),
      submit(replying?.isOwed ? "Answer" : "Send", isBusy),
    );
  const about =
    replying &&
    el("span.gist", {}, faint(replying.isOwed ? "Answering " : "Replying to ", name(to), ": "), replying.words);
  const placeholder = thread ? "Write in this thread" : "Write a message";
  return h(
    Form,
    { id: "composer", action, footer },
    about &&
      row(
        about,
        button("Cancel", () => change({ replying: null })),
      ),
    el("textarea", {
      id: "words",
      rows: 2,
      "aria-label": "Message",
      placeholder,
      value: text,
      onInput: on((value) => ({ text: value })),
    }),
  );
}
