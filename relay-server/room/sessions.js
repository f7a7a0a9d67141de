// The sessions, by group and tree. The server searches and orders them.

import { act } from "./acts.js";
import { call } from "./api.js";
import { writeTo } from "./composer.js";
import { SearchBox, button, settling } from "./controls.js";
import { dialog } from "./dialogs.js";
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
import { Title, jobLinks } from "./jobs.js";
import { beat, gather, useLive } from "./live.js";
import { seeking } from "./marks.js";
import { calledBy, learn, name } from "./names.js";
import { MESSAGES, adjust, linkTo, route } from "./route.js";
import { Shared, administers, isConfirmed } from "./state.js";
import { toast } from "./toasts.js";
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

/** What a session is doing, and the word whose tone that has. @param {SessionEntry} entry @returns {[string, string]} */
export function doing({ session, jobs }) {
  if (session.state === "closed" || session.state === "starting") return [session.state, session.state];
  if (isPerson(session)) return [session.presence, session.presence];
  if (session.presence === "offline") return [session.state === "away" ? "ended" : "offline", ""];
  if (session.needs_input) return ["needs input", "waiting"];
  if (session.error) return ["stopped", "failed"];
  if (session.working) return ["working", "working"];
  return jobs?.length ? ["holds a job", "working"] : ["idle", ""];
}

/** @param {SessionEntry} entry @returns {Child} */
export const dot = (entry) => el(`span.dot.${toneOf(doing(entry)[1])}.${doing(entry)[0] === "working" ? "busy" : ""}`);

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

/** @param {Claim} claim @param {SessionEntry} holder @returns {Child} */
function claimLine({ resource, session_id, handle, mode, reason, expires_at, fence, job_id }, { jobs }) {
  const isOfJobShown = jobs?.some((job) => job.id === job_id);
  const terms = job_id ? ["for ", jobLinks([job_id])] : [reason ? `${reason}; ` : "", "ends ", time(expires_at)];
  async function free() {
    const { released } = await act("release_claim", { resource, holder: session_id, fence });
    const freed = job_id
      ? `Took the job from ${handle}, and freed all of its claims.`
      : `Freed ${resource} from ${handle}.`;
    toast(released ? freed : "That claim has ended.");
  }
  function askToFree() {
    const held = el("p", {}, `${handle} holds `, code(resource), " for “", h(Title, { id: job_id ?? "" }), "”.");
    const outcome = el(
      "p",
      {},
      "Freeing it ends all of that job’s claims. If the job is being worked on, it is taken away.",
    );
    dialog(`Take the job from ${handle}?`, [held, outcome], ["Take it away", free]);
  }
  return el(
    "div.claim",
    { key: `${fence} ${resource}` },
    el(
      "p",
      {},
      faint(mode === "shared" ? "Shares " : "Holds "),
      code(resource),
      !isOfJobShown && [el("br"), faint(terms)],
    ),
    isConfirmed() && (job_id ? button("Free…", askToFree) : settling("Free", free, "quiet")),
  );
}

/** @param {[SessionEntry, number]} placed @returns {Child} */
function card([entry, depth]) {
  const { session, claims, group, jobs } = entry;
  const { id, intent, status } = session;
  const [state, tone] = doing(entry);
  const isAgent = !isPerson(session);
  const isOpen = session.state !== "closed";
  const controls = [
    isAgent &&
      isOpen &&
      !session.relay &&
      (administers() || (session.own && isConfirmed())) &&
      button("Group", () => regroup(session, group)),
    link("Mail", linkTo({ ...MESSAGES, session: id })),
    isOpen && button("Write", () => writeTo(id)),
  ];
  return el(
    `article.card.depth-${Math.min(depth, 3)}`,
    { key: id, "aria-label": calledBy(session) },
    row(
      dot(entry),
      strong(calledBy(session)),
      el(`span.state.${toneOf(tone)}`, {}, state),
      status && status.state !== "working" && tag(status.state),
      gap(),
      time(session.last_seen),
    ),
    isAgent && text(session.recap || session.title),
    labelled(
      "Job",
      jobLinks(
        jobs?.map((job) => job.id),
        jobs,
      ),
    ),
    labelled("Error", session.error),
    labelled("Status", status?.note),
    intent &&
      intent.state !== "done" &&
      labelled(`Intends to ${intent.mode}`, [intent.summary, " ", intent.state !== "active" && tag(intent.state)]),
    claims.map((claim) => claimLine(claim, entry)),
    !session.relay && session.paired_parent_id && labelled("Under", name(session.paired_parent_id)),
    row(
      isAgent && faint([session.person, session.provider, session.branch].filter(Boolean).join(" · ")),
      actions(controls),
    ),
  );
}

/** The sections that are no group, with their places around the groups. @type {Map<string, [number, string]>} */
const SECTIONS = new Map([
  ["stalled", [-1, "Need input"]],
  ["rest", [1, "Not in a group"]],
  ["people", [2, "People"]],
  ["ended", [3, "Ended or offline"]],
]);

/** @param {SessionEntry} entry @returns {string} */
function sectionOf({ session }) {
  if (isPerson(session)) return "people";
  if (session.presence === "offline" && session.state !== "starting") return "ended";
  return session.needs_input ? "stalled" : (session.group_id ?? "rest");
}

/** @param {SessionEntry[]} entries @returns {Child} */
function sections(entries) {
  const keys = [...new Set(entries.map(sectionOf))];
  const rank = (/** @type {string} */ key) => SECTIONS.get(key)?.[0] ?? 0;
  return keys
    .sort((a, b) => rank(a) - rank(b))
    .flatMap((key, at) => {
      const members = entries.filter((entry) => sectionOf(entry) === key);
      const title = key === "rest" && at === 0 ? "" : (SECTIONS.get(key)?.[1] ?? members[0]?.group);
      const control = !SECTIONS.has(key) && administers() && button("Arrange", () => arrange(key, listed.value));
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
  const events = /^(session|intent|claim|member|groups|pair|job)\./;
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
    "section.pane",
    { id: "sessions", "aria-label": "Sessions" },
    row(el("h2", {}, "Sessions"), gap(), administers() && button("Groups", () => showGroups(listed.value))),
    row(
      h(SearchBox, { id: "search", label: "Search sessions", value: find, search: (words) => adjust({ find: words }) }),
      el("label.switch", {}, el("input", { type: "checkbox", checked: Boolean(older), onChange }), "Older and closed"),
    ),
    el(
      "div.scroll.list",
      { id: "session-list" },
      unread(reading) ?? (entries.length ? seeking(find, sections(entries)) : empty(none)),
      reading.value?.hasMore && button("Show more sessions", () => setWanted(wanted + 2 * PAGE)),
    ),
  );
}
