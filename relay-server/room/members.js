// The members, their roles and their tokens.

import { act } from "./acts.js";
import { ask, randomId } from "./api.js";
import { claudeCommand, claudeSettings, toolsUrl } from "./connecting.js";
import { button, settling } from "./controls.js";
import { dialog } from "./dialogs.js";
import { actions, code, el, faint, row, strong, tag, time, unread } from "./dom.js";
import { persist, redeem } from "./door.js";
import { copyable, field, tick } from "./forms.js";
import { listing } from "./listings.js";
import { Shared, administers, me, owns } from "./state.js";
import { toast } from "./toasts.js";

/** @import { Child } from "./dom.js" */
/** @import { Enrolled, Member, Role } from "./protocol.js" */

export const members = new Shared(/** @type {{value?: Member[], problem?: string}} */ ({}));

/** Where others reach this page, which may not be where this browser does. @returns {Promise<string>} */
async function address() {
  /** @type {{url: string | null}} */
  const { url } = await ask("address", null).catch(() => ({ url: null }));
  return url ?? location.origin + location.pathname;
}

export async function invite() {
  const [here, { code, expires_at }] = await Promise.all([address(), act("invite", { request_id: randomId() })]);
  const about = el("p", {}, "The link works for one person, and expires ", time(expires_at), ".");
  dialog("Invite someone", [about, copyable("Link", `${here}#join=${code}`)]);
}

/** @param {string} here @returns {Child[]} */
function instructions(here) {
  const commands = `export RELAY_TOKEN=…   # the agent token\nrelay --server ${here.slice(0, -1)} setup claude`;
  return [
    el("p", {}, "To connect an agent, run this on its machine, and start it from the same shell:"),
    listing(commands),
    el("p.faint", {}, "In place of ", code("claude"), " give codex, gemini, opencode, pi or cursor."),
    el(
      "details",
      {},
      el("summary", {}, "With nothing installed"),
      el("p", {}, "Give any MCP client this address, and the agent token as a bearer token."),
      copyable("MCP address", toolsUrl(here)),
      el("p", {}, "For Claude Code, run the command and add the settings to ", code(".claude/settings.local.json"), "."),
      copyable("Command", claudeCommand(here)),
      copyable("Settings", claudeSettings()),
      el("p.faint", {}, "Mail then reaches the model during its turns. Waking it and guarding files take the relay command."),
    ),
  ];
}

/** @param {Enrolled} enrolled */
export async function showTokens({ member, agent_token, person_token }) {
  const isOwn = member.id === me.value.id;
  const about = isOwn ? "Keep the person token away from agents." : `Pass them to ${member.name}.`;
  dialog(isOwn ? "Save your tokens" : `Tokens for ${member.name}`, [
    el("p", {}, `They are shown only now, but Members can issue new ones. ${about}`),
    agent_token && copyable("Agent token", agent_token),
    person_token && copyable("Person token, to sign in elsewhere", person_token),
    ...instructions(await address()),
  ]);
}

/** @param {Member} member @param {boolean} agent_only */
async function issue(member, agent_only) {
  if (agent_only || member.id !== me.value.id) {
    return showTokens(await act("issue_tokens", { member_id: member.id, agent_only }));
  }
  // The token that would repeat a lost call is the one that the call ends, so this goes by a code.
  const { code } = await act("renew_tokens", {});
  const request = { code, name: member.name, request_id: randomId() };
  const goOnWaiting = () => {};
  return showTokens(await persist(goOnWaiting, () => redeem(request)));
}

/** @param {Member} member */
function askForTokens(member) {
  const both = tick("Replace the person token too", { name: "both" });
  const about = "The old agent token stops working at once. Replacing the person token signs out every other browser.";
  dialog(`New tokens for ${member.name}`, [el("p", {}, about), both], ["Issue", ({ both }) => issue(member, !both)]);
}

/** @param {Member} member */
function askForRole(member) {
  const options = ["member", "admin"].map((role) =>
    el("option", { value: role, selected: role === member.role }, role),
  );
  const about = el("p", {}, "An admin reads all mail, decides for every agent, invites people and revokes members.");
  dialog(
    `Role of ${member.name}`,
    [about, field("Role", { name: "role", children: options }, "select")],
    ["Change", ({ role }) => act("set_role", { member_id: member.id, role: /** @type {Role} */ (role) })],
  );
}

/** @param {Member} member */
function askToRevoke(member) {
  const about = el("p", {}, "Their tokens stop working and their sessions are closed. This cannot be undone.");
  dialog(`Revoke ${member.name}?`, [about], ["Revoke", () => act("revoke", { member_id: member.id })]);
}

/** @param {Member} member @returns {Child} */
function card(member) {
  const isOwn = member.id === me.value.id;
  const isBelow = !isOwn && !member.revoked && (owns() || (administers() && member.role === "member"));
  const confirm = () => act("confirm_member", { member_id: member.id }).then(() => toast(`Confirmed ${member.name}.`));
  return el(
    "article.card",
    { key: member.id, "aria-label": member.name },
    row(
      strong(member.name),
      isOwn && faint("you"),
      tag(member.revoked ? "revoked" : member.role),
      member.unconfirmed && !member.revoked && tag("unconfirmed"),
      actions(
        isBelow && member.unconfirmed && settling("Confirm", confirm, "quiet"),
        isBelow && owns() && button("Change role", () => askForRole(member)),
        (isBelow || isOwn) && button("New tokens", () => askForTokens(member)),
        isBelow && button("Revoke", () => askToRevoke(member)),
      ),
    ),
    isBelow && member.unconfirmed && faint("An agent invited them. Confirm only a person you know."),
  );
}

/** @returns {Child} */
export function Members() {
  const reading = members.use();
  const explain = async () => void dialog("Connect an agent", instructions(await address()));
  return el(
    "section.scroll.view.column",
    { id: "members", "aria-label": "Members", tabIndex: 0 },
    row(
      el("h2", {}, "Members"),
      actions(button("Connect an agent", explain, ""), administers() && button("Invite someone", invite, "")),
    ),
    el("div.list", {}, unread(reading), reading.value?.map(card)),
  );
}
