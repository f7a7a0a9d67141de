// The server's JSON API and event stream. Paths are relative, so the page works under any prefix.

/** @typedef {Record<string, any>} Json A value whose shape schema.json gives. */

const TOKEN_KEY = `relay-token ${location.pathname}`;
/** The server writes at least every 15 seconds, so a longer silence is a dead connection. */
const SILENCE_MS = 40_000;

export class Refusal extends Error {
  /** @param {Json} error */
  constructor({ code, message }) {
    super(message);
    this.code = String(code);
  }

  get mayPass() {
    return ["unavailable", "outcome_unknown", "rate_limited"].includes(this.code);
  }
}

/** Kept in memory as well, for a browser that refuses storage. @type {string | null} */
let token = null;
try {
  token = localStorage.getItem(TOKEN_KEY);
} catch {}

/** @param {string | null} value */
export function keepToken(value) {
  token = value;
  try {
    if (value === null) localStorage.removeItem(TOKEN_KEY);
    else localStorage.setItem(TOKEN_KEY, value);
  } catch {}
}

/** @returns {string} */
export function randomId() {
  const words = crypto.getRandomValues(new Uint32Array(4));
  return Array.from(words, (word) => word.toString(36)).join("-");
}

/** @param {string} path @param {RequestInit} options @returns {Promise<Response>} */
async function request(path, options) {
  const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
  const unreachable = { code: "unavailable", message: "The server cannot be reached. Try again." };
  const response = await fetch(path, { ...options, headers }).catch(() => null);
  if (response?.ok) return response;
  throw new Refusal((await response?.json().catch(() => null)) ?? unreachable);
}

/** @param {string} path @param {Json} body @returns {Promise<Json>} */
export async function post(path, body) {
  const options = { method: "POST", body: JSON.stringify(body), signal: AbortSignal.timeout(30_000) };
  return (await request(path, options)).json();
}

/** @param {string} command @param {Json} [args] @returns {Promise<Json>} */
export function call(command, args = {}) {
  return post("call", { command, arguments: args });
}

/** The request id of each call whose reply was lost. @type {Map<string, string>} */
const inDoubt = new Map();

/**
 * Makes a call that must happen once. Repeating it after a failure repeats its request id.
 * @param {string} command @param {Json} [args] @returns {Promise<Json>}
 */
export async function callOnce(command, args = {}) {
  const content = JSON.stringify([command, args]);
  const request_id = inDoubt.get(content) ?? randomId();
  inDoubt.set(content, request_id);
  const reply = await call(command, { ...args, request_id });
  inDoubt.delete(content);
  return reply;
}

/**
 * Yields the stream's frames until it breaks. EventSource cannot send a token in a header.
 * @param {number} after
 * @returns {AsyncGenerator<{name: string, id: number | null, data: Json}>}
 */
export async function* frames(after) {
  const abort = new AbortController();
  let silence = setTimeout(() => abort.abort(), SILENCE_MS);
  try {
    const response = await request(`events?after=${after}`, { signal: abort.signal });
    const reader = /** @type {ReadableStream} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
    for (let unread = "", chunk; !(chunk = await reader.read()).done; ) {
      clearTimeout(silence);
      silence = setTimeout(() => abort.abort(), SILENCE_MS);
      const texts = (unread + chunk.value).split("\n\n");
      unread = texts.pop() ?? "";
      for (const lines of texts.map((text) => text.split("\n"))) {
        /** @param {string} name */
        const field = (name) => lines.find((line) => line.startsWith(`${name}: `))?.slice(name.length + 2);
        const [name = "event", id, data] = ["event", "id", "data"].map(field);
        if (data) yield { name, id: id ? Number(id) : null, data: JSON.parse(data) };
      }
    }
  } finally {
    clearTimeout(silence);
    abort.abort();
  }
}
