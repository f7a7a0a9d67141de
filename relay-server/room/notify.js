// The browser's own notifications, for someone who asks for them.

import { el } from "./dom.js";
import { go } from "./route.js";
import { workspace } from "./state.js";
import { keep, recall } from "./storage.js";
import { useState } from "./vendor/hooks.js";

const isOn = () => "Notification" in window && Notification.permission === "granted" && recall("notify") === "on";

/** @returns {import("./dom.js").Child} */
export function NotifySwitch() {
  const [state, setState] = useState({ checked: isOn(), problem: "" });
  /** @param {Event & {currentTarget: HTMLInputElement}} event */
  async function onChange({ currentTarget: { checked } }) {
    setState({ checked, problem: "" });
    keep("notify", checked ? "on" : null);
    if (checked && "Notification" in window) await Notification.requestPermission();
    const problem = "The browser does not allow it. It needs HTTPS, and your permission for this site.";
    if (checked && !isOn()) setState({ checked: false, problem });
  }
  const box = el("input", { type: "checkbox", checked: state.checked, onChange });
  const label = el("label.switch", {}, box, "Notify me when something waits for me");
  return [label, el("p.problem", { role: "alert" }, state.problem)];
}

/** What was waiting when the inbox was last read. @type {Set<string> | null} */
let known = null;

/**
 * Tells of what has newly come to wait. It gives no agent's words, since a locked screen may show it.
 * @param {[string, string][]} waiting The key of each, and what to say of it.
 */
export function announce(waiting) {
  const news = waiting.filter(([key]) => known?.has(key) === false);
  known = new Set(waiting.map(([key]) => key));
  const [first] = news;
  if (!first || !isOn() || document.hasFocus()) return;
  const body = news.length > 1 ? `${news.length} things wait for you.` : first[1];
  try {
    new Notification(`${workspace} · Relay`, { body, tag: first[0] }).onclick = () => {
      window.focus();
      go({ view: "inbox" });
    };
  } catch {
    // Phones give notifications only to a service worker, and the title's count remains.
  }
}
