// The library's worker, as an async iterable.

import { ClosedError } from "./errors.js";
import { trace } from "./json.js";
import type { Handle } from "./native.js";
import { refuseUnknown, seconds } from "./options.js";
import type * as protocol from "./protocol.js";

export interface WorkerOptions {
  queue?: string;
  /** Ends once no job can move without a person. */
  untilDone?: boolean;
  /** Takes only the jobs of this session's own member. */
  ownMember?: boolean;
  /** Stops the worker. */
  signal?: AbortSignal;
}

export type Interruption = "cancelled" | "lost" | "stopping";

/** What any step may carry, such as `data`, `attachments` or `usage`. */
export type StepOptions = Omit<protocol.StepJob, "jobId" | "attempt" | "step">;

/** One attempt at a job, whose fields it has. Each step is made once, however often its reply is lost. */
export type Assignment = protocol.Job & Steps;

const LEFT_OPEN = "the worker went on without ending the job";

class Steps {
  /** What came of the jobs that it comes after, and of its parts. */
  readonly earlier: protocol.EarlierJob[];
  /** The claims on its resources, each with its fence. */
  readonly claims: protocol.Claim[];
  readonly #handle: Handle;
  readonly #over: AbortSignal;
  #signal?: AbortSignal;

  constructor(handle: Handle, taken: protocol.Taken, over: AbortSignal) {
    this.#handle = handle;
    this.#over = over;
    this.earlier = taken.earlier ?? [];
    this.claims = taken.claims ?? [];
  }

  #step(step: protocol.JobStep, args: StepOptions): Promise<protocol.JobReply> {
    return this.#handle.call("step", { step, ...args });
  }

  /** Leaves a note, which the next taker would see. */
  progress(note: string, more?: StepOptions): Promise<protocol.JobReply> {
    return this.#step("progress", { note, ...more });
  }

  /** Hands the job in, with what shows that it is done. */
  submit(evidence: string, more?: StepOptions): Promise<protocol.JobReply> {
    return this.#step("submit", { evidence, ...more });
  }

  /** Gives up, which uses an attempt. */
  fail(note: string, more?: StepOptions): Promise<protocol.JobReply> {
    return this.#step("fail", { note, ...more });
  }

  /** Gives the job back, which uses none. */
  release(more: StepOptions = {}): Promise<protocol.JobReply> {
    return this.#step("release", more);
  }

  /** Gives the job back until a person has answered. */
  block(question: string, more?: StepOptions): Promise<protocol.JobReply> {
    return this.#step("block", { question, ...more });
  }

  /** Gives the job back until these parts are done. */
  split(parts: (string | protocol.AddJob)[], more?: StepOptions): Promise<protocol.JobReply> {
    return this.#step("split", { parts: parts.map((part) => (typeof part === "string" ? { title: part } : part)), ...more });
  }

  /** Gives the job back until a time, or for some milliseconds, as at a usage limit. */
  snooze(until: Date | number, more?: StepOptions): Promise<protocol.JobReply> {
    const time = until instanceof Date ? { until: until.toISOString() } : { seconds: Math.ceil(until / 1_000) };
    return this.#step("snooze", { ...time, ...more });
  }

  /** Why work on the job should stop, if it should. */
  get interruption(): Interruption | null {
    return this.#handle.now("interruption");
  }

  /** Waits until work on the job should stop, and says why. It gives null if the time runs out. */
  async waitForInterruption(timeoutMs: number): Promise<Interruption | null> {
    return this.#handle.call("wait_for_interruption", { timeout: seconds("timeoutMs", timeoutMs) });
  }

  /** Aborts when work on the job should stop. In a simulation it never does: use `waitForInterruption`. */
  get signal(): AbortSignal {
    if (!this.#signal) {
      const controller = new AbortController();
      this.#signal = controller.signal;
      if (!this.#handle.isSimulated) {
        const interrupted = this.#handle.call<Interruption>("wait_for_interruption", {}, this.#over);
        const abort = (why: Interruption): void => controller.abort(new Error(`work on the job must stop: ${why}`));
        // It is rejected once the job is over, when there is nothing left to abort.
        interrupted.then(abort, () => undefined);
      }
    }
    return this.#signal;
  }
}

function unlessClosed(error: unknown): void {
  if (!(error instanceof ClosedError)) throw error;
}

/** Takes jobs one at a time for one session. It renews, retries, and hands back what it holds when its loop ends. */
export class Worker implements AsyncIterable<Assignment> {
  readonly #client: Handle;
  readonly #take: object;
  readonly #signal: AbortSignal | undefined;
  readonly #stopper = new AbortController();
  /** What a handler threw. */
  #reason = LEFT_OPEN;

  constructor(client: Handle, options: WorkerOptions) {
    refuseUnknown(options, ["queue", "untilDone", "ownMember", "signal"]);
    const { signal, ...take } = options;
    this.#client = client;
    this.#take = take;
    this.#signal = signal;
  }

  /** Takes no more jobs, and interrupts the one in hand. */
  stop(): void {
    this.#stopper.abort();
  }

  /** Gives each job to `handler`, which ends it with a step. An exception fails the job, and the loop goes on. */
  async run(handler: (job: Assignment) => unknown): Promise<void> {
    for await (const job of this) {
      try {
        await handler(job);
      } catch (error) {
        this.#reason = String(error);
        trace("WARN", `job ${job.key ?? job.id} threw: ${(error instanceof Error && error.stack) || this.#reason}`);
      }
    }
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Assignment, void> {
    const [, worker] = await this.#client.make("worker", this.#take);
    const signals = [this.#stopper.signal, this.#signal ?? []].flat();
    const stop = (): void => {
      try {
        worker.now("stop");
      } catch (error) {
        unlessClosed(error);
      }
    };
    for (const signal of signals) signal.addEventListener("abort", stop);
    if (signals.some((signal) => signal.aborted)) stop();
    try {
      for (;;) {
        const [taken, handle] = await worker.make<protocol.Taken | null>("next_job", {});
        if (!taken?.job) return;
        const over = new AbortController();
        this.#reason = LEFT_OPEN;
        try {
          yield Object.assign(new Steps(handle, taken, over.signal), taken.job);
        } finally {
          over.abort();
          await handle.call("abandon", { reason: this.#reason }).catch(unlessClosed);
        }
      }
    } finally {
      for (const signal of signals) signal.removeEventListener("abort", stop);
      await worker.call("close_worker", {}).catch(unlessClosed);
    }
  }
}
