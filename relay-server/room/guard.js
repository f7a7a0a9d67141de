// The one guard of every button that settles or sends something. It takes no second click of a double click,
// and no click that began just after the button appeared or moved, since that was aimed at something else.

import { useLayoutEffect, useRef, useState } from "./vendor/hooks.js";

/** How long a button must have stood still before it can be pressed. */
const STEADY_MS = 500;

/** Each guarded button's check of whether it has moved. @type {Set<() => void>} */
const placeChecks = new Set();
new MutationObserver(() => placeChecks.forEach((check) => check())).observe(document.body, {
  subtree: true,
  childList: true,
  characterData: true,
  attributeFilter: ["open", "class", "inert"],
});

/** Where an element is within all that scrolls it. @param {HTMLElement} element @returns {string} */
function placeOf(element) {
  const { top, left, width } = element.getBoundingClientRect();
  let scrolled = 0;
  for (let outer = element.parentElement; outer; outer = outer.parentElement) scrolled += outer.scrollTop;
  const isCovered =
    element.closest("[inert]") || (!element.closest("dialog") && document.querySelector("dialog[open]"));
  return `${Math.round((top + scrolled) / 4)} ${Math.round(left / 4)} ${width > 0 && !isCovered}`;
}

/**
 * @param {boolean} isBusy @param {() => void} [press] What a click that is meant does, beyond submitting a form.
 * @returns {Record<string, unknown>} The button's properties.
 */
export function useGuard(isBusy, press) {
  const [isSteady, setSteady] = useState(false);
  const ref = useRef(/** @type {HTMLElement | null} */ (null));
  const now = useRef({ isSteady: false, beganSteady: true }).current;
  useLayoutEffect(() => {
    let place = "";
    let timer = 0;
    const check = () => {
      const found = ref.current ? placeOf(ref.current) : "";
      if (found === place) return;
      place = found;
      now.isSteady = false;
      setSteady(false);
      clearTimeout(timer);
      timer = setTimeout(() => setSteady((now.isSteady = true)), STEADY_MS);
    };
    check();
    placeChecks.add(check);
    return () => {
      placeChecks.delete(check);
      clearTimeout(timer);
    };
  }, []);
  /** @param {MouseEvent} event */
  function onClick(event) {
    // A key acts on what has the focus, which no move changes. A pointer acts on whatever is under it.
    const isMeant = event.detail === 0 || (event.detail === 1 && now.isSteady && now.beganSteady);
    if (isMeant) return press?.();
    event.preventDefault();
    ref.current?.animate({ translate: ["0", "-3px", "3px", "0"] }, 200);
  }
  const onPointerDown = () => (now.beganSteady = now.isSteady);
  return { ref, "aria-disabled": isBusy || !isSteady, "aria-busy": isBusy, onClick, onPointerDown };
}
