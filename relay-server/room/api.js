// The server's JSON API and event stream. Paths are relative, so the page works under any prefix.

import { recall } from "./storage.js";

/** @import { Commands } from "./protocol.js" */

/** The server writes at least every 15 seconds, so a longer silence is a dead connection. */
const SILENCE_MS = 40_000;
const UNREACHABLE = { code: "unavailable", message: "The server cannot be reached. Try again." };

export class Refusal extends Error {
  /**
   * @param {{code: string, message: string, field?: string}} error
   * @param {string | null} [token] The one that was sent.
   */
  constructor({ code, message, field }, token = null) {
    super(message);
    this.code = code;
    this.field = field;
    this.token = token;
  }
}

/** Whether trying again may help. @param {unknown} error @returns {boolean} */
export const mayPass = (error) =>
  !(error instanceof Refusal) || ["unavailable", "outcome_unknown", "rate_limited"].includes(error.code);

/** @returns {string} */
export function randomId() {
  const words = crypto.getRandomValues(new Uint32Array(4));
  return Array.from(words, (word) => word.toString(36)).join("-");
}

/** @param {number} ms @returns {Promise<void>} */
export const rest = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** @param {number} failures @returns {Promise<void>} */
export const backOff = (failures) => rest(Math.min(500 * 2 ** failures, 10_000) * (0.5 + Math.random() / 2));

/** @param {string} path @param {RequestInit} options @param {string | null} token @returns {Promise<Response>} */
async function request(path, options, token) {
  const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
  const response = await fetch(path, { ...options, headers }).catch(() => null);
  if (response?.ok) return response;
  // A proxy's own error page is not one of ours.
  const said = await response?.json().catch(() => null);
  throw new Refusal(typeof said?.code === "string" && typeof said.message === "string" ? said : UNREACHABLE, token);
}

/**
 * @template Reply
 * @param {string} path @param {object | null} body @param {string | null} [token] @returns {Promise<Reply>}
 */
export async function ask(path, body, token = recall("token")) {
  const options = { ...(body && { method: "POST", body: JSON.stringify(body) }), signal: AbortSignal.timeout(30_000) };
  const response = await request(path, options, token);
  return response.json().catch(() => Promise.reject(new Refusal(UNREACHABLE)));
}

/**
 * @template {keyof Commands} Name
 * @param {Name} command @param {Commands[Name]["arguments"]} args @param {string | null} [token]
 * @returns {Promise<Commands[Name]["reply"]>}
 */
export const call = (command, args, token) => ask("call", { command, arguments: args }, token);

/**
 * Something that was pruned or is damaged must not keep its neighbours from being shown.
 * @template T @param {Promise<T>} reading @returns {Promise<T | null>}
 */
export const unlessGone = (reading) =>
  reading.catch((error) => (["not_found", "corrupt"].includes(error.code) ? null : Promise.reject(error)));

/**
 * Yields the stream's frames until it breaks. EventSource cannot send a token in a header.
 * @param {number} after
 * @returns {AsyncGenerator<{name: string, data: import("./protocol.js").Event}>}
 */
export async function* frames(after) {
  const token = recall("token");
  const abort = new AbortController();
  let silence = setTimeout(() => abort.abort(), SILENCE_MS);
  try {
    const { body } = await request(`events?after=${after}`, { signal: abort.signal }, token);
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    let unread = "";
    for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
      clearTimeout(silence);
      silence = setTimeout(() => abort.abort(), SILENCE_MS);
      const texts = (unread + chunk.value).split("\n\n");
      unread = texts.pop() ?? "";
      for (const lines of texts.map((text) => text.split("\n"))) {
        /** @param {string} name */
        const field = (name) => lines.find((line) => line.startsWith(`${name}: `))?.slice(name.length + 2);
        const name = field("event") ?? "event";
        const data = field("data");
        if (data && name === "end") throw new Refusal(JSON.parse(data), token);
        if (data) yield { name, data: JSON.parse(data) };
      }
    }
  } finally {
    clearTimeout(silence);
    abort.abort();
  }
}
