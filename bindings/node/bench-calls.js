// bench-calls.js STORE: for relay-benches. It makes the calls on each line of input, and prints the milliseconds.

import { performance } from "node:perf_hooks";
import process from "node:process";
import { createInterface } from "node:readline";

import { Relay } from "relay-embed";

/** @param {string} name */
const camel = (name) => name.replace(/_\w/g, (start) => start.slice(1).toUpperCase());
const team = (await Relay.open(process.argv[2], { limits: { pendingMessages: 2 ** 32 - 1 } })).workspace("shop");
const me = await team.open({ provider: "benchmark", nativeSessionId: "node" });
process.stdout.write("0\n");
for await (const line of createInterface({ input: process.stdin })) {
  /** @type {[string, object][]} */
  const given = JSON.parse(line);
  const calls = given.map(([command, args]) => ({
    method: Reflect.get(me, camel(command)),
    options: Object.fromEntries(Object.entries(args).map(([name, value]) => [camel(name), value])),
  }));
  const began = performance.now();
  for (const { method, options } of calls) await method.call(me, options);
  process.stdout.write(`${performance.now() - began}\n`);
}
