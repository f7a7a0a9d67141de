// Keeps the panes current. An event only says which pane to read again, so none can drift.

import { Refusal, call, frames, keepToken } from "./api.js";
import * as conversation from "./conversation.js";
import { byId, refreshTimes, toast, toneOf } from "./dom.js";
import { enter, workspace } from "./door.js";
import * as header from "./header.js";
import * as inbox from "./inbox.js";
import * as routines from "./routines.js";
import * as sessions from "./sessions.js";
import { state } from "./state.js";
import * as tasks from "./tasks.js";

/** @typedef {{load: () => Promise<void>}} Pane */

/** Each pane, in the order of loading, with the events that outdate it. @type {Map<Pane, RegExp>} */
const PANES = new Map(
  /** @type {[Pane, RegExp][]} */ ([
    [header, /^(workspace|member)\./],
    [sessions, /^(session|intent|claim|member|groups|pair)\./],
    [inbox, /^(message|receipt|approval|user_question)\./],
    [conversation, /^(message\.|receipt\.|session\.placed)/],
    [tasks, /^task\./],
    [routines, /^(schedule|subscriptions|session)\./],
  ]),
);

/** @type {Set<Pane>} */
const outdated = new Set();
let loading = false;

/** @param {number} ms @returns {Promise<void>} */
const rest = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Reads panes again, one at a time, so that a burst of events costs one reading. @param {...Pane} panes */
async function reload(...panes) {
  panes.forEach((pane) => outdated.add(pane));
  if (loading) return;
  loading = true;
  while (outdated.size) {
    for (const pane of PANES.keys()) {
      if (outdated.delete(pane)) await pane.load().catch((error) => recover(pane, error));
    }
    await rest(250);
  }
  loading = false;
}

/** @param {Pane} pane @param {Error} error */
async function recover(pane, error) {
  if (!(error instanceof Refusal) || error.mayPass) {
    outdated.add(pane);
    await rest(1_000);
  } else if (!leaveIfRefused(error)) {
    toast(error.message);
  }
}

/** @param {unknown} error @returns {boolean} */
function leaveIfRefused(error) {
  if (!(error instanceof Refusal && error.code === "unauthenticated")) return false;
  keepToken(null);
  location.reload();
  return true;
}

/** @param {string} word */
function showConnection(word) {
  Object.assign(byId("connection"), { textContent: word, className: `tag ${toneOf(word)}` });
}

async function follow() {
  for (let cursor = null, failures = 0; ; failures++) {
    try {
      cursor ??= (await call("read_events", { limit: 1 })).last_seq;
      for await (const { name, id, data } of frames(cursor)) {
        cursor = id ?? cursor;
        if (name === "end") throw new Refusal(data);
        if (name === "ready") failures = 0;
        if (name === "ready") showConnection("live");
        // A new decision may conflict with any that is shown.
        if (name === "gap" || data.kind === "decision") conversation.outdate();
        if (data.message_id) conversation.outdate(data.message_id);
        const everything = name === "ready" || name === "gap";
        reload(...[...PANES].filter(([, events]) => everything || events.test(data.type)).map(([pane]) => pane));
      }
    } catch (error) {
      if (leaveIfRefused(error)) return;
    }
    showConnection("reconnecting");
    await rest(Math.min(500 * 2 ** failures, 10_000) * (0.5 + Math.random() / 2));
  }
}

function startViews() {
  const [room, tabs] = [byId("room"), /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("nav button"))];
  /** @param {HTMLElement} chosen */
  const show = (chosen) => {
    room.dataset.view = chosen.dataset.view;
    if (!chosen.classList.contains("narrow")) room.dataset.centre = chosen.dataset.view;
    tabs.forEach((tab) => (tab.ariaCurrent = tab === chosen ? "page" : null));
    if (chosen.dataset.view === "conversation") byId("message-pane").scrollTop = byId("message-pane").scrollHeight;
  };
  tabs.forEach((tab) => (tab.onclick = () => show(tab)));
  show(tabs[1]);
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || document.activeElement?.closest("input, textarea, select, dialog")) return;
    event.preventDefault();
    if (tabs[0].offsetParent) show(tabs[0]);
    byId("search").focus();
  });
}

document.title = `${workspace} · Relay`;
addEventListener("hashchange", () => location.reload());
const { member, agent_token, person_token } = await enter();
state.me = member;
byId("workspace").textContent = workspace;
byId("room").hidden = false;
if (agent_token && person_token) header.welcome(agent_token, person_token);
showConnection("connecting");
startViews();
conversation.startComposer();
byId("search").oninput = sessions.draw;
byId("older").onchange = () => reload(sessions);
byId("earlier").onclick = () => {
  conversation.showEarlier();
  reload(conversation);
};
// Presence fades with time alone, which no event reports.
setInterval(() => {
  refreshTimes();
  if (!document.hidden) reload(sessions, routines);
}, 20_000);
follow();
