// Between JavaScript's values and the JSON that the native half takes and gives.

import { channel } from "node:diagnostics_channel";
import { debuglog } from "node:util";

import { type Failure, errorOf, invalid } from "./errors.js";

const traces = channel("relay");
const debug = debuglog("relay");

/** Deeper than any command takes, so only a circle or a mistake gets here. */
const DEEPEST = 64;

/** As `JSON.stringify`, but with bigints, and refusing by name what that would change or drop. */
export function encode(value: unknown, field = "", depth = 0): string {
  const refuse = (problem: string): never => {
    throw invalid(field || "arguments", problem);
  };
  if (depth > DEEPEST) refuse("nests too deep, or holds itself");
  if (value === null || value === undefined) return "null";
  switch (typeof value) {
    case "string":
    case "boolean":
      return JSON.stringify(value);
    case "number":
      return Number.isFinite(value) ? JSON.stringify(value) : refuse(`cannot be ${value}`);
    case "bigint":
      return value >= -(2n ** 63n) && value < 2n ** 64n ? String(value) : refuse("must fit in 64 bits");
    case "object":
      break;
    default:
      refuse(`cannot be a ${typeof value}`);
  }
  if (Array.isArray(value)) return `[${Array.from(value, (item) => encode(item, field, depth + 1)).join()}]`;
  if (value instanceof Date && Number.isNaN(value.getTime())) refuse("cannot be an invalid Date");
  if (value instanceof Promise) refuse("cannot be a Promise; await it");
  const { toJSON } = value as { toJSON?: unknown };
  if (typeof toJSON === "function") return encode(toJSON.call(value), field, depth + 1);
  if (value instanceof Map || value instanceof Set) refuse("cannot be a Map or a Set");
  const entries = Object.entries(value).filter(([, inner]) => inner !== undefined);
  return `{${entries.map(([key, inner]) => `${JSON.stringify(key)}:${encode(inner, field || key, depth + 1)}`).join()}}`;
}

interface Envelope {
  ok?: unknown;
  error?: Failure;
  cancelled?: true;
  log?: [level: string, line: string][];
  /** The paths of the integers that came as strings, being too large for a number. */
  big?: (string | number)[][];
}

type Branch = Record<string | number, unknown>;

export function trace(level: string, message: string): void {
  traces.publish({ level: level.toLowerCase(), message });
  debug("%s %s", level, message);
}

/** The value in an answer, or else its error. */
export function decode<Reply>(json: string, signal?: AbortSignal): Reply {
  const envelope = JSON.parse(json) as Envelope;
  for (const path of envelope.big ?? []) {
    const last = path.pop() ?? "";
    const parent = path.reduce((branch, step) => branch[step] as Branch, envelope as Branch);
    parent[last] = BigInt(parent[last] as string);
  }
  for (const [level, message] of envelope.log ?? []) trace(level, message);
  if (envelope.error) throw errorOf(envelope.error);
  if (envelope.cancelled) throw signal?.reason;
  return envelope.ok as Reply;
}
