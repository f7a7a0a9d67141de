// What has been typed and not sent. It stays in the browser until it is sent or discarded.

import { Shared, me } from "./state.js";
import { keep, recallJson } from "./storage.js";

/**
 * @typedef {object} Draft
 * @property {string} about What it was for.
 * @property {string} text The words in it, for when its form has gone.
 * @property {Record<string, string>} fields
 */

/** Moves on when a draft changes, or its form comes or goes. */
export const draftChanges = new Shared(0);
/** The keys of the drafts whose forms are on the page. @type {string[]} */
const shown = [];

const shelf = () => `drafts ${me.value.id}`;
/** Another tab may have changed them. @returns {Record<string, Draft>} */
const stored = () => recallJson(shelf(), /** @type {Record<string, Draft>} */ ({}));
const changed = () => draftChanges.set(draftChanges.value + 1);

/** @param {string} key @returns {Record<string, string>} */
export const draftOf = (key) => stored()[key]?.fields ?? {};

/** @param {string} key @param {Draft | null} draft */
export function keepDraft(key, draft) {
  keep(shelf(), JSON.stringify({ ...stored(), [key]: draft ?? undefined }));
  changed();
}

export const forgetDrafts = () => keep(shelf(), null);

/** Notes that a draft's form is on the page. @param {string} key @returns {() => void} For when it has gone. */
export function showDraft(key) {
  shown.push(key);
  changed();
  return () => {
    shown.splice(shown.indexOf(key), 1);
    changed();
  };
}

/** @returns {[string, Draft][]} Those with words in them that no form on the page shows. */
export const strayDrafts = () => Object.entries(stored()).filter(([key, { text }]) => text && !shown.includes(key));
