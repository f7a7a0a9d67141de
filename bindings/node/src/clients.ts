import { fileURLToPath } from "node:url";
import { inspect } from "node:util";

import { ClosedError, errorOf, invalid } from "./errors.js";
import { Handle } from "./native.js";
import { refuseUnknown, seconds } from "./options.js";
import type * as protocol from "./protocol.js";
import { type CallOptions, Commands, type Paging } from "./protocol.js";
import { Worker, type WorkerOptions } from "./workers.js";

export interface RelayOptions {
  /** Lets the relay share a SQLite file with your own tables. */
  tablePrefix?: string;
  /** Limits in place of the defaults, such as `{ pendingMessages: 5000 }`. */
  limits?: Record<string, number | boolean>;
  /** What the owner of a new workspace is called. */
  ownerName?: string;
  /** For tests: starts a clock that moves only by `advance`. */
  virtualTime?: Date;
  /** For tests: makes ids repeatable. Secrets drawn from it can be guessed. */
  seed?: number | bigint;
}

export interface WaitOptions extends CallOptions {
  /** Without one, the wait has no end. */
  timeoutMs?: number;
}

/** A parameter of `withSql`. `{ fromReply: "job.id" }` is that field of the command's reply. */
export type SqlParameter = string | number | bigint | boolean | null | { fromReply: string };

export type ToolSet = "small" | "core" | "work" | "team" | "attention";

/** One tool, as a model is shown it. */
export interface Tool {
  name: string;
  description: string;
  inputSchema: Record<string, unknown>;
  destructive: boolean;
}

/** What a tool call returned. Give the model its text, whether or not it is an error. */
export interface ToolOutput {
  text: string;
  isError: boolean;
}

/** A page's events. It refuses to pass over any in silence. */
function* eventsOf(page: protocol.EventPage, after: number): Generator<protocol.Event> {
  const gap = (code: "not_found" | "corrupt", what: string, resume: number): Error => {
    const message = `events after ${after} ${what}; read what you need afresh, and go on after ${resume}`;
    const failure = { code, message, retryable: false, after: resume } as const;
    return errorOf(failure);
  };
  if (after > page.lastSeq) throw gap("not_found", "are lost, since the log has gone back", page.lastSeq);
  if (page.pruned) throw gap("not_found", "are pruned", page.events[0] ? page.events[0].seq - 1 : page.nextCursor);
  yield* page.events;
  if (page.damaged?.length) throw gap("corrupt", "were damaged", page.nextCursor);
}

/** One caller in one workspace. Every command is a method. */
export class Client extends Commands {
  protected readonly handle: Handle;

  /** Clients come from a `Workspace`. */
  constructor(handle: Handle) {
    super();
    this.handle = handle;
  }

  protected async call<Reply>(command: string, args: object, options?: CallOptions): Promise<Reply> {
    refuseUnknown(options, ["signal"]);
    return this.handle.call(command, args, options?.signal);
  }

  /** A reply that `for await` goes through, with all the pages that follow it. */
  protected async page<Reply>(command: string, args: object, paging: Paging, options?: CallOptions): Promise<Reply> {
    const [items, next, argument] = paging;
    const fetch = (place: object): Promise<Record<string, unknown>> => this.call(command, { ...args, ...place }, options);
    const first = await fetch({});
    async function* all(): AsyncGenerator<unknown> {
      for (let page = first; ; page = await fetch({ [argument]: page[next] })) {
        yield* page[items] as unknown[];
        if (page[next] === null || page[next] === undefined) return;
      }
    }
    return Object.defineProperty(first, Symbol.asyncIterator, { value: all }) as Reply;
  }

  async #wait<Reply>(operation: string, args: object, options?: WaitOptions): Promise<Reply> {
    refuseUnknown(options, ["timeoutMs", "signal"]);
    if ("timeout" in args) throw invalid("timeout", "is not an argument; give timeoutMs among the options");
    return this.handle.call(operation, { ...args, timeout: seconds("timeoutMs", options?.timeoutMs) }, options?.signal);
  }

  [inspect.custom](): string {
    return `${this.constructor.name} ${"id" in this ? `{ ${String(this.id)} }` : "{}"}`;
  }

  /** Opens a session. Opening the same conversation again gives the same session. */
  async open(args: protocol.Open, options?: CallOptions): Promise<SessionClient> {
    refuseUnknown(options, ["signal"]);
    const [opened, handle] = await this.handle.make<protocol.Opened>("open", args, options?.signal);
    return new SessionClient(handle, opened);
  }

  /** A client for whichever session a native conversation has, opened at first use. */
  attach(conversation: protocol.Open): Client {
    return new Client(this.handle.derive("attach", conversation));
  }

  /** The session that this key opens. */
  withKey(key: string): Client {
    return new Client(this.handle.derive("with_key", { key }));
  }

  /** The same client, offering these sets of tools. */
  withTools(sets: ToolSet[]): Client {
    return new Client(this.handle.derive("with_tools", { sets }));
  }

  /** The same client, offering just these tools. */
  onlyTools(names: string[]): Client {
    return new Client(this.handle.derive("only_tools", { names }));
  }

  /** The same client, whose every command also runs this statement of yours, in the same commit or not at all. */
  withSql(sql: string, ...parameters: SqlParameter[]): Client {
    return new Client(this.handle.derive("with_sql", { sql, parameters }));
  }

  /** This session's jobs, one after another. */
  jobs(options: WorkerOptions = {}): Worker {
    return new Worker(this.handle, options);
  }

  /** Takes a job, first waiting until there is one. `jobs` does this and all that goes with it. */
  waitForJob(take: protocol.TakeJob = {}, options?: WaitOptions): Promise<protocol.Taken> {
    return this.#wait("wait_for_job", take, options);
  }

  /** Waits until the named jobs have ended or are stuck, and gives them. With none, until nothing more can move. */
  waitForJobs(poll: protocol.PollJobs = {}, options?: WaitOptions): Promise<protocol.JobResults> {
    return this.#wait("wait_for_jobs", poll, options);
  }

  /** Waits until a message is queued for the session, from any process. It consumes nothing. */
  wait(options?: WaitOptions): Promise<protocol.Waited> {
    return this.#wait("wait_for", {}, options);
  }

  /** Waits like `wait`, or until this question is answered or no longer can be. The reply has the `answers`. */
  waitForAnswer(messageId: string, options?: WaitOptions): Promise<protocol.Waited> {
    return this.#wait("wait_for", { messageId, answers: true }, options);
  }

  /** Waits like `wait`, or until the first, or `all`, of several questions are settled. */
  waitFor(poll: protocol.Poll, options?: WaitOptions): Promise<protocol.Waited> {
    return this.#wait("wait_for", poll, options);
  }

  /** Reads the event log, first waiting until it has grown past the cursor. */
  waitForEvents(read: protocol.ReadEvents = {}, options?: WaitOptions): Promise<protocol.EventPage> {
    return this.#wait("wait_for_events", read, options);
  }

  /** Leases effects, first waiting until there are some. Report each with `reportEffect`. */
  waitForEffects(lease: protocol.LeaseEffects = {}, options?: WaitOptions): Promise<protocol.Effects> {
    return this.#wait("wait_for_effects", lease, options);
  }

  /** Follows the event log from a cursor. At a gap it throws an error, whose `details.after` says where to go on. */
  async *events(options: CallOptions & { after?: number } = {}): AsyncGenerator<protocol.Event, never> {
    refuseUnknown(options, ["after", "signal"]);
    let after = options.after ?? 0;
    for (;;) {
      const page = await this.waitForEvents({ after }, { signal: options.signal });
      yield* eventsOf(page, after);
      after = page.nextCursor;
    }
  }

  /** The mail to put before the model as a turn starts, if there is any. It then counts as retrieved. */
  nextTurnText(args: Omit<protocol.NextTurn, "retrieve"> = {}, options?: CallOptions): Promise<string | null> {
    return this.call("next_turn_text", args, options);
  }

  /** What to start an idle session's turn with, for a wake. */
  wakeText(effect: protocol.Effect): string {
    return this.handle.now("wake_text", { effect });
  }

  /** What a model should know before it uses the tools. */
  get instructions(): string {
    return this.handle.now("instructions");
  }

  /** The tools to show a model. */
  tools(options?: CallOptions): Promise<Tool[]> {
    return this.call("tools", {}, options);
  }

  /** Runs a tool with the arguments that the model sent. A refusal is output, and is not thrown. */
  callTool(name: string, args: unknown, options?: CallOptions): Promise<ToolOutput> {
    return this.call("call_tool", { name, arguments: args }, options);
  }
}

/** A client that came from opening a session. */
export class SessionClient extends Client {
  readonly id: string;
  readonly opened: protocol.Opened;

  constructor(handle: Handle, opened: protocol.Opened) {
    super(handle);
    this.id = opened.sessionId;
    this.opened = opened;
  }

  /** The session leaves, and its mail waits. */
  async [Symbol.asyncDispose](): Promise<void> {
    await this.leave({ ended: true }).catch((error: unknown) => {
      if (!(error instanceof ClosedError)) throw error;
    });
  }
}

/** One team's space, in the hands of the host, which has every right. It opens the owner's sessions. */
export class Workspace extends Client {
  /** A client that opens sessions for this member's agents. */
  agentsOf(memberId: string): Client {
    return new Client(this.handle.derive("agents_of", { memberId }));
  }

  /** This member in person, on the host's word. */
  person(memberId: string): Client {
    return new Client(this.handle.derive("person", { memberId }));
  }

  /** Someone in this member's own session who may not be the person, such as a script. */
  unverifiedPerson(memberId: string): Client {
    return new Client(this.handle.derive("unverified_person", { memberId }));
  }

  /** Whoever holds this token. Give callers that you do not trust nothing else. */
  withToken(token: string): Client {
    return new Client(this.handle.derive("with_token", { token }));
  }
}

/** The rules, running over one store. Any number of processes may share the store. */
export class Relay {
  readonly #handle: Handle;

  private constructor(handle: Handle) {
    this.#handle = handle;
  }

  /** Opens a relay on a SQLite file, a `postgres://` URL or `":memory:"`. */
  static async open(store: string | URL, options: RelayOptions = {}): Promise<Relay> {
    if (store instanceof URL) store = store.protocol === "file:" ? fileURLToPath(store) : store.href;
    if (typeof store !== "string") throw invalid("store", "takes a path, :memory: or a postgres:// URL");
    return new Relay(await Handle.open(store, options));
  }

  /** The relay of a simulated actor. */
  static on(handle: Handle): Relay {
    return new Relay(handle);
  }

  /** Has its workers hand back their jobs, ends its waits, and closes the store. Its clients then refuse. */
  async close(): Promise<void> {
    await this.#handle.call("close_relay", {});
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** The workspace with this name. Naming it creates nothing. */
  workspace(name: string): Workspace {
    return new Workspace(this.#handle.derive("workspace", { name }));
  }

  /** The workspaces that exist, in order, 100 at a time by default. */
  workspaces(page: { after?: string; limit?: number } = {}): Promise<string[]> {
    return this.#handle.call("workspaces", page);
  }

  /** Runs the timers that are due in every workspace, and says when the next one is. */
  async tick(): Promise<Date | null> {
    const next = await this.#handle.call<string | null>("tick", {});
    return next === null ? null : new Date(next);
  }

  /** The time on the relay's clock. */
  now(): Date {
    return new Date(this.#handle.now<string>("now"));
  }

  /** Moves a virtual clock on, which ends the waits whose time is then up. */
  advance(milliseconds: number): void {
    this.#handle.now("advance", { seconds: seconds("milliseconds", milliseconds ?? NaN) });
  }

  /** Names a running process, by default this one. A session opened with it goes away when it ends. */
  process(pid: number = process.pid): protocol.Process | null {
    return this.#handle.now("process", { pid });
  }
}
