// What several parts of the page need to know, and who is signed in.

import { Refusal } from "./api.js";
import { keep, recall } from "./storage.js";
import { useLayoutEffect, useState } from "./vendor/hooks.js";

/** @import { Member } from "./protocol.js" */

/** A value that redraws the components which use it. @template T */
export class Shared {
  /** @type {Set<(value: T) => void>} */
  #listeners = new Set();

  /** @param {T} value */
  constructor(value) {
    this.value = value;
  }

  /** @param {T} value */
  set(value) {
    this.value = value;
    this.#listeners.forEach((listener) => listener(value));
  }

  /** @returns {T} */
  use() {
    const [, redraw] = useState(this.value);
    useLayoutEffect(() => {
      this.#listeners.add(redraw);
      redraw(this.value);
      return () => void this.#listeners.delete(redraw);
    }, [this]);
    return this.value;
  }
}

export const workspace = location.pathname.split("/").at(-2) ?? "";

/** @type {Shared<Member>} */
export const me = new Shared(
  /** @type {Member} */ ({ id: "", name: "", role: "member", session_id: "", revoked: false }),
);

// These only hide what the server would refuse.
/** @returns {boolean} */
export const administers = () => me.value.role !== "member";
/** @returns {boolean} */
export const owns = () => me.value.role === "owner";

/** Signs out every tab, and forgets the draft. @param {string | null} why */
export function signOut(why) {
  keep("farewell", why, "sessionStorage");
  keep("draft", null, "sessionStorage");
  keep("token", null);
  location.reload();
}

/** Set while this page replaces its own token, when the old one's refusal is no news. */
export const replacing = { isUnderWay: false };

/** @param {unknown} error @returns {boolean} Whether the page is leaving. */
export function leaveIfRefused(error) {
  const isRefused = error instanceof Refusal && error.code === "unauthenticated";
  if (!isRefused || error.token !== recall("token") || replacing.isUnderWay) return false;
  signOut(
    "You were signed out because your access was revoked, or your tokens were replaced. Ask the owner or an admin.",
  );
  return true;
}
