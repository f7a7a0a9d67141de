// The native half, which runs every call that touches the store on a thread of its own.

import { createRequire } from "node:module";

import { decode, encode } from "./json.js";
import { nativeFile } from "./platform.js";

type Opaque = { readonly opaque: unique symbol };
type Answer = [json: string, made: Opaque | null];

interface Addon {
  VERSION: string;
  sweep(options: string): Answer;
  open(store: string, options: string): Promise<Answer>;
  runNow(held: Opaque, operation: string, args: string): Answer;
  run(held: Opaque, operation: string, args: string, canceller?: Opaque): Promise<Answer>;
  canceller(): Opaque;
  cancel(canceller: Opaque): void;
}

const addon = createRequire(import.meta.url)(nativeFile("relay.node")) as Addon;

export const version: string = addon.VERSION;

const CANCELLED = '{"cancelled":true}';

/** A relay, a client of one of its workspaces, a worker, a job in its hands, or a sweep of seeds. */
export class Handle {
  readonly #held: Opaque;
  /** Whether it is a sweep, or came of one. */
  readonly isSimulated: boolean;

  private constructor(held: Opaque, isSimulated: boolean) {
    this.#held = held;
    this.isSimulated = isSimulated;
  }

  /** The reply of an operation that makes a handle, and that handle. */
  static #made<Reply>([json, held]: Answer, isSimulated: boolean, signal?: AbortSignal): [Reply, Handle] {
    return [decode<Reply>(json, signal), new Handle(held as Opaque, isSimulated)];
  }

  static async open(store: string, options: object): Promise<Handle> {
    return Handle.#made(await addon.open(store, encode(options)), false)[1];
  }

  static sweep(options: object): Handle {
    return Handle.#made(addon.sweep(encode(options)), true)[1];
  }

  now<Reply>(operation: string, args: object = {}): Reply {
    return decode(addon.runNow(this.#held, operation, encode(args))[0]);
  }

  derive(operation: string, args: object): Handle {
    return Handle.#made(addon.runNow(this.#held, operation, encode(args)), this.isSimulated)[1];
  }

  async call<Reply>(operation: string, args: object, signal?: AbortSignal): Promise<Reply> {
    return decode((await this.#run(operation, args, signal))[0], signal);
  }

  async make<Reply>(operation: string, args: object, signal?: AbortSignal): Promise<[Reply, Handle]> {
    return Handle.#made(await this.#run(operation, args, signal), this.isSimulated, signal);
  }

  /** An actor that a fault has dropped runs no further, not even its `finally`, as if its process were killed. */
  async #simulate(operation: string, args: object): Promise<Answer> {
    const answer = await addon.run(this.#held, operation, encode(args));
    if (answer[0] !== CANCELLED) return answer;
    this.now("end");
    return new Promise(() => undefined);
  }

  async #run(operation: string, args: object, signal?: AbortSignal): Promise<Answer> {
    if (this.isSimulated) return this.#simulate(operation, args);
    if (!signal) return addon.run(this.#held, operation, encode(args));
    signal.throwIfAborted();
    const canceller = addon.canceller();
    const cancel = (): void => addon.cancel(canceller);
    signal.addEventListener("abort", cancel);
    try {
      return await addon.run(this.#held, operation, encode(args), canceller);
    } finally {
      signal.removeEventListener("abort", cancel);
    }
  }
}
