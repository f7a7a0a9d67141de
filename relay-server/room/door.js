// Getting in: by an invitation's link, a pasted token, or the host's own authentication.

import { Refusal, call, keepToken, post, randomId } from "./api.js";
import { byId, onSubmit } from "./dom.js";

/** @typedef {import("./api.js").Json} Json */

export const workspace = location.pathname.split("/").at(-2) ?? "";

/** @returns {Promise<{member: Json, agent_token?: string, person_token?: string}>} */
export async function enter() {
  const code = /^#join=(.+)/.exec(location.hash)?.[1];
  const known = await identify().catch((/** @type {Refusal} */ error) => error);
  if (!(known instanceof Refusal)) {
    // Someone who is a member already must not use up an invitation, or lose their token to it.
    forgetLink();
    return { member: known };
  }
  const entered = await (code ? join(code) : signIn(known.code === "unauthenticated" ? "" : known.message));
  byId("door").hidden = true;
  byId("door").reset();
  return entered;
}

function forgetLink() {
  history.replaceState(null, "", location.pathname);
}

/** @returns {Promise<Json>} */
async function identify() {
  const { member, verified, session_id } = await call("identify");
  // Someone whom an agent invited can follow and write before anyone has confirmed them.
  if (verified || (member?.unconfirmed && session_id === member.session_id)) return member;
  keepToken(null);
  throw new Refusal({ code: "forbidden", message: "That is an agent's token. This page needs your person token." });
}

/** @param {string} code @returns {Promise<any>} */
function join(code) {
  const request_id = randomId();
  const about = "You have been invited to follow this team's agents and to bring your own.";
  return ask([`Join ${workspace}`, about, "Your name", "Join", ""], "text", async (name) => {
    const joined = await post("join", { code, name, request_id });
    keepToken(joined.person_token);
    forgetLink();
    return joined;
  });
}

/** @param {string} problem @returns {Promise<{member: Json}>} */
function signIn(problem) {
  const about = "Open an invitation's link, or paste your person token. The owner gets one from relay init --tokens.";
  return ask([workspace, about, "Person token", "Sign in", problem], "password", async (token) => {
    if (!/^[!-~]+$/.test(token)) throw new Error("A token has no spaces or accents. Copy it again.");
    keepToken(token);
    try {
      return { member: await identify() };
    } catch (error) {
      keepToken(null);
      throw error;
    }
  });
}

/**
 * @template T
 * @param {string[]} words For the title, the explanation, the label, the button and any problem.
 * @param {string} type @param {(entry: string) => Promise<T>} attempt @returns {Promise<T>}
 */
function ask(words, type, attempt) {
  const form = byId("door");
  ["h1", ".faint", "label span", "button", ".problem"].forEach((part, index) => (form.querySelector(part).textContent = words[index]));
  form.hidden = false;
  form.elements.entry.type = type;
  form.elements.entry.focus();
  return new Promise((resolve) => onSubmit(form, async ({ entry }) => resolve(await attempt(entry.trim()))));
}
