// The plan as a graph of what waits for what, from left to right.

import { counted, el, empty, faint, unread } from "./dom.js";
import { browseJobs, standing } from "./jobs.js";
import { useLive } from "./live.js";
import { linkTo, route } from "./route.js";
import { useMemo, useState } from "./vendor/hooks.js";

/** @import { Child } from "./dom.js" */
/** @import { BrowseJobs, Job, JobEntry } from "./protocol.js" */
/** @typedef {typeof import("./vendor/dagre.js")} Dagre */
/** @typedef {{x: number, y: number}} Point */
/** @typedef {[string, string]} Edge The earlier job and the later. */

const MOST = 500;
const NODE = { width: 168, height: 62 };
/** @type {Record<Job["status"], string>} */
const LANES = {
  waiting: "waiting",
  ready: "ready",
  taken: "taken",
  landing: "taken",
  submitted: "review",
  blocked: "stuck",
  failed: "stuck",
  done: "done",
  cancelled: "cancelled",
};

/** @param {Job} job @returns {string[]} */
const earlierOf = (job) => [...new Set([...job.after, ...(job.parts ?? [])])];

/** The jobs that are still to do, and those that they come straight after. @param {BrowseJobs} filter */
async function load(filter) {
  const [dagre, open, failed] = await Promise.all([
    import("./vendor/dagre.js"),
    browseJobs({ ...filter, limit: MOST }),
    browseJobs({ ...filter, status: "failed", limit: 100 }),
  ]);
  const entries = new Map([...open.entries, ...failed.entries].map((entry) => [entry.job.id, entry]));
  const missing = new Set([...entries.values()].flatMap(({ job }) => earlierOf(job)).filter((id) => !entries.has(id)));
  const earlier = missing.size ? (await browseJobs({ job_ids: [...missing].slice(0, MOST) })).entries : [];
  earlier.forEach((entry) => entries.set(entry.job.id, entry));
  return { dagre, entries, leftOut: (open.total ?? 0) - open.entries.length };
}

/** @param {Dagre} dagre @param {string[]} ids @param {Edge[]} edges */
function layOut(dagre, ids, edges) {
  const graph = new dagre.Graph().setGraph({
    rankdir: "LR",
    nodesep: 10,
    edgesep: 8,
    ranksep: 40,
    marginx: 2,
    marginy: 2,
  });
  ids.forEach((id) => graph.setNode(id, { ...NODE }));
  edges.forEach(([from, to]) => graph.setEdge(from, to, {}));
  dagre.layout(graph);
  /** @type {(id: string, side: number) => Point} */
  const at = (id, side) => ({ x: graph.node(id).x + (side * NODE.width) / 2, y: graph.node(id).y });
  return {
    size: { width: `${graph.graph().width}px`, height: `${graph.graph().height}px` },
    nodes: ids.map((id) => ({ id, left: `${at(id, -1).x}px`, top: `${at(id, -1).y - NODE.height / 2}px` })),
    lines: edges.map(([from, to]) => {
      const between = graph.edge(from, to).points.slice(1, -1);
      // A line between neighbouring ranks has nothing to go round.
      if (between.length === 1) between.pop();
      return { from, to, path: curve([at(from, 1), ...between, at(to, -1)]) };
    }),
  };
}

/** @param {Point[]} points @returns {string} */
function curve(points) {
  const stretches = points.map(({ x, y }, at) => {
    const last = points[at - 1];
    return last ? `C${(last.x + x) / 2},${last.y} ${(last.x + x) / 2},${y} ${x},${y}` : `M${x},${y}`;
  });
  return `${stretches.join(" ")} m-6,-4 l6,4 l-6,4`;
}

/** Each set of jobs that hang together, the largest first. @param {Dagre} dagre @param {Edge[]} edges */
function clusters(dagre, edges) {
  const whole = new dagre.Graph();
  edges.forEach(([from, to]) => whole.setEdge(from, to));
  return dagre.graphlib.alg
    .components(whole)
    .sort((a, b) => b.length - a.length)
    .map((ids) =>
      layOut(
        dagre,
        ids,
        edges.filter(([from]) => ids.includes(from)),
      ),
    );
}

/** A job, all that it waits for, and all that waits for it. @param {string} id @param {Edge[]} edges @returns {Set<string>} */
function chainOf(id, edges) {
  const before = new Set([id]);
  const after = new Set([id]);
  for (const job of before) edges.forEach(([from, to]) => to === job && before.add(from));
  for (const job of after) edges.forEach(([from, to]) => from === job && after.add(to));
  return new Set([...before, ...after]);
}

/** @param {JobEntry} entry @param {Record<string, unknown>} properties @param {boolean} isAside @returns {Child} */
function node(entry, properties, isAside) {
  const { job } = entry;
  const worker = job.status === "taken" && job.attempts?.at(-1)?.handle;
  return el(
    `a.node.lane-${job.stuck ? "stuck" : LANES[job.status]}.${isAside ? "aside" : ""}`,
    { key: job.id, href: linkTo({ job: job.id }), title: job.title, ...properties },
    el("b", {}, job.title),
    " ",
    faint(standing(entry)[0], worker && ` · ${worker}`),
  );
}

/** @returns {Child} */
export function Graph() {
  const { words: query, queue } = route.use();
  const reading = useLive(/^(job\.changed|claim\.)/, () => load({ query, queue }), [query, queue]);
  const [pointed, point] = useState("");
  const { dagre, leftOut = 0, entries = /** @type {Map<string, JobEntry>} */ (new Map()) } = reading.value ?? {};
  const edges = [...entries.values()]
    .flatMap(({ job }) => earlierOf(job).map((id) => /** @type {Edge} */ ([id, job.id])))
    .filter(([id]) => entries.has(id))
    .sort();
  const drawn = useMemo(() => (dagre ? clusters(dagre, edges) : []), [edges.join()]);
  const chain = entries.has(pointed) ? chainOf(pointed, edges) : null;

  const pictures = drawn.map(({ size, nodes, lines }) => {
    const paths = lines.map(({ from, to, path }) =>
      el(`path.${chain?.has(from) && chain.has(to) ? "lit" : ""}`, { d: path }),
    );
    const isPointedAt = nodes.some(({ id }) => id === pointed);
    const links = nodes.map(({ id, left, top }) => {
      const entry = entries.get(id);
      const earlier = edges.filter(([, to]) => to === id).map(([from]) => entries.get(from)?.job.title);
      const [show, hide] = [() => point(id), () => point("")];
      const pointing = { onPointerEnter: show, onFocus: show, onPointerLeave: hide, onBlur: hide };
      const description = earlier.length ? `Comes after ${earlier.join(", ")}` : undefined;
      return (
        entry &&
        node(
          entry,
          { style: { left, top }, "aria-description": description, ...pointing },
          isPointedAt && !chain?.has(id),
        )
      );
    });
    return el("div.cluster", { style: size }, el("svg", { "aria-hidden": true }, paths), links);
  });
  const tied = new Set(edges.flat());
  const loose = [...entries.values()].filter(({ job }) => !tied.has(job.id)).map((entry) => node(entry, {}, false));
  return el(
    "div.scroll",
    { id: "graph", tabIndex: 0, role: "group", "aria-label": "What waits for what" },
    unread(reading) ?? (entries.size ? null : empty(query ? "No unfinished job matches." : "No job is unfinished.")),
    leftOut > 0 && el("p.banner", {}, `${counted(leftOut, "more job")} would not fit. Search, or choose a queue.`),
    el("div.clusters", {}, pictures),
    loose.length > 0 && [el("h3", {}, `On their own (${loose.length})`), el("div.loose", {}, loose)],
  );
}
