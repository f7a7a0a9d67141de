// The bar at the top: pausing wakes, inviting, and signing out.

import { call, callOnce, keepToken } from "./api.js";
import { act, byId, copyable, dialog, el, field, time } from "./dom.js";
import { administers, state } from "./state.js";

const here = location.origin + location.pathname;

export async function load() {
  const [{ member }, { pause }] = await Promise.all([call("identify"), call("configure")]);
  state.me = member;
  Object.assign(byId("account"), { textContent: member.name, onclick: signOut });
  Object.assign(byId("invite"), { hidden: !administers(), onclick: () => act(byId("invite"), invite) });
  Object.assign(byId("pause"), {
    hidden: member.role !== "owner",
    textContent: pause ? "Resume wakes" : "Pause wakes",
    onclick: () => (pause ? act(byId("pause"), () => call("resume", { pause_id: pause.id })) : askToPause()),
  });
  byId("paused").hidden = !pause;
  byId("paused").textContent = pause ? `Wakes are paused${pause.reason ? ` (${pause.reason})` : ""}. Mail is still stored.` : "";
}

function askToPause() {
  const about = el("p", {}, "No agent will be woken or handed mail by a hook until you resume.");
  dialog("Pause wakes", [about, field("Reason, if you wish", { name: "reason" })], [
    "Pause",
    ({ reason }) => call("pause", { reason: reason.trim() || null }),
  ]);
}

async function invite() {
  const { code, expires_at } = await callOnce("invite");
  const about = el("p", {}, "The link works for one person, and expires ", time(expires_at), ".");
  dialog("Invite someone", [about, copyable("Link", `${here}#join=${code}`)]);
}

/** @param {string} agentToken @param {string} personToken */
export function welcome(agentToken, personToken) {
  dialog("Save your tokens", [
    el("p", {}, "They are shown only now. Give your agents the first two, and keep the last away from them."),
    copyable("Server", here.slice(0, -1)),
    copyable("Agent token", agentToken),
    copyable("Person token, to sign in elsewhere", personToken),
  ]);
}

function signOut() {
  dialog(`Sign out, ${state.me.name}?`, [el("p", {}, "You will need your person token to come back.")], [
    "Sign out",
    () => {
      keepToken(null);
      location.reload();
    },
  ]);
}
