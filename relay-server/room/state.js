// What several panes need to know.

import { call } from "./api.js";

/** @typedef {import("./api.js").Json} Json */

export const state = {
  /** The member who is signed in. @type {Json} */
  me: {},
  /** Every session that has been seen, by id. @type {Map<string, Json>} */
  sessions: new Map(),
};

/** @returns {boolean} */
export const administers = () => state.me.role !== "member";
/** @param {Json} session @returns {boolean} */
export const oversees = (session) => administers() || session.own;

/** @param {string | null} id @returns {string} */
export function nameOf(id) {
  if (id === state.me.session_id) return "you";
  const session = id && state.sessions.get(id);
  return session ? (session.kind === "human" ? session.person : session.handle) : (id ?? "relay");
}

/** Looks up those that no listing has shown, such as closed ones. @param {(string | null | undefined)[]} ids */
export async function meet(ids) {
  const strangers = [...new Set(ids)].flatMap((id) => (id && !state.sessions.has(id) ? [id] : []));
  for (const id of strangers) {
    state.sessions.set(id, (await unlessGone(call("read_session", { session: id }))) ?? { id, handle: id });
  }
}

/**
 * Something that was pruned or is damaged must not keep its neighbours from being shown.
 * @param {Promise<Json>} reading @returns {Promise<Json | null>}
 */
export function unlessGone(reading) {
  return reading.catch((error) => {
    if (["not_found", "corrupt"].includes(error.code)) return null;
    throw error;
  });
}
