// Builds the native half with cargo, and puts it in dist/. RELAY_EMBED_PROFILE=dev gives a quick build.

import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync } from "node:fs";
import process from "node:process";
import { URL } from "node:url";

/** @typedef {{target?: {name: string}, filenames?: string[]}} CargoMessage */

const profile = process.env.RELAY_EMBED_PROFILE ?? "release";
const flags = ["--locked", "--package", "relay-embed-node", "--profile", profile];
const output = execFileSync("cargo", ["build", ...flags, "--message-format", "json-render-diagnostics"], {
  cwd: new URL("native", import.meta.url),
  encoding: "utf8",
  maxBuffer: 64 << 20,
  stdio: ["ignore", "pipe", "inherit"],
});
/** @type {CargoMessage[]} */
const messages = output
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));
const library = messages.find((message) => message.target?.name === "relay_embed_node")?.filenames?.[0];
if (!library) throw new Error("cargo built no library");
mkdirSync(new URL("dist", import.meta.url), { recursive: true });
copyFileSync(library, new URL("dist/relay.node", import.meta.url));
