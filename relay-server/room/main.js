// Lets a person in, and lays out the panes.

import { call } from "./api.js";
import { Board } from "./board.js";
import { keepFocus } from "./controls.js";
import { Conversation } from "./conversation.js";
import { el } from "./dom.js";
import { enter, persist } from "./door.js";
import { Header } from "./header.js";
import { Inbox } from "./inbox.js";
import { JobPage } from "./job-page.js";
import { follow, useLive } from "./live.js";
import { Members, members, showTokens } from "./members.js";
import { learn } from "./names.js";
import { WatchNeeds } from "./needs.js";
import { sendAll } from "./outbox.js";
import { Overview } from "./overview.js";
import { focusSoon, go, route } from "./route.js";
import { Routines } from "./routines.js";
import { Sessions } from "./sessions.js";
import { me, workspace } from "./state.js";
import { keyOf } from "./storage.js";
import { teamTabs } from "./tabs.js";
import { Tasks } from "./tasks.js";
import { Toasts } from "./toasts.js";
import { useEffect, useLayoutEffect } from "./vendor/hooks.js";
import { h, render } from "./vendor/preact.js";

/** @import { Child } from "./dom.js" */

/** Where there is room, the messages have their writers on one side and the inbox on the other. @returns {Child} */
const Messages = () => el("div", { id: "messages" }, h(Conversation, {}), h(Inbox, {}), h(Sessions, {}));

/** @type {Map<string | undefined, () => Child>} */
const VIEWS = new Map([
  ["inbox", Inbox],
  ["board", Board],
  ["messages", Messages],
  ["sessions", Sessions],
  ["tasks", Tasks],
  ["routines", Routines],
  ["members", Members],
]);

async function loadMembers() {
  const { members: all } = await call("list_members", {});
  learn(all.map((member) => [member.session_id, member.name]));
  return all;
}

/** What had the focus last, outside a job's page. @type {HTMLElement | null} */
let opener = null;

/** @returns {Child} */
function Room() {
  const { view, job } = route.use();
  const { role, unconfirmed } = me.use();
  const reading = useLive(/^member\./, loadMembers, []);
  useEffect(() => members.set(reading), [reading]);
  useLayoutEffect(() => {
    if (!job && opener) (opener.isConnected ? opener : document.querySelector("main"))?.focus({ preventScroll: true });
  }, [Boolean(job)]);
  const onFocusIn = (/** @type {FocusEvent & {target: HTMLElement}} */ event) => (opener = event.target);
  // What someone may see follows from their rights, so a change of those draws everything afresh.
  const key = `${role} ${unconfirmed}`;
  return [
    el(
      "div",
      { id: "room", inert: Boolean(job), onFocusIn },
      h(Header, {}),
      el("main", { key, tabIndex: -1 }, h(WatchNeeds, {}), teamTabs(), h(VIEWS.get(view) ?? Overview, {})),
    ),
    job && h(JobPage, { key: `${job} ${key}`, id: job }),
    h(Toasts, {}),
  ];
}

/** Goes to this view's search, or else to that of the sessions. @param {KeyboardEvent} event */
function searchOnSlash(event) {
  if (event.key !== "/" || document.activeElement?.closest("input, textarea, select, dialog, #job")) return;
  event.preventDefault();
  const box = document.querySelector("main input[type=search]");
  if (!box) go({ view: "sessions" });
  focusSoon(box?.id ?? "search");
}

/** Follows another tab that signs in or out. One that only has a new token goes on. @param {StorageEvent} event */
async function followOtherTabs({ key, newValue }) {
  if (key !== keyOf("token") && key !== null) return;
  const now = newValue && (await call("identify", {}).catch(() => null));
  if (!now || now.member?.id !== me.value.id) location.reload();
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
