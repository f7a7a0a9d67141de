// Getting in: by an invitation's link, a pasted token, or the host's own authentication.

import { Refusal, ask, backOff, call, mayPass, randomId, wordsOf } from "./api.js";
import { Form, field, submit } from "./controls.js";
import { el } from "./dom.js";
import { adjust, route } from "./route.js";
import { workspace } from "./state.js";
import { keep, recall, recallJson } from "./storage.js";
import { h } from "./vendor/preact.js";

/** @import { Child } from "./dom.js" */
/** @import { Enrolled, Member, Redeem } from "./protocol.js" */
/** @typedef {(content: Child) => void} Show */

/** @param {string} title @param {...Child} content @returns {Child} */
const door = (title, ...content) =>
  el(
    "main.card.door",
    { id: "door" },
    el("img", { src: "../../room/icon.svg", alt: "", width: 36, height: 36 }),
    el("h1", {}, title),
    ...content,
  );

/** Tries for as long as the server cannot say. @template T @param {Show} show @param {() => Promise<T>} attempt */
export async function persist(show, attempt) {
  for (let failures = 0; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      if (!mayPass(error)) throw error;
    }
    show(
      door(workspace, el("p", { role: "status" }, "Reconnecting…"), el("p.faint", {}, "The server is not answering.")),
    );
    await backOff(failures);
  }
}

/** @param {string | null} token @returns {Promise<Member>} */
async function identify(token) {
  const { member, verified, session_id } = await call("identify", {}, token);
  // Someone whom an agent invited can follow and write before anyone has confirmed them.
  if (member && (verified || (member.unconfirmed && session_id === member.session_id))) return member;
  throw new Refusal({ code: "forbidden", message: "That is an agent's token. This page needs your person token." });
}

/** The request is kept until it is answered: its retry is the only way to the tokens. @param {Redeem} request */
async function redeem(request) {
  keep("joining", JSON.stringify(request));
  try {
    /** @type {Enrolled} */
    const joined = await ask("join", request, null);
    keep("token", joined.person_token ?? null);
    keep("joining", null);
    return joined;
  } catch (error) {
    if (!mayPass(error)) keep("joining", null);
    throw error;
  }
}

/** @returns {Redeem | null} */
const unanswered = () => recallJson("joining", /** @type {Redeem | null} */ (null));

/** @param {HTMLElement | null} input */
const focus = (input) => void queueMicrotask(() => input?.focus());

/** @param {Show} show @param {string} code @returns {Promise<Enrolled>} */
async function join(show, code) {
  const lost = unanswered();
  const joined = lost?.code === code && (await persist(show, () => redeem(lost)).catch(() => null));
  if (joined) return joined;
  return new Promise((resolve) => {
    /** @param {Record<string, string>} fields */
    async function action({ name = "" }) {
      const earlier = unanswered();
      resolve(await redeem(earlier?.code === code ? earlier : { code, name: name.trim(), request_id: randomId() }));
    }
    const about = el("p.faint", {}, "You have been invited to follow this team's agents and to bring your own.");
    const name = field("Your name", { name: "name", required: true, maxLength: 100, ref: focus });
    show(door(`Join ${workspace}`, about, h(Form, { action, footer: (isBusy) => submit("Join", isBusy) }, name)));
  });
}

/** @param {Show} show @param {string | null} why @returns {Promise<Enrolled>} */
function signIn(show, why) {
  return new Promise((resolve) => {
    /** @param {Record<string, string>} fields */
    async function action({ token = "" }) {
      if (!/^[!-~]+$/.test(token.trim())) throw new Error("A token has no spaces or accents. Copy it again.");
      const member = await identify(token.trim()).catch((error) => Promise.reject(new Error(wordsOf(error))));
      keep("token", token.trim());
      resolve({ member });
    }
    const about = "Open an invitation's link, or paste your person token. The owner gets one from relay init --tokens.";
    const token = field("Person token", { name: "token", type: "password", required: true, ref: focus });
    const form = h(Form, { action, footer: (isBusy) => submit("Sign in", isBusy) }, token);
    show(door(workspace, why && el("p.banner", { role: "alert" }, why), el("p.faint", {}, about), form));
  });
}

/** @param {Show} show @returns {Promise<Enrolled>} With tokens, if they have just been issued. */
export async function enter(show) {
  const { join: code } = route.value;
  let why = recall("farewell", "sessionStorage");
  keep("farewell", null, "sessionStorage");
  // Someone who is a member already must not use up an invitation, or lose their token to it.
  const member = await persist(show, () => identify(recall("token"))).catch((/** @type {Refusal} */ refusal) => {
    if (refusal.code !== "unauthenticated") why = refusal.message;
    else if (refusal.token) why = "Your access was revoked, or your tokens were replaced. Ask the owner or an admin.";
    return null;
  });
  const entered = member ? { member } : await (code ? join(show, code) : signIn(show, why));
  adjust({ join: "" });
  return entered;
}
