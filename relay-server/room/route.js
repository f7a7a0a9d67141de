// The view, as the part of the address after `#`. A browser never sends that to a server or its log.

import { Shared } from "./state.js";

/**
 * @typedef {object} Route
 * @property {string} [view] The overview unless it says otherwise.
 * @property {string} [q] Words to find in messages.
 * @property {string} [session]
 * @property {string} [thread]
 * @property {string} [kind]
 * @property {string} [at] The `seq` of the message to open at.
 * @property {string} [mark] Words to mark in messages, without leaving any out.
 * @property {string} [job] The job that is open, over any view.
 * @property {string} [mode] How the backlog is shown: as a board, a `graph` or its `queues`.
 * @property {string} [lane] The board's column, where only one fits.
 * @property {string} [words] Words to find in jobs.
 * @property {string} [queue]
 * @property {string} [find] Words to find in sessions.
 * @property {string} [older]
 * @property {string} [join] An invitation's code.
 */

/** @returns {Route} */
function current() {
  /** @type {Route} */
  const place = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const isOfMessages = place.q || place.session || place.thread || place.kind;
  return isOfMessages ? { view: "messages", ...place } : place;
}

export const route = new Shared(current());
// This comes as a link is followed. `hashchange` comes later, and a key could reach the old view first.
addEventListener("popstate", () => (current().join ? location.reload() : route.set(current())));

/** The address of this view with some changes. @param {Route} changes @returns {string} */
export function linkTo(changes) {
  const entries = Object.entries({ ...route.value, ...changes }).filter(([, value]) => value);
  return entries.length ? `#${new URLSearchParams(entries)}` : "#";
}

/** Goes there, as a step that Back undoes. @param {Route} changes */
export function go(changes) {
  history.pushState(null, "", linkTo(changes));
  route.set(current());
}

/** Goes there in place, as while someone types. @param {Route} changes */
export function adjust(changes) {
  history.replaceState(null, "", linkTo(changes).replace(/^#$/, location.pathname));
  route.set(current());
}

/** Focuses something that a change of view is about to show, before the next key can arrive. @param {string} id */
export const focusSoon = (id) => queueMicrotask(() => document.getElementById(id)?.focus());

/** All of the messages, whatever was being looked for. @type {Route} */
export const MESSAGES = { view: "messages", q: "", session: "", thread: "", kind: "", at: "", mark: "", job: "" };

/** The whole board, whatever was being looked for. @type {Route} */
export const BOARD = { view: "board", mode: "", lane: "", words: "", queue: "", job: "" };
