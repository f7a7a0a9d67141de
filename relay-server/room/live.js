// Keeps what is shown current. An event only says what to read again, so nothing can drift.

import { Refusal, backOff, call, frames, mayPass, rest } from "./api.js";
import { Shared, leaveIfRefused } from "./state.js";
import { useEffect, useState } from "./vendor/hooks.js";
import { wordsOf } from "./wording.js";

/** @import { Event } from "./protocol.js" */
/** @typedef {(event: Event | null) => void} Listener It is given `null` when anything may have changed. */

/** @type {Set<Listener>} */
const listeners = new Set();

export const isConnected = new Shared(/** @type {boolean | null} */ (null));
/** How many readings are failing, and so show what may be out of date. */
export const failing = new Shared(0);
/** Moves on every 20 seconds, since presence and ages change with no event. */
export const beat = new Shared(0);

/** @param {Listener} listener @returns {() => void} */
export function listen(listener) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

export const outdateAll = () => listeners.forEach((listener) => listener(null));

/** Follows the stream for as long as the page is open. @param {number} cursor */
export async function follow(cursor) {
  setInterval(() => document.hidden || beat.set(beat.value + 1), 20_000);
  for (let failures = 0; ; failures++) {
    try {
      // After a break, reading everything again is quicker than going through all that was missed.
      if (isConnected.value === false) cursor = (await call("read_events", { limit: 1 })).last_seq;
      for await (const { name, data } of frames(cursor)) {
        if (name === "gap" || (name === "ready" && isConnected.value === false)) outdateAll();
        if (name === "event") listeners.forEach((listener) => listener(data));
        if (name === "ready") failures = 0;
        if (name === "ready") isConnected.set(true);
      }
    } catch (error) {
      if (leaveIfRefused(error)) return;
    }
    isConnected.set(false);
    await backOff(failures);
  }
}

/** Runs one reading at a time, so that a burst of events costs one, and tries again until it works. */
export class Reader {
  #isWanted = false;
  #isRunning = false;
  isStopped = false;

  /** @param {() => Promise<void>} read @param {(problem: string) => void} refused */
  constructor(read, refused) {
    this.read = read;
    this.refused = refused;
  }

  async again() {
    this.#isWanted = true;
    if (this.#isRunning) return;
    this.#isRunning = true;
    let failures = 0;
    while (this.#isWanted && !this.isStopped) {
      this.#isWanted = false;
      const started = performance.now();
      const error = await this.read().then(
        () => null,
        (cause) => cause,
      );
      const isFailing = error && !leaveIfRefused(error) && (mayPass(error) || error.code === "unauthenticated");
      if (error instanceof Refusal && !isFailing && !this.isStopped) this.refused(wordsOf(error));
      if (error && !(error instanceof Refusal)) reportError(error);
      if (Boolean(isFailing) !== failures > 0) failing.set(failing.value + (isFailing ? 1 : -1));
      failures = isFailing ? failures + 1 : 0;
      this.#isWanted ||= failures > 0;
      // A costly reading rests longer, so that a busy team does not keep the server searching.
      await (failures ? backOff(failures) : rest(Math.min(Math.max(250, 3 * (performance.now() - started)), 3_000)));
    }
    if (failures) failing.set(failing.value - 1);
    this.#isRunning = false;
  }
}

/**
 * What `load` gives, read again after each event whose type matches and whenever `inputs` change.
 * @template T
 * @param {RegExp} events @param {(isStopped: () => boolean) => Promise<T>} load @param {unknown[]} inputs
 * @returns {{value?: T, problem?: string}}
 */
export function useLive(events, load, inputs) {
  const [state, setState] = useState(/** @type {{value?: T, problem?: string}} */ ({}));
  useEffect(() => {
    /** @type {Reader} */
    const reader = new Reader(
      () => load(() => reader.isStopped).then((value) => void (reader.isStopped || setState({ value }))),
      (problem) => setState({ problem }),
    );
    reader.again();
    const stop = listen((event) => void ((!event || events.test(event.type)) && reader.again()));
    return () => {
      reader.isStopped = true;
      stop();
    };
  }, inputs);
  return state;
}

/**
 * What `load` gives, read once: for choices that must not change under someone who is choosing.
 * @template T
 * @param {() => Promise<T>} load @returns {{value?: T, problem?: string}}
 */
export function useOnce(load) {
  const [state, setState] = useState(/** @type {{value?: T, problem?: string}} */ ({}));
  useEffect(() => {
    load().then(
      (value) => setState({ value }),
      (error) => leaveIfRefused(error) || setState({ problem: wordsOf(error) }),
    );
  }, []);
  return state;
}

/**
 * Follows a listing's cursor until it has `wanted` items, or ends.
 * @template Item, Cursor
 * @param {number} wanted @param {() => boolean} isStopped
 * @param {(cursor: Cursor | null, limit: number) => Promise<[Item[], Cursor | null | undefined]>} page
 * @returns {Promise<{items: Item[], hasMore: boolean}>}
 */
export async function gather(wanted, isStopped, page) {
  /** @type {Item[]} */
  const items = [];
  /** @type {Cursor | null} */
  let cursor = null;
  do {
    const [found, next] = await page(cursor, Math.min(wanted - items.length, 100));
    items.push(...found);
    cursor = next ?? null;
  } while (cursor !== null && items.length < wanted && !isStopped());
  return { items, hasMore: cursor !== null };
}
