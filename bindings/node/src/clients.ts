import { invalid } from "./errors.js";
import { Handle } from "./native.js";
import type * as protocol from "./protocol.js";
import { type CallOptions, Commands } from "./protocol.js";

export interface RelayOptions {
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

export type ToolSet = "core" | "work" | "team" | "attention";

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

function seconds(field: string, milliseconds: number | undefined): number | undefined {
  if (milliseconds === undefined || milliseconds === Infinity) return undefined;
  if (typeof milliseconds !== "number" || !(milliseconds >= 0)) throw invalid(field, "takes milliseconds, from 0");
  return milliseconds / 1_000;
}

/** One caller in one workspace. Every command is a method. */
export class Client extends Commands {
  protected readonly handle: Handle;

  /** Clients come from a `Workspace`. */
  constructor(handle: Handle) {
    super();
    this.handle = handle;
  }

  protected call<Reply>(command: string, args: object, options?: CallOptions): Promise<Reply> {
    return this.handle.call(command, args, options?.signal);
  }

  async #wait<Reply>(operation: string, args: object, options?: WaitOptions): Promise<Reply> {
    return this.call(operation, { ...args, timeout: seconds("timeoutMs", options?.timeoutMs) }, options);
  }

  /** Opens a session. Opening the same conversation again gives the same session. */
  async open(args: protocol.Open, options?: CallOptions): Promise<SessionClient> {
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

  /** Waits until a message is queued for the session, from any process. It consumes nothing. */
  wait(options?: WaitOptions): Promise<protocol.Waited> {
    return this.#wait("wait_for", {}, options);
  }

  /** Waits like `wait`, or until this question is answered or no longer can be. */
  waitForAnswer(messageId: string, options?: WaitOptions): Promise<protocol.Waited> {
    return this.#wait("wait_for", { messageId }, options);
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

  /** Follows the event log from a cursor. To learn of events that were pruned, use `waitForEvents`. */
  async *events({ after = 0, signal }: CallOptions & { after?: number } = {}): AsyncGenerator<protocol.Event, never> {
    for (;;) {
      const page = await this.waitForEvents({ after }, { signal });
      yield* page.events;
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
  static async open(store: string, options: RelayOptions = {}): Promise<Relay> {
    if (typeof store !== "string") throw invalid("store", "takes a path, :memory: or a postgres:// URL");
    return new Relay(await Handle.open(store, options));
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
