// Buttons and the search box, and what happens when they are used.

import { el } from "./dom.js";
import { useGuard } from "./guard.js";
import { leaveIfRefused } from "./state.js";
import { warn } from "./toasts.js";
import { useEffect, useRef, useState } from "./vendor/hooks.js";
import { h } from "./vendor/preact.js";
import { wordsOf } from "./wording.js";

/** @import { Child } from "./dom.js" */

/**
 * Runs what a control does, once at a time, and shows any failure: beside the control, if that is still there.
 * @param {(problem: string) => void} [show] @returns {[boolean, (action: () => unknown) => Promise<void>]}
 */
export function useAction(show = warn) {
  const [isBusy, setBusy] = useState(false);
  const now = useRef({ isRunning: false, isGone: false }).current;
  useEffect(() => () => void (now.isGone = true), []);
  /** @param {() => unknown} action */
  async function run(action) {
    if (now.isRunning) return;
    now.isRunning = true;
    setBusy(true);
    try {
      await action();
    } catch (error) {
      if (!leaveIfRefused(error)) (now.isGone ? warn : show)(wordsOf(error));
    }
    now.isRunning = false;
    setBusy(false);
  }
  return [isBusy, run];
}

/** @typedef {{label: Child, action: () => unknown, look: string, more?: Record<string, unknown>}} ButtonProps */

/** @param {ButtonProps} props @returns {Child} */
function Button({ label, action, look, more }) {
  const [isBusy, run] = useAction();
  // It is never `disabled`, which would drop the focus.
  const state = { "aria-disabled": isBusy, "aria-busy": isBusy };
  return el(`button.${look}`, { type: "button", onClick: () => run(action), ...state, ...more }, label);
}

/**
 * @param {Child} label @param {() => unknown} action @param {string} [look] @param {Record<string, unknown>} [more]
 * @returns {Child}
 */
export const button = (label, action, look = "quiet", more) => h(Button, { label, action, look, more });

/** @param {ButtonProps} props @returns {Child} */
function SettlingButton({ label, action, look }) {
  const [isBusy, run] = useAction();
  return el(`button.${look}`, { type: "button", ...useGuard(isBusy, () => run(action)) }, label);
}

/**
 * A button that decides something, and so is guarded.
 * @param {Child} label @param {() => unknown} action @param {string} [look] @returns {Child}
 */
export const settling = (label, action, look = "") => h(SettlingButton, { key: label, label, action, look });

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
