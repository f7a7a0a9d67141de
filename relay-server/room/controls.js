// Buttons, fields and forms, and what happens when they are used.

import { wordsOf } from "./api.js";
import { el } from "./dom.js";
import { leaveIfRefused } from "./state.js";
import { useEffect, useLayoutEffect, useRef, useState } from "./vendor/hooks.js";
import { h } from "./vendor/preact.js";

/** @import { Child } from "./dom.js" */

/** How long a button that settles something must have stood still before it can be pressed. */
const STEADY_MS = 500;

let toastTimer = 0;

/** @param {string} message */
export function toast(message) {
  const place = document.getElementById("toast");
  place?.replaceChildren(message);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => place?.replaceChildren(), 6_000);
}

/**
 * Runs what a control does, once at a time, and shows any failure.
 * @param {(problem: string) => void} show @returns {[boolean, (action: () => unknown) => Promise<void>]}
 */
function useAction(show) {
  const [isBusy, setBusy] = useState(false);
  const running = useRef(false);
  /** @param {() => unknown} action */
  async function run(action) {
    if (running.current) return;
    running.current = true;
    setBusy(true);
    try {
      await action();
    } catch (error) {
      if (!leaveIfRefused(error)) show(wordsOf(error));
    }
    running.current = false;
    setBusy(false);
  }
  return [isBusy, run];
}

/** @typedef {{label: Child, action: () => unknown, look: string, more?: Record<string, unknown>}} ButtonProps */

/** @param {ButtonProps} props @returns {Child} */
function Button({ label, action, look, more }) {
  const [isBusy, run] = useAction(toast);
  // It is never `disabled`, which would drop the focus.
  return el(`button.${look}`, { type: "button", "aria-disabled": isBusy, onClick: () => run(action), ...more }, label);
}

/**
 * @param {Child} label @param {() => unknown} action @param {string} [look] @param {Record<string, unknown>} [more]
 * @returns {Child}
 */
export const button = (label, action, look = "quiet", more) => h(Button, { label, action, look, more });

/** Each settling button's check of whether it has moved. @type {Set<() => void>} */
const placeChecks = new Set();
new MutationObserver(() => placeChecks.forEach((check) => check())).observe(document.body, {
  subtree: true,
  childList: true,
  characterData: true,
  attributeFilter: ["open", "class"],
});

/** Where an element is within what scrolls it. @param {HTMLElement} element @returns {string} */
function placeOf(element) {
  const { top, left, width } = element.getBoundingClientRect();
  const scrolled = element.closest(".scroll")?.scrollTop ?? 0;
  return `${Math.round((top + scrolled) / 4)} ${Math.round(left / 4)} ${width > 0}`;
}

/** @param {ButtonProps} props @returns {Child} */
function SettlingButton({ label, action, look }) {
  const [isBusy, run] = useAction(toast);
  const [isSteady, setSteady] = useState(false);
  const element = useRef(/** @type {HTMLElement | null} */ (null));
  const press = useRef({ isSteady: false, beganSteady: true }).current;
  useLayoutEffect(() => {
    let place = "";
    let timer = 0;
    const check = () => {
      const now = element.current ? placeOf(element.current) : "";
      if (now === place) return;
      place = now;
      setSteady((press.isSteady = false));
      clearTimeout(timer);
      timer = setTimeout(() => setSteady((press.isSteady = true)), STEADY_MS);
    };
    check();
    placeChecks.add(check);
    return () => {
      placeChecks.delete(check);
      clearTimeout(timer);
    };
  }, []);
  /** @param {MouseEvent} event */
  function onClick({ detail }) {
    // A key acts on what has the focus, which no move changes. A pointer acts on whatever is under it.
    if (detail === 0 || (detail === 1 && press.isSteady && press.beganSteady)) run(action);
  }
  const onPointerDown = () => (press.beganSteady = press.isSteady);
  const properties = { type: "button", ref: element, "aria-disabled": isBusy || !isSteady, onClick, onPointerDown };
  return el(`button.${look}`, properties, label);
}

/**
 * A button that decides something. It takes no second click of a double click, and no click that began
 * just after it appeared or moved, since that was aimed at something else.
 * @param {Child} label @param {() => unknown} action @param {string} [look] @returns {Child}
 */
export const settling = (label, action, look = "") => h(SettlingButton, { label, action, look });

/**
 * @typedef {object} FormProps
 * @property {(fields: Record<string, string>, form: HTMLFormElement) => unknown} action
 * @property {(isBusy: boolean) => Child} footer Its buttons.
 * @property {Child} [children]
 * @property {string} [id]
 */

/** Submits by its button, Enter in a field, or Ctrl+Enter in a text area. @param {FormProps} props @returns {Child} */
export function Form({ action, footer, children, id }) {
  const [problem, setProblem] = useState("");
  const [isBusy, run] = useAction(setProblem);
  /** @param {SubmitEvent & {currentTarget: HTMLFormElement}} event */
  function onSubmit(event) {
    event.preventDefault();
    const form = event.currentTarget;
    setProblem("");
    run(() => action(/** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form))), form));
  }
  /** @param {KeyboardEvent & {currentTarget: HTMLFormElement}} event */
  function onKeyDown(event) {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    event.currentTarget.requestSubmit();
  }
  return el("form", { id, onSubmit, onKeyDown }, children, el("p.problem", { role: "alert" }, problem), footer(isBusy));
}

/** @param {string} label @param {boolean} isBusy @returns {Child} */
export const submit = (label, isBusy) => el("button.primary", { "aria-disabled": isBusy }, label);

/** @param {string} label @param {Record<string, unknown>} properties @param {string} [kind] @returns {Child} */
export const field = (label, properties, kind = "input") =>
  el("label", {}, label, el(kind, { autocomplete: "off", ...properties }));

/** @param {FocusEvent & {currentTarget: HTMLInputElement}} event */
const selectAll = (event) => event.currentTarget.select();

/** Shows something to pass on, selected for copying. @param {string} label @param {string} value @returns {Child} */
export const copyable = (label, value) => field(label, { value, readOnly: true, onFocus: selectAll });

/**
 * A search box that reports its words once the typing pauses.
 * @param {{id: string, label: string, value: string, search: (words: string) => void}} props @returns {Child}
 */
export function SearchBox({ id, label, value, search }) {
  const [words, setWords] = useState(value);
  useEffect(() => setWords((typed) => (typed.trim() === value ? typed : value)), [value]);
  useEffect(() => {
    const timer = setTimeout(() => words.trim() === value || search(words.trim()), 200);
    return () => clearTimeout(timer);
  }, [words]);
  /** @param {InputEvent & {currentTarget: HTMLInputElement}} event */
  const onInput = (event) => setWords(event.currentTarget.value);
  return el("input", {
    id,
    type: "search",
    placeholder: label,
    "aria-label": label,
    maxLength: 200,
    value: words,
    onInput,
  });
}

/** When what has the focus goes, as a dismissed card does, gives it to the next card or to what held it. */
export function keepFocus() {
  /** @type {(Element | null | undefined)[]} */
  let heirs = [];
  addEventListener("focusin", ({ target }) => {
    const focused = /** @type {Element} */ (target);
    const card = focused.closest("article");
    heirs = [focused, card, card?.nextElementSibling, card?.previousElementSibling, focused.closest("section")];
  });
  new MutationObserver(() => {
    if (document.activeElement !== document.body || heirs[0]?.isConnected !== false) return;
    const heir = heirs.find((it) => it?.isConnected && it.matches("article, section"));
    if (heir instanceof HTMLElement) heir.tabIndex = Math.max(heir.tabIndex, -1);
    if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
  }).observe(document.body, { subtree: true, childList: true });
}
