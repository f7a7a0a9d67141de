// Forms and their fields.

import { Refusal } from "./api.js";
import { useAction } from "./controls.js";
import { el } from "./dom.js";
import { draftOf, keepDraft, showDraft } from "./drafts.js";
import { useGuard } from "./guard.js";
import { warn } from "./toasts.js";
import { useLayoutEffect, useRef, useState } from "./vendor/hooks.js";
import { h } from "./vendor/preact.js";
import { wordsOf } from "./wording.js";

/** @import { Child } from "./dom.js" */
/** @typedef {Record<string, string>} Fields */

/**
 * @typedef {object} FormProps
 * @property {(fields: Fields) => unknown} action
 * @property {(isBusy: boolean, run: (action: (fields: Fields) => unknown) => void) => Child} footer Its buttons.
 *   One that does something else with the fields gives that to `run`.
 * @property {{key: string, about: string}} [draft] Where what is typed is kept until an action has worked.
 * @property {Child} [children]
 * @property {string} [id]
 */

/** @param {HTMLFormElement} form @returns {Fields} */
const fieldsOf = (form) => /** @type {Fields} */ (Object.fromEntries(new FormData(form)));

/** @param {HTMLFormElement} form @param {Fields} fields */
function fill(form, fields) {
  for (const [name, value] of Object.entries(fields)) {
    const control = /** @type {HTMLInputElement | null} */ (form.elements.namedItem(name));
    if (control?.type === "checkbox") control.checked = Boolean(value);
    else if (control) control.value = value;
  }
}

/** Keeps only the fields that were touched. @param {HTMLFormElement} form @param {string} name @param {{key: string, about: string}} draft */
function keepField(form, name, { key, about }) {
  const fields = { ...draftOf(key), [name]: fieldsOf(form)[name] ?? "" };
  const typed = /** @type {NodeListOf<HTMLInputElement>} */ (form.querySelectorAll("textarea, input:not([type])"));
  const text = Array.from(typed, (control) => fields[control.name]?.trim()).filter(Boolean);
  keepDraft(key, { about, fields, text: text.join("\n") });
}

/** Submits by its button, Enter in a field, or Ctrl+Enter in a text area. @param {FormProps} props @returns {Child} */
export function Form({ action, footer, draft, children, id }) {
  const [problem, setProblem] = useState("");
  const ref = useRef(/** @type {HTMLFormElement | null} */ (null));
  const [isBusy, attempt] = useAction(setProblem);
  useLayoutEffect(() => {
    if (!draft || !ref.current) return;
    fill(ref.current, draftOf(draft.key));
    return showDraft(draft.key);
  }, [draft?.key]);

  /** @param {(fields: Fields) => unknown} chosen */
  function run(chosen) {
    const fields = ref.current ? fieldsOf(ref.current) : {};
    setProblem("");
    attempt(async () => {
      try {
        await chosen(fields);
      } catch (error) {
        // A card whose question was settled by another is about to go, and would take the reason with it.
        const isOvertaken = error instanceof Refusal && ["conflict", "not_found"].includes(error.code);
        if (isOvertaken && ref.current?.closest("article")) return warn(wordsOf(error));
        throw error;
      }
      if (draft) keepDraft(draft.key, null);
    });
  }
  /** @param {SubmitEvent} event */
  function onSubmit(event) {
    event.preventDefault();
    run(action);
  }
  /** @param {KeyboardEvent} event */
  function onKeyDown(event) {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    if (!event.repeat) ref.current?.requestSubmit();
  }
  /** @param {Event & {target: HTMLInputElement}} event */
  const onInput = ({ target }) => draft && ref.current && target.name && keepField(ref.current, target.name, draft);
  const properties = { id, ref, onSubmit, onKeyDown, onInput };
  return el("form", properties, children, el("p.problem", { role: "alert" }, problem), footer(isBusy, run));
}

/** @param {{label: string, isBusy: boolean}} props @returns {Child} */
const Submit = ({ label, isBusy }) => el("button.primary", useGuard(isBusy), label);

/** @param {string} label @param {boolean} isBusy @returns {Child} */
export const submit = (label, isBusy) => h(Submit, { label, isBusy });

/** @param {string} label @param {Record<string, unknown>} properties @param {string} [kind] @returns {Child} */
export const field = (label, properties, kind = "input") =>
  el("label", {}, label, el(kind, { autocomplete: "off", ...properties }));

/** @param {Child} label @param {Record<string, unknown>} properties @returns {Child} */
export const tick = (label, properties) =>
  el("label.switch", {}, el("input", { type: "checkbox", ...properties }), label);

/** @param {FocusEvent & {currentTarget: HTMLInputElement}} event */
const selectAll = (event) => event.currentTarget.select();

/** Shows something to pass on, selected for copying. @param {string} label @param {string} value @returns {Child} */
export const copyable = (label, value) => field(label, { value, readOnly: true, onFocus: selectAll });
