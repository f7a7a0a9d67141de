// Options, which JavaScript would otherwise let be misspelt in silence.

import { invalid } from "./errors.js";

export function refuseUnknown(options: object | undefined, known: string[]): void {
  const unknown = Object.keys(options ?? {}).find((name) => !known.includes(name));
  if (unknown !== undefined) throw invalid(unknown, `is not an option here; use ${known.join(" or ")}`);
}

export function seconds(field: string, milliseconds: number | undefined): number | undefined {
  if (milliseconds === undefined || milliseconds === Infinity) return undefined;
  if (typeof milliseconds !== "number" || !(milliseconds >= 0)) throw invalid(field, "takes milliseconds, from 0");
  return milliseconds / 1_000;
}
