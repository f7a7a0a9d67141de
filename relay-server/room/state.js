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

/** @returns {boolean} */
export const isConfirmed = () => !me.value.unconfirmed;

/** Signs out every tab. */
export function signOut() {
  keep("token", null);
  location.reload();
}

/**
 * Goes back to the door, which says why. While any tab is fetching new tokens, the old one's refusal is no news.
 * @param {unknown} error @returns {boolean} Whether the page is leaving.
 */
export function leaveIfRefused(error) {
  const isRefused = error instanceof Refusal && error.code === "unauthenticated";
  if (!isRefused || !me.value.id || recall("joining") || error.token !== recall("token")) return false;
  location.reload();
  return true;
}
