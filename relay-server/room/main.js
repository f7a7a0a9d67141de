// Lets a person in, and lays out the panes.

import { call } from "./api.js";
import { Board } from "./board.js";
import { keepFocus } from "./controls.js";
import { Conversation } from "./conversation.js";
import { el } from "./dom.js";
import { enter, persist } from "./door.js";
import { Header } from "./header.js";
import { Inbox, waiting } from "./inbox.js";
import { follow, useLive } from "./live.js";
import { Members, members, showTokens } from "./members.js";
import { learn } from "./names.js";
import { sendAll } from "./outbox.js";
import { focusSoon, go, linkTo, route } from "./route.js";
import { Routines } from "./routines.js";
import { Sessions } from "./sessions.js";
import { me, workspace } from "./state.js";
import { keep, keyOf } from "./storage.js";
import { Tasks } from "./tasks.js";
import { useEffect } from "./vendor/hooks.js";
import { h, render } from "./vendor/preact.js";

/** @import { Child } from "./dom.js" */

/** What the middle shows, where it is not the messages. @type {Map<string, () => Child>} */
const VIEWS = new Map([
  ["board", Board],
  ["tasks", Tasks],
  ["routines", Routines],
  ["members", Members],
]);
/** On a narrow screen these share one tab. @type {[string, string][]} */
const WORK = [
  ["board", "Backlog"],
  ["tasks", "Tasks"],
  ["routines", "Routines"],
];

/** @param {string} view @param {Child} label @param {boolean} isCurrent @param {string} [look] @returns {Child} */
const tab = (view, label, isCurrent, look = "") =>
  el(`a.${look}`, { href: linkTo({ view, job: "" }), "aria-current": isCurrent ? "page" : undefined }, label);

/** @param {{view: string}} props @returns {Child} */
function Tabs({ view }) {
  const isSide = view === "sessions" || view === "inbox";
  return el(
    "nav.tabs",
    { id: "views", "aria-label": "Views" },
    tab("sessions", "Sessions", view === "sessions", "narrow"),
    tab("", "Messages", !VIEWS.has(view) && !isSide, isSide ? "beside" : ""),
    tab(
      "board",
      "Work",
      WORK.some(([name]) => name === view),
      "narrow",
    ),
    WORK.map(([name, label]) => tab(name, label, name === view, "wide")),
    tab("inbox", ["Inbox ", el("span.count", {}, waiting.use() || "")], view === "inbox", "narrow"),
    tab("members", "Members", view === "members"),
  );
}

async function loadMembers() {
  const { members: all } = await call("list_members", {});
  learn(all.map((member) => [member.session_id, member.name]));
  return all;
}

/** @returns {Child} */
function Room() {
  const { view = "" } = route.use();
  me.use();
  const reading = useLive(/^member\./, loadMembers, []);
  useEffect(() => members.set(reading), [reading]);
  const isWork = WORK.some(([name]) => name === view);
  const work = el(
    "nav.tabs.narrow",
    { "aria-label": "Work" },
    WORK.map(([name, label]) => tab(name, label, name === view)),
  );
  return el(
    "div",
    { id: "room", "data-view": view },
    h(Header, {}),
    h(Tabs, { view }),
    el(
      "main",
      {},
      el("div.middle", {}, isWork && work, h(VIEWS.get(view) ?? Conversation, {})),
      h(Inbox, {}),
      h(Sessions, {}),
    ),
  );
}

/** @param {KeyboardEvent} event */
function searchOnSlash(event) {
  if (event.key !== "/" || document.activeElement?.closest("input, textarea, select, dialog")) return;
  event.preventDefault();
  if (!document.getElementById("search")?.checkVisibility()) go({ view: "sessions" });
  focusSoon("search");
}

/** Follows another tab that signs in or out. @param {StorageEvent} event */
function followOtherTabs({ key, newValue }) {
  if (key !== keyOf("token") && key !== null) return;
  if (newValue === null) keep("draft", null, "sessionStorage");
  location.reload();
}

/** @param {Child} content */
const show = (content) => render(content, document.getElementById("page") ?? document.body);

document.title = `${workspace} · Relay`;
addEventListener("storage", followOtherTabs);
const entered = await enter(show);
me.set(entered.member);
// Before anything is read, so that no change falls between a reading and the stream.
const { last_seq } = await persist(show, () => call("read_events", { limit: 1 }));
show(h(Room, {}));
if (entered.person_token) showTokens(entered);
addEventListener("keydown", searchOnSlash);
keepFocus();
sendAll();
follow(last_seq);
