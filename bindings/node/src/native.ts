// The native half, which runs every call that touches the store on a thread of its own.

import { createRequire } from "node:module";

import { decode, encode } from "./json.js";

type Opaque = { readonly opaque: unique symbol };
type Answer = [json: string, made: Opaque | null];

interface Addon {
  open(store: string, options: string): Promise<Answer>;
  runNow(held: Opaque, operation: string, args: string): Answer;
  run(held: Opaque, operation: string, args: string, canceller?: Opaque): Promise<Answer>;
  canceller(): Opaque;
  cancel(canceller: Opaque): void;
}

const addon = createRequire(import.meta.url)("./relay.node") as Addon;

/** A relay, or a client of one of its workspaces. */
export class Handle {
  readonly #held: Opaque;

  private constructor(held: Opaque) {
    this.#held = held;
  }

  /** The reply of an operation that makes a handle, and that handle. */
  static #made<Reply>([json, held]: Answer, signal?: AbortSignal): [Reply, Handle] {
    return [decode<Reply>(json, signal), new Handle(held as Opaque)];
  }

  static async open(store: string, options: object): Promise<Handle> {
    return Handle.#made(await addon.open(store, encode(options)))[1];
  }

  now<Reply>(operation: string, args: object = {}): Reply {
    return decode(addon.runNow(this.#held, operation, encode(args))[0]);
  }

  derive(operation: string, args: object): Handle {
    return Handle.#made(addon.runNow(this.#held, operation, encode(args)))[1];
  }

  async call<Reply>(operation: string, args: object, signal?: AbortSignal): Promise<Reply> {
    return decode((await this.#run(operation, args, signal))[0], signal);
  }

  async make<Reply>(operation: string, args: object, signal?: AbortSignal): Promise<[Reply, Handle]> {
    return Handle.#made(await this.#run(operation, args, signal), signal);
  }

  async #run(operation: string, args: object, signal?: AbortSignal): Promise<Answer> {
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
