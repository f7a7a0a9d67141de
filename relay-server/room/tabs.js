// The links between the views.

import { el } from "./dom.js";
import { needs, tally } from "./needs.js";
import { linkTo, route } from "./route.js";

/** @import { Child } from "./dom.js" */

/** On a narrow screen these share one tab. @type {[string, string][]} */
const TEAM = [
  ["sessions", "Sessions"],
  ["tasks", "Tasks"],
  ["routines", "Routines"],
  ["members", "Members"],
];

/** @param {Child} label @param {string} href @param {boolean} isCurrent @param {string} [look] @returns {Child} */
export const tab = (label, href, isCurrent, look = "") =>
  el(`a.${look}`, { href, "aria-current": isCurrent ? "page" : undefined }, label);

/** @param {Child} label @param {string} view @param {string} [look] @returns {Child} */
function viewTab(label, view, look) {
  // An address with a search of messages and no view is that of the messages.
  const href = view === "overview" ? "#" : linkTo({ view, job: "" });
  return tab(label, href, view === (route.value.view ?? "overview"), look);
}

const isOfTeam = () => TEAM.some(([view]) => view === route.value.view);

/** @returns {Child} */
export function Tabs() {
  route.use();
  return el(
    "nav.tabs",
    { id: "views", "aria-label": "Views" },
    viewTab("Overview", "overview"),
    viewTab(["Inbox ", el("span.count", {}, tally(needs.use()))], "inbox"),
    viewTab("Backlog", "board"),
    viewTab("Messages", "messages"),
    TEAM.map(([view, label]) => viewTab(label, view, "wide")),
    tab("Team", linkTo({ view: "sessions", job: "" }), isOfTeam(), "narrow"),
  );
}

/** @returns {Child} */
export function teamTabs() {
  const tabs = TEAM.map(([view, label]) => viewTab(label, view));
  return isOfTeam() && el("nav.tabs.narrow", { "aria-label": "Team" }, tabs);
}
