// Your agents under Relay's own simulator: a virtual clock, and seeded races, lost replies, outages and crashes.

import { Relay } from "./clients.js";
import { Handle } from "./native.js";
import { refuseUnknown, seconds } from "./options.js";

/** What an actor has of the world. It makes one call at a time, and waits on nothing else. */
export interface Node {
  /** Its `process()` is one that dies when the actor is dropped. */
  relay: Relay;
  /** Sleeps in virtual time, which passes only while no one has anything to do. */
  sleep(milliseconds: number): Promise<void>;
  /** A number from 0 up to but not including `below`, which the seed decides. */
  random(below: number): number;
  /** Puts a line in the timeline, under the actor's name. */
  note(text: string): void;
}

export type Actor = (node: Node) => Promise<unknown>;

/** The actors of one run. An exception in any of them fails it. */
export interface Scene {
  /** Adds an actor that runs alone before the race, with no faults. */
  before(name: string, body: Actor): void;
  /** Adds an actor that races the others. A fault may drop it at any call, and it then starts again. */
  actor(name: string, body: Actor): void;
  /** Adds an actor that runs alone once the faults have stopped. Assert what must hold here. */
  after(name: string, body: Actor): void;
}

export interface SweepOptions {
  /** How many, from 0, or which. The variable `RELAY_SEED` runs that one alone. */
  seeds?: number | number[];
  /** Faults strike within this many storage calls of the race, so give it about as many as yours makes. */
  faultsWithin?: number;
  limits?: Record<string, number | boolean>;
}

interface Failed {
  seed: number;
  check: string;
  problem: string;
  timeline: string;
}

type Event = { kind: "scene" | "passed" } | { kind: "start"; actor: number } | ({ kind: "failed" } & Failed);

/** A run that broke a promise, shrunk to its fewest faults. */
export class SimulationFailure extends Error {
  override readonly name = "SimulationFailure";
  readonly seed: number;
  readonly check: string;
  readonly problem: string;
  readonly timeline: string;

  constructor({ seed, check, problem, timeline }: Failed) {
    super(`${problem}\n${timeline}\nReplay it with RELAY_SEED=${seed}`);
    this.seed = seed;
    this.check = check;
    this.problem = problem;
    this.timeline = timeline;
  }
}

async function act(body: Actor, handle: Handle): Promise<void> {
  let error: string | undefined;
  try {
    await body({
      relay: Relay.on(handle),
      sleep: async (span) => handle.call("wait_for_time", { seconds: seconds("milliseconds", span) }),
      random: (below) => handle.now("random", { below }),
      note: (text) => handle.now("note", { text }),
    });
  } catch (thrown) {
    error = String(thrown);
  }
  handle.now("end", { error });
}

/**
 * Runs a scene under each seed, and throws `SimulationFailure` at the first that fails.
 * `scene` is called afresh for each run, so keep what the actors share inside it.
 */
export async function sweep(scene: (sim: Scene) => void, options: SweepOptions = {}): Promise<void> {
  refuseUnknown(options, ["seeds", "faultsWithin", "limits"]);
  const { seeds: given = 100, faultsWithin = 100, limits } = options;
  const all = typeof given === "number" ? Array.from({ length: given }, (_, seed) => seed) : given;
  const seeds = process.env.RELAY_SEED ? [Number(process.env.RELAY_SEED)] : all;
  const simulator = Handle.sweep({ seeds, faultsWithin, limits });
  let actors: [stage: string, name: string, body: Actor][] = [];
  const adding = (stage: string) => (name: string, body: Actor) => void actors.push([stage, name, body]);
  for (;;) {
    const [event, handle] = await simulator.make<Event>("next_event", {});
    if (event.kind === "passed") return;
    if (event.kind === "failed") throw new SimulationFailure(event);
    if (event.kind === "start") {
      const body = actors[event.actor]?.[2];
      if (body) void act(body, handle);
      continue;
    }
    actors = [];
    scene({ before: adding("before"), actor: adding("race"), after: adding("after") });
    simulator.now("define", { actors: actors.map(([stage, name]) => [stage, name]) });
  }
}
