// The sessions, by group and tree. The server searches and orders them.

import { call } from "./api.js";
import { writeTo } from "./composer.js";
import { SearchBox, button, settling, toast } from "./controls.js";
import {
  actions,
  code,
  el,
  empty,
  faint,
  gap,
  labelled,
  link,
  row,
  strong,
  tag,
  text,
  time,
  toneOf,
  unread,
} from "./dom.js";
import { arrange, regroup, showGroups } from "./groups.js";
import { beat, gather, useLive } from "./live.js";
import { calledBy, learn, name } from "./names.js";
import { MESSAGES, adjust, linkTo, route } from "./route.js";
import { Shared, administers } from "./state.js";
import { useEffect, useState } from "./vendor/hooks.js";
import { h } from "./vendor/preact.js";

/** @import { Child } from "./dom.js" */
/** @import { Claim, Session, SessionEntry } from "./protocol.js" */

const PAGE = 30;

/** The sessions on screen, in their order there. */
export const listed = new Shared(/** @type {Session[]} */ ([]));

/** A paired relay's people are listed as people, though the relay gives them no rights. @param {Session} session */
const isPerson = (session) => session.kind === "human" || (Boolean(session.relay) && session.provider === "human");
/** @param {Session} session @returns {string | null | undefined} */
const parentOf = (session) => session.parent_id ?? (session.relay ? session.paired_parent_id : null);

/** Each entry followed by its children, with its depth. @param {SessionEntry[]} entries @returns {[SessionEntry, number][]} */
function trees(entries) {
  /** @type {(entry: SessionEntry, depth: number) => [SessionEntry, number][]} */
  const tree = (entry, depth) => [
    [entry, depth],
    ...entries
      .filter((child) => parentOf(child.session) === entry.session.id)
      .flatMap((child) => tree(child, depth + 1)),
  ];
  const isRoot = (/** @type {SessionEntry} */ entry) =>
    !entries.some(({ session }) => session.id === parentOf(entry.session));
  return entries.filter(isRoot).flatMap((root) => tree(root, 0));
}

/** @param {Claim} claim @returns {Child} */
function claimLine({ resource, session_id, handle, mode, reason, expires_at, fence }) {
  async function free() {
    const { released } = await call("release_claim", { resource, holder: session_id, fence });
    toast(released ? `Freed ${resource} from ${handle}.` : "That claim had already ended.");
  }
  return el(
    "div.claim",
    { key: `${fence} ${resource}` },
    el(
      "p",
      {},
      faint(mode === "shared" ? "Shares " : "Holds "),
      code(resource),
      el("br"),
      faint(reason ? `${reason}; ` : "", "ends ", time(expires_at)),
    ),
    settling("Free", free, "quiet"),
  );
}

/** @param {[SessionEntry, number]} placed @returns {Child} */
function card([{ session, claims, group }, depth]) {
  const { id, intent, status, presence } = session;
  const isAgent = !isPerson(session);
  const isOpen = session.state !== "closed";
  const controls = [
    isAgent &&
      isOpen &&
      !session.relay &&
      (administers() || session.own) &&
      button("Group", () => regroup(session, group)),
    link("Mail", linkTo({ ...MESSAGES, session: id })),
    isOpen && button("Write", () => writeTo(id)),
  ];
  return el(
    `article.card.depth-${Math.min(depth, 3)}`,
    { key: id, "aria-label": calledBy(session) },
    row(
      el(`span.dot.${toneOf(presence)}`),
      strong(calledBy(session)),
      faint(session.state === "open" ? presence : session.state),
      status && tag(status.state),
      session.needs_input && tag("waiting", "needs input"),
      gap(),
      time(session.last_seen),
    ),
    isAgent && text(session.recap || session.title),
    labelled("Status", status?.note),
    intent &&
      intent.state !== "done" &&
      labelled(`Intends to ${intent.mode}`, [intent.summary, " ", intent.state !== "active" && tag(intent.state)]),
    claims.map(claimLine),
    !session.relay && session.paired_parent_id && labelled("Under", name(session.paired_parent_id)),
    row(
      isAgent && faint([session.person, session.provider, session.branch].filter(Boolean).join(" · ")),
      actions(controls),
    ),
  );
}

/** @param {SessionEntry[]} entries @returns {Child} */
function sections(entries) {
  const headingOf = (/** @type {SessionEntry} */ { session }) =>
    isPerson(session) ? "people" : (session.group_id ?? "rest");
  const keys = [...new Set(entries.map(headingOf))];
  const rank = (/** @type {string} */ key) => ["rest", "people"].indexOf(key);
  return keys
    .sort((a, b) => rank(a) - rank(b))
    .flatMap((key, at) => {
      const members = entries.filter((entry) => headingOf(entry) === key);
      const title = { people: "People", rest: at > 0 ? "Not in a group" : "" }[key] ?? members[0]?.group;
      const control = rank(key) < 0 && administers() && button("Arrange", () => arrange(key, listed.value));
      return [title ? el("div.row.group", { key }, el("h3", {}, title), control) : null, ...trees(members).map(card)];
    });
}

/** @returns {Child} */
export function Sessions() {
  const { find = "", older = "" } = route.use();
  const [wanted, setWanted] = useState(PAGE);
  useEffect(() => setWanted(PAGE), [find, older]);
  /** @param {string | null} cursor @param {number} limit @returns {Promise<[SessionEntry[], string | null | undefined]>} */
  async function page(cursor, limit) {
    const { entries, next_cursor } = await call("browse_sessions", {
      query: find || null,
      older: Boolean(older),
      cursor,
      limit,
    });
    learn(entries.map(({ session }) => [session.id, calledBy(session)]));
    return [entries, next_cursor];
  }
  const events = /^(session|intent|claim|member|groups|pair)\./;
  const reading = useLive(events, (/** @type {() => boolean} */ isStopped) => gather(wanted, isStopped, page), [
    find,
    older,
    wanted,
    beat.use(),
  ]);
  const entries = [...new Map(reading.value?.items.map((entry) => [entry.session.id, entry])).values()];
  useEffect(() => listed.set(entries.map((entry) => entry.session)), [reading.value]);

  const onChange = () => adjust({ older: older ? "" : "1" });
  const none = find ? "No session matches." : "No one else is here yet. An agent appears at its first call.";
  return el(
    "section",
    { id: "sessions", "aria-label": "Sessions" },
    row(el("h2", {}, "Sessions"), gap(), administers() && button("Groups", () => showGroups(listed.value))),
    h(SearchBox, { id: "search", label: "Search sessions", value: find, search: (words) => adjust({ find: words }) }),
    el("label.switch", {}, el("input", { type: "checkbox", checked: Boolean(older), onChange }), "Older and closed"),
    el(
      "div.scroll.list",
      { id: "session-list" },
      unread(reading) ?? (entries.length ? sections(entries) : empty(none)),
      reading.value?.hasMore && button("Show more sessions", () => setWanted(wanted + 2 * PAGE)),
    ),
  );
}
