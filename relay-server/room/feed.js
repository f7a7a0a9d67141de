// The messages on screen: the newest that pass a filter, and as many earlier ones as were asked for.

import { call, unlessGone } from "./api.js";
import { Reader, listen } from "./live.js";
import { learn } from "./names.js";
import { Shared } from "./state.js";

/** @import { BrowseMessages, Event, MessageEntry } from "./protocol.js" */

const PAGE = 30;
const LONGEST_PAGE = 100;
/** With more pages of news than this, it starts again from the newest. */
const MOST_NEW_PAGES = 10;

export class Feed {
  /** Oldest first. */
  shown = new Shared({ entries: /** @type {MessageEntry[]} */ ([]), hasEarlier: false, isReading: true, problem: "" });
  /** @type {Map<string, MessageEntry>} */
  #entries = new Map();
  /** Where the earlier ones go on: nowhere if null, and from the newest if undefined. @type {number | null | undefined} */
  #cursor = undefined;
  /** No message before this one is news. */
  #seenUpTo = 0;
  #lacking = PAGE;
  #reach;
  #hasNews = false;
  /** @type {Set<string>} */
  #changed = new Set();
  #reader = new Reader(
    () => this.#read(),
    (problem) => this.#show(problem),
  );

  /** @param {BrowseMessages} filter @param {number} [reach] The `seq` of a message to read back to at the start. */
  constructor(filter, reach = Infinity) {
    this.filter = filter;
    this.#reach = reach;
  }

  /** @returns {() => void} What stops it. */
  start() {
    const stop = listen((event) => this.#hear(event));
    this.#reader.again();
    return () => {
      this.#reader.isStopped = true;
      stop();
    };
  }

  showEarlier() {
    this.#lacking = PAGE;
    this.#show();
    this.#reader.again();
  }

  /** Lets go of all but the newest, for a reader who is following them. @param {number} count */
  trim(count) {
    const { entries } = this.shown.value;
    if (entries.length <= 2 * count || this.#lacking > 0) return;
    entries.slice(0, -count).forEach(({ message }) => this.#entries.delete(message.id));
    this.#cursor = entries.at(-count)?.message.seq;
    this.#show();
  }

  /** @param {Event | null} event */
  #hear(event) {
    if (event && !("message_id" in event)) return;
    this.#hasNews ||= !event || event.type === "message.sent";
    // A decision that comes or goes may change which of the others are in conflict.
    const movesDecisions =
      event?.type === "message.ended" || (event?.type === "message.sent" && event.kind === "decision");
    for (const [id, { message }] of this.#entries) {
      if (!event || id === event.message_id || (movesDecisions && message.kind === "decision")) this.#changed.add(id);
    }
    // Its page may be on its way, from before this change.
    if (event && event.type !== "message.sent") this.#changed.add(event.message_id);
    this.#reader.again();
  }

  /** @param {number | undefined} cursor @param {number} limit */
  async #page(cursor, limit) {
    const page = await call("browse_messages", { ...this.filter, cursor, limit });
    learn(Object.entries(page.names));
    page.entries.forEach((entry) => this.#entries.set(entry.message.id, entry));
    return {
      count: page.entries.length,
      next: page.next_cursor ?? null,
      newest: page.entries[0]?.message.seq ?? page.next_cursor ?? 0,
    };
  }

  async #readNews() {
    const first = await this.#page(undefined, PAGE);
    let { next } = first;
    for (let pages = 1; next !== null && next > this.#seenUpTo; pages++) {
      if (pages === MOST_NEW_PAGES) {
        for (const [id, { message }] of this.#entries) if (message.seq < next) this.#entries.delete(id);
        this.#cursor = next;
        break;
      }
      ({ next } = await this.#page(next, PAGE));
    }
    this.#seenUpTo = Math.max(this.#seenUpTo, first.newest);
  }

  /** @param {string} id */
  async #readAgain(id) {
    const entry = this.#entries.get(id);
    if (!entry) return;
    const detail = await unlessGone(call("read_message", { event_id: id, peek: true }));
    if (detail) this.#entries.set(id, { ...entry, ...detail });
    else this.#entries.delete(id);
  }

  async #read() {
    while (this.#lacking > 0 && this.#cursor !== null && !this.#reader.isStopped) {
      const { count, next, newest } = await this.#page(this.#cursor, this.#lacking);
      if (this.#cursor === undefined) this.#seenUpTo = newest;
      this.#cursor = next;
      this.#lacking = next !== null && next > this.#reach ? LONGEST_PAGE : this.#lacking - count;
      this.#show();
    }
    this.#lacking = 0;
    this.#reach = Infinity;
    if (this.#hasNews) {
      this.#hasNews = false;
      await this.#readNews().catch((error) => {
        this.#hasNews = true;
        throw error;
      });
      this.#show();
    }
    for (const id of [...this.#changed].reverse()) {
      if (this.#reader.isStopped) return;
      this.#changed.delete(id);
      await this.#readAgain(id).catch((error) => {
        this.#changed.add(id);
        throw error;
      });
    }
    this.#show();
  }

  /** @param {string} [problem] */
  #show(problem = "") {
    const entries = [...this.#entries.values()].sort((a, b) => a.message.seq - b.message.seq);
    const hasEarlier = typeof this.#cursor === "number";
    this.shown.set({ entries, hasEarlier, isReading: !problem && this.#lacking > 0 && this.#cursor !== null, problem });
  }
}
