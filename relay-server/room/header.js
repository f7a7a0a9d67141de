// The bar at the top: the connection, pausing wakes, and this person's own settings.

import { act } from "./acts.js";
import { call } from "./api.js";
import { button, settling } from "./controls.js";
import { dialog } from "./dialogs.js";
import { el, gap, row, toneOf } from "./dom.js";
import { forgetDrafts } from "./drafts.js";
import { field } from "./forms.js";
import { failing, isConnected, useLive } from "./live.js";
import { invite } from "./members.js";
import { NotifySwitch } from "./notify.js";
import { administers, me, owns, signOut, workspace } from "./state.js";
import { Tabs } from "./tabs.js";
import { h } from "./vendor/preact.js";

/** @import { Child } from "./dom.js" */

function askToPause() {
  const about = el("p", {}, "No agent will be woken or handed mail by a hook until you resume.");
  dialog(
    "Pause wakes",
    [about, field("Reason, if you wish", { name: "reason" })],
    ["Pause", ({ reason }) => act("pause", { reason: reason?.trim() || null })],
    "pause",
  );
}

function showAccount() {
  const about = el(
    "p",
    {},
    "You will need your person token to come back. Every tab is signed out, and drafts are forgotten.",
  );
  function leave() {
    forgetDrafts();
    signOut();
  }
  const askToLeave = () => dialog("Sign out?", [about], ["Sign out", leave]);
  dialog(me.value.name, [h(NotifySwitch, {}), row(button("Sign out…", askToLeave, ""))]);
}

async function load() {
  const [{ member }, settings] = await Promise.all([call("identify", {}), call("configure", {})]);
  if (member) me.set(member);
  return settings;
}

/** @returns {Child} */
export function Header() {
  const { name, unconfirmed } = me.use();
  const pause = useLive(/^(workspace|member)\./, load, []).value?.pause;
  const isStale = failing.use() > 0;
  const connected = isConnected.use();
  const connection = connected === null ? "connecting" : !connected ? "reconnecting" : isStale ? "stale" : "live";
  const resume = pause && owns() && settling("Resume wakes", () => act("resume", { pause_id: pause.id }));
  const paused = `Wakes are paused${pause?.reason ? ` (${pause.reason})` : ""}. Mail is still stored.`;
  return el(
    "header",
    {},
    el(
      "div.bar",
      {},
      el("img.wide", { src: "../../room/icon.svg", alt: "", width: 24, height: 24 }),
      el("h1", {}, workspace),
      el(`span.tag.${toneOf(connection)}`, { id: "connection", role: "status" }, connection),
      h(Tabs, {}),
      gap(),
      owns() &&
        !pause &&
        button(["Pause", el("span.wide", {}, " wakes")], askToPause, "", { "aria-label": "Pause wakes" }),
      administers() && button("Invite", invite, "wide", { id: "invite" }),
      button(name, showAccount, "quiet", { id: "account", title: "Notifications, and signing out" }),
    ),
    isStale &&
      el("p.banner", { role: "alert" }, "The server is not answering, so this may be out of date. Trying again…"),
    pause && el("div.banner.row", { id: "paused" }, paused, gap(), resume),
    unconfirmed &&
      el("p.banner", {}, "An agent invited you. You can approve and answer once the owner or an admin confirms you."),
  );
}
