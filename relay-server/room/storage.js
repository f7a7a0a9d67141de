// What the page keeps in the browser, apart for each workspace. A browser may refuse to keep anything.

/** @typedef {"localStorage" | "sessionStorage"} Shelf */

/** What could not be stored, for as long as the page is open. @type {Map<string, string | null>} */
const unstored = new Map();

/** @param {string} name @returns {string} */
export const keyOf = (name) => `relay-${name} ${location.pathname}`;

/** @param {string} name @param {Shelf} [shelf] @returns {string | null} */
export function recall(name, shelf = "localStorage") {
  if (unstored.has(name)) return unstored.get(name) ?? null;
  try {
    return window[shelf].getItem(keyOf(name));
  } catch {
    return null;
  }
}

/** @param {string} name @param {string | null} value @param {Shelf} [shelf] */
export function keep(name, value, shelf = "localStorage") {
  try {
    if (value === null) window[shelf].removeItem(keyOf(name));
    else window[shelf].setItem(keyOf(name), value);
    unstored.delete(name);
  } catch {
    unstored.set(name, value);
  }
}

/** @template T @param {string} name @param {T} otherwise @param {Shelf} [shelf] @returns {T} */
export function recallJson(name, otherwise, shelf) {
  try {
    return JSON.parse(recall(name, shelf) ?? "null") ?? otherwise;
  } catch {
    return otherwise;
  }
}
