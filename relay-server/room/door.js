// Getting in: by an invitation's link, a pasted token, or the host's own authentication.

import { Refusal, ask, backOff, call, mayPass, randomId } from "./api.js";
import { el } from "./dom.js";
import { Form, field, submit } from "./forms.js";
import { adjust, route } from "./route.js";
import { me, workspace } from "./state.js";
import { keep, recall, recallJson } from "./storage.js";
import { toast } from "./toasts.js";
import { h } from "./vendor/preact.js";
import { wordsOf } from "./wording.js";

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
export async function redeem(request) {
  keep("joining", JSON.stringify(request));
  try {
    /** @type {Enrolled} */
    const joined = await ask("join", request, null);
    // Someone for whom the host vouches goes on without a token.
    if (!me.value.id || recall("token")) keep("token", joined.person_token ?? null);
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

/** @param {string} code @param {string} name @returns {Promise<Enrolled>} */
async function joinAs(code, name) {
  const earlier = unanswered();
  if (earlier?.code !== code) return redeem({ code, name, request_id: randomId() });
  try {
    return await redeem({ ...earlier, name });
  } catch (error) {
    if (earlier.name === name) throw error;
    keep("joining", JSON.stringify(earlier));
    if (!(error instanceof Refusal) || error.code !== "unauthenticated") throw error;
  }
  // The request that seemed to fail had arrived.
  const joined = await redeem(earlier);
  toast(`You had already joined as ${earlier.name}, so that is your name here.`);
  return joined;
}

/** @param {Show} show @param {string} code @returns {Promise<Enrolled>} */
function join(show, code) {
  return new Promise((resolve) => {
    /** @param {Record<string, string>} fields */
    const action = async ({ name = "" }) => resolve(await joinAs(code, name.trim()));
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
      const member = await identify(token.trim());
      keep("token", token.trim());
      resolve({ member });
    }
    const about = "Open an invitation's link, or paste your person token. The owner gets one from relay init --tokens.";
    const token = field("Person token", { name: "token", type: "password", required: true, ref: focus });
    const form = h(Form, { action, footer: (isBusy) => submit("Sign in", isBusy) }, token);
    show(door(workspace, why && el("p.banner", { role: "alert" }, why), el("p.faint", {}, about), form));
  });
}

/** @param {Show} show @param {string | undefined} code @returns {Promise<Enrolled>} */
async function getIn(show, code) {
  const token = recall("token");
  let why = null;
  // Someone who is a member already must not use up an invitation, or lose their token to it.
  try {
    const member = await persist(show, () => identify(token));
    if (code) toast("You are a member already, so the invitation is still unused.");
    return { member };
  } catch (refusal) {
    if (!(refusal instanceof Refusal) || refusal.code !== "unauthenticated") why = wordsOf(refusal);
    else if (token) why = "You were signed out: your access was revoked, or your tokens were replaced. Ask an admin.";
  }
  return code ? join(show, code) : signIn(show, why);
}

/** @param {Show} show @returns {Promise<Enrolled>} With tokens, if they have just been issued. */
export async function enter(show) {
  const lost = unanswered();
  const recovered = lost && (await persist(show, () => redeem(lost)).catch(() => null));
  const entered = recovered || (await getIn(show, route.value.join));
  adjust({ join: "" });
  return entered;
}
