// The backlog: as columns, as a graph, or by its queues.

import { SearchBox, button } from "./controls.js";
import { el, empty, gap, link, row, unread } from "./dom.js";
import { Graph } from "./graph.js";
import { addJob } from "./job-form.js";
import { browseJobs, jobCard } from "./jobs.js";
import { gather, useLive } from "./live.js";
import { seeking } from "./marks.js";
import { backlog } from "./needs.js";
import { Queues, pauseButton, stoppage } from "./queues.js";
import { adjust, go, linkTo, route } from "./route.js";
import { tab } from "./tabs.js";
import { useRef, useState } from "./vendor/hooks.js";
import { h } from "./vendor/preact.js";

/** @import { Child } from "./dom.js" */
/** @import { BrowseJobs, JobEntry } from "./protocol.js" */

const PAGE = 20;

/** Each column's name and title, and the listings that fill it in turn. @type {[string, string, BrowseJobs[]][]} */
const LANES = [
  ["waiting", "Waiting", [{ status: "waiting", stuck: false }]],
  ["ready", "Ready", [{ status: "ready" }]],
  ["taken", "In progress", [{ status: "taken" }, { status: "landing" }]],
  ["review", "In review", [{ status: "submitted" }]],
  ["stuck", "Stuck", [{ status: "blocked" }, { status: "failed" }, { status: "waiting", stuck: true }]],
  ["done", "Done", [{ status: "done" }]],
  ["cancelled", "Cancelled", [{ status: "cancelled" }]],
];
/** Where only one column fits, it is the first of these that has a job. */
const BY_CONCERN = ["review", "stuck", "taken", "ready", "waiting", "done"];

/** @typedef {{filter: BrowseJobs, items: JobEntry[], hasMore: boolean, total?: number | null}} Listing */

/** @param {BrowseJobs} filter @param {number} wanted @param {() => boolean} isStopped @returns {Promise<Listing>} */
async function loadListing(filter, wanted, isStopped) {
  /** @type {number | null | undefined} */
  let total;
  /** @param {number | null} cursor @param {number} limit @returns {Promise<[JobEntry[], number | null | undefined]>} */
  async function page(cursor, limit) {
    const found = await browseJobs({ ...filter, cursor, limit });
    total ??= found.total;
    return [found.entries, found.next_cursor];
  }
  return { ...(await gather(wanted, isStopped, page)), filter, total };
}

/** A listing does not go through all finished jobs, but the backlog has counted them. @param {Listing} listing */
function sizeOf({ filter: { status, queue, query }, items, hasMore, total }) {
  const whole = backlog.value.value;
  const counts = queue ? whole?.queues.find(({ name }) => name === queue)?.counts : whole?.counts;
  return hasMore ? (total ?? (query || !status ? undefined : counts?.[status])) : items.length;
}

/** @param {Listing[]} listings @returns {string} */
function countOf(listings) {
  const sum = listings.reduce((count, listing) => count + (sizeOf(listing) ?? listing.items.length), 0);
  return sum.toLocaleString("en") + (listings.some((listing) => sizeOf(listing) === undefined) ? "+" : "");
}

/** @returns {Child} */
function Columns() {
  const { words: query, queue, lane: chosen } = route.use();
  backlog.use();
  const [wanted, setWanted] = useState(/** @type {Record<string, number>} */ ({}));
  /** @param {() => boolean} isStopped */
  const load = (isStopped) =>
    Promise.all(
      LANES.map(async ([lane, title, filters]) => {
        const each = filters.map((filter) => loadListing({ ...filter, query, queue }, wanted[lane] ?? PAGE, isStopped));
        return { lane, title, listings: await Promise.all(each) };
      }),
    );
  const reading = useLive(/^(job\.changed|claim\.)/, load, [query, queue, wanted]);
  const lanes = reading.value ?? [];
  const named = (/** @type {string} */ name) => lanes.find(({ lane }) => lane === name)?.listings ?? [];
  const hasJobs = (/** @type {string} */ name) => named(name).some(({ items }) => items.length);
  // It stays put as jobs move, until the search changes.
  const first = useRef({ search: "", lane: "" }).current;
  const search = JSON.stringify([lanes[0]?.listings[0]?.filter.query, lanes[0]?.listings[0]?.filter.queue]);
  if (first.search !== search || !first.lane) Object.assign(first, { search, lane: BY_CONCERN.find(hasJobs) });
  const current = chosen ?? first.lane ?? "ready";
  const ended = chosen === "cancelled" ? "cancelled" : "done";

  const columns = lanes.map(({ lane, title, listings }) => {
    const entries = [...new Map(listings.flatMap(({ items }) => items).map((entry) => [entry.job.id, entry])).values()];
    const more = () => setWanted({ ...wanted, [lane]: (wanted[lane] ?? PAGE) + 2 * PAGE });
    const other = lane === "done" ? "cancelled" : "done";
    const swap = lane === ended && hasJobs(other) && link(`${countOf(named(other))} ${other}`, linkTo({ lane: other }));
    return el(
      `section.lane.lane-${lane}.${lane === current ? "current" : ""}.${["done", "cancelled"].includes(lane) && lane !== ended ? "spare" : ""}`,
      { key: lane, "aria-label": title },
      row(el("h3", {}, title, " ", el("span.total", {}, countOf(listings))), gap(), swap),
      el(
        "div.scroll.list",
        {},
        entries.length ? seeking(query, entries.map(jobCard)) : empty("None"),
        listings.some(({ hasMore }) => hasMore) && button("Show more", more),
      ),
    );
  });
  const tabs = lanes
    .filter(({ lane }) => lane !== "cancelled")
    .map(({ lane, title, listings }) =>
      tab([el("b", {}, countOf(listings)), " ", title], linkTo({ lane }), lane === current, `lane-${lane}`),
    );
  return unread(reading) ?? [el("nav.legend.narrow", { "aria-label": "Columns" }, tabs), el("div.board", {}, columns)];
}

/** @type {[string, string, () => Child][]} */
const MODES = [
  ["", "Board", Columns],
  ["graph", "Graph", Graph],
  ["queues", "Queues", Queues],
];

/** @returns {Child} */
export function Board() {
  const { mode = "", words = "", queue = "" } = route.use();
  const queues = backlog.use().value?.queues ?? [];
  /** @param {Event & {currentTarget: HTMLSelectElement}} event */
  const onChange = (event) => go({ queue: event.currentTarget.value });
  const names = [...new Set(["", ...queues.map(({ name }) => name), queue])];
  const options = names.map((value) => el("option", { key: value, value }, value || "All queues"));
  const filters = el(
    "div.row.tight.sift",
    { role: "search" },
    h(SearchBox, {
      id: "job-search",
      label: "Search jobs",
      value: words,
      search: (sought) => adjust({ words: sought, lane: "" }),
    }),
    names.length > 2 && el("select", { "aria-label": "Queue shown", value: queue, onChange }, options),
  );
  const stopped = queues
    .filter((it) => stoppage(it) && (!queue || it.name === queue))
    .slice(0, 3)
    .map((it) =>
      el(
        "div.banner.row",
        { key: it.name },
        `The queue ${it.name} is ${stoppage(it)}.`,
        gap(),
        it.paused && pauseButton(it),
      ),
    );
  const modes = MODES.map(([name, label]) => tab(label, linkTo({ mode: name }), name === mode));
  return el(
    "section",
    { id: "board", "aria-label": "Backlog" },
    el(
      "div.row.toolbar",
      {},
      el("nav.segments", { "aria-label": "Backlog views" }, modes),
      mode !== "queues" && filters,
      gap(),
      button(["Add", el("span.wide", {}, " a job")], addJob, "primary", { "aria-label": "Add a job" }),
    ),
    mode !== "queues" && stopped,
    h(MODES.find(([name]) => name === mode)?.[2] ?? Columns, {}),
  );
}
