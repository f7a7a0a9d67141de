// The sessions, by group and tree.

import { call } from "./api.js";
import { offerRecipients, writeTo } from "./conversation.js";
import { button, byId, dialog, el, faint, field, fill, gap, labelled, row, strong, tag, text, time, toneOf } from "./dom.js";
import { administers, nameOf, oversees, state } from "./state.js";

/** @typedef {import("./api.js").Json} Json */

const MAX_SESSIONS = 200;

/** @type {{sessions: Json[], groups: Json[], claims: Json[], cut: boolean}} */
let known = { sessions: [], groups: [], claims: [], cut: false };

export async function load() {
  const older = byId("older").checked;
  const query = { limit: 20, include_people: true, include_inactive: older, include_closed: older };
  /** @type {Map<string, Json>} */
  const found = new Map();
  let [offset, capped] = [0, false];
  while (offset !== null && offset < MAX_SESSIONS) {
    const page = await call("discover", { ...query, offset });
    for (const session of page.sessions) found.set(session.id, session);
    [offset, capped] = [page.next_offset, page.capped];
  }
  const [{ groups }, { claims }] = await Promise.all([call("list_groups"), call("list_claims")]);
  found.forEach((session, id) => state.sessions.set(id, session));
  // By name, since a list in order of activity would move under the pointer.
  const sessions = [...found.values()].sort((a, b) => a.handle.localeCompare(b.handle));
  known = { sessions, groups, claims, cut: capped || offset !== null };
  offerRecipients(sessions.filter((session) => session.state !== "closed"));
  draw();
}

export function draw() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const shown = known.sessions.filter((session) => {
    const { handle, person, provider, task, title, workspace, branch, intent } = session;
    const about = [handle, person, provider, task, title, workspace, branch, intent?.summary].join(" ").toLowerCase();
    return words.every((/** @type {string} */ word) => about.includes(word));
  });
  const agents = new Map(shown.filter((session) => !isPerson(session)).map((session) => [session.id, session]));
  /** @type {[string, HTMLElement][]} */
  const items = [];
  /** @param {string} id */
  const isEmptyGroup = (id) => !words.length && known.groups.some((group) => group.id === id && !group.size);
  /** @param {string} key @param {HTMLElement | false} title @param {Json[]} members */
  const section = (key, title, members) => {
    if (title && (members.length || isEmptyGroup(key))) items.push([key, title]);
    for (const [session, depth] of trees(members)) {
      items.push([session.id, card(session, depth)]);
      agents.delete(session.id);
    }
  };
  known.groups.forEach((group) => {
    const members = group.sessions.flatMap((/** @type {string} */ id) => agents.get(id) ?? []);
    section(group.id, heading(group.name, administers() && button("Arrange", () => arrange(group.id))), members);
  });
  section("rest", items.length > 0 && heading("Not in a group"), [...agents.values()]);
  section("people", heading("People"), shown.filter(isPerson));
  if (known.cut) items.push(["cut", el("p.empty", {}, "Only the most recent sessions are listed and searched.")]);
  fill(byId("session-list"), items, words.length ? "No session matches." : "No one else is here yet. An agent appears at its first call.");
}

/** A paired relay's people are listed as people, though the relay gives them no rights. @param {Json} session */
const isPerson = (session) => session.kind === "human" || (Boolean(session.relay) && session.provider === "human");
/** @param {Json} session @returns {string | undefined} */
const parentOf = (session) => session.parent_id ?? (session.relay ? session.paired_parent_id : undefined);

/** Each session followed by its children, with its depth. @param {Json[]} sessions @returns {[Json, number][]} */
function trees(sessions) {
  const ids = new Set(sessions.map((session) => session.id));
  /** @type {(session: Json, depth: number) => [Json, number][]} */
  const tree = (session, depth) => [
    [session, depth],
    ...sessions.filter((child) => parentOf(child) === session.id).flatMap((child) => tree(child, depth + 1)),
  ];
  return sessions.filter((session) => !ids.has(parentOf(session))).flatMap((root) => tree(root, 0));
}

/** @param {string} name @param {HTMLElement | false} [control] @returns {HTMLElement} */
const heading = (name, control) => el("div.row.group", {}, el("h3", {}, name), control);

/** @param {Json} session @param {number} depth @returns {HTMLElement} */
function card(session, depth) {
  const { id, intent, status, presence } = session;
  const [isAgent, reachable] = [!isPerson(session), session.state !== "closed"];
  const claims = known.claims.filter((claim) => claim.session_id === id);
  const name = isAgent || session.relay ? session.handle : session.person;
  const write = reachable && button("Write", () => writeTo(id));
  /** @param {Json} claim */
  const free = ({ resource }) => button("Free", () => call("release_claim", { resource, holder: id }));
  return el(
    `article.card.depth-${Math.min(depth, 3)}`,
    { ariaLabel: name },
    row(
      el(`span.dot.${toneOf(presence)}`),
      strong(name),
      faint(session.state === "open" ? presence : session.state),
      status && tag(status.state),
      gap(),
      time(session.last_seen),
      !isAgent && write,
    ),
    isAgent && text(session.recap || session.title),
    labelled("Status", status?.note),
    intent && intent.state !== "done" && labelled(`Intent (${intent.mode})`, intent.summary),
    claims.map((claim) => el("p", {}, faint(claim.mode === "shared" ? "Shares " : "Holds "), el("code", {}, claim.resource), " ", free(claim))),
    !session.relay && session.paired_parent_id && labelled("Under", nameOf(session.paired_parent_id)),
    isAgent &&
      row(
        faint([session.person, session.provider, session.branch].filter(Boolean).join(" · ")),
        gap(),
        reachable && !session.relay && oversees(session) && button("Group", () => regroup(id)),
        write,
      ),
  );
}

/** @param {string} id */
function regroup(id) {
  const session = state.sessions.get(id) ?? {};
  const value = known.groups.find((group) => group.id === session.group_id)?.name ?? "";
  const name = field("An existing group, a new name, or nothing to take it out", { name: "group", value, maxLength: 60 });
  name.querySelector("input")?.setAttribute("list", "group-names");
  const names = el("datalist", { id: "group-names" }, known.groups.map((group) => new Option(group.name)));
  dialog(`Group of ${session.handle}`, [name, names], [
    "Move",
    ({ group }) => call("update_session", { session: id, group: group.trim() || "none" }),
  ]);
}

/** @param {string} id */
function arrange(id) {
  const position = known.groups.findIndex((group) => group.id === id);
  const group = known.groups[position];
  /** @type {string[]} */
  const order = group.sessions.filter((/** @type {string} */ member) => member !== group.head);
  const members = el("div");
  let reordered = false;
  /** @param {string} member */
  const raise = (member) => {
    const index = order.indexOf(member);
    order.splice(Math.max(index - 1, 0), 0, ...order.splice(index, 1));
    reordered = true;
    drawMembers();
  };
  /** @param {string} member @returns {[string, HTMLElement]} */
  const line = (member) => [member, row(state.sessions.get(member)?.handle ?? member, gap(), button("Move up", () => raise(member)))];
  const drawMembers = () => fill(members, order.map(line), "It has no members but its head.");
  drawMembers();
  const dissolve = button("Dissolve this group", () => call("arrange_group", { group: id, dissolve: true }).then(() => box.close()));
  const content = [
    field("Name", { name: "name", value: group.name, required: true, maxLength: 60 }),
    field("Place in the list", { name: "place", type: "number", value: position + 1, min: 1, max: known.groups.length, required: true }),
    members,
    row(dissolve),
  ];
  const box = dialog("Arrange group", content, [
    "Save",
    // Only what changed is sent, so an unnamed group still follows its head's title.
    ({ name, place }) =>
      call("arrange_group", { group: id, position: Number(place) - 1, ...(name !== group.name && { name }), ...(reordered && { order }) }),
  ]);
}
