// What sessions are called.

import { call, unlessGone } from "./api.js";
import { Shared, me } from "./state.js";
import { h } from "./vendor/preact.js";

/** @import { Session } from "./protocol.js" */

/** @type {Map<string, string>} */
const names = new Map();
/** Those that are being looked up, or could not be found. @type {Set<string>} */
const asked = new Set();
const changes = new Shared(0);

/** @param {Session} session @returns {string} */
export const calledBy = (session) => (session.kind === "human" ? session.person : session.handle);

/** @param {Iterable<[string, string]>} pairs Ids and names. */
export function learn(pairs) {
  const news = [...pairs].filter(([id, name]) => names.get(id) !== name);
  news.forEach(([id, name]) => names.set(id, name));
  if (news.length) changes.set(changes.value + 1);
}

/** Looks up one that no listing has shown, such as a closed one. @param {string} id */
function meet(id) {
  asked.add(id);
  unlessGone(call("read_session", { session: id })).then(
    (session) => learn([[id, session ? calledBy(session) : "a hidden or removed session"]]),
    () => asked.delete(id),
  );
}

/** @param {string | null | undefined} id @returns {string} */
export function nameOf(id) {
  if (!id) return "relay";
  if (id === me.value.session_id) return "you";
  if (!names.has(id) && !asked.has(id)) meet(id);
  return names.get(id) ?? "…";
}

/** @param {string} id @returns {string | undefined} */
export const knownName = (id) => (id === me.value.session_id ? "you" : names.get(id));

/** For a component that calls `nameOf`. */
export const useNames = () => void changes.use();

/** @param {{id: string | null | undefined}} props @returns {string} */
function Name({ id }) {
  useNames();
  return nameOf(id);
}

/** @param {string | null | undefined} id @returns {import("./dom.js").Child} */
export const name = (id) => h(Name, { id });

/** @param {string[]} ids @returns {string} */
export const namesOf = (ids) => new Intl.ListFormat("en").format(ids.map(nameOf));
