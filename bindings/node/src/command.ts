#!/usr/bin/env node
// The `relay` command. What `relay setup` installs names the program itself, so no hook waits for Node.

import { spawn } from "node:child_process";
import process from "node:process";

import { nativeFile } from "./platform.js";

const program = nativeFile(process.platform === "win32" ? "relay.exe" : "relay");
const child = spawn(program, process.argv.slice(2), { stdio: "inherit" });
// A terminal interrupts both processes, and a second interrupt would tell `relay work` to stop at once.
process.on("SIGINT", () => process.stdin.isTTY || child.kill("SIGINT"));
for (const signal of ["SIGTERM", "SIGHUP"] as const) process.on(signal, () => child.kill(signal));
child.on("exit", (code, signal) => {
  if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
  else process.exit(code);
});
