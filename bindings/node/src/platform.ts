// Finds what was compiled: beside this file in a build from source, or else in this system's own package.

import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import process from "node:process";
import { URL, fileURLToPath } from "node:url";

export function nativeFile(name: string): string {
  const beside = fileURLToPath(new URL(name, import.meta.url));
  if (existsSync(beside)) return beside;
  const own = `relay-embed-${process.platform}-${process.arch}`;
  try {
    return createRequire(import.meta.url).resolve(`${own}/${name}`);
  } catch (cause) {
    const advice = "Install with optional dependencies, or build from source if this system has no such package.";
    throw new Error(`relay-embed needs the package ${own}. ${advice}`, { cause });
  }
}
