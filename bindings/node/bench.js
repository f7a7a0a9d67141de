// bench.js STORE TEXT: for relay-benches. It sends for as many milliseconds as each line of input says.

import { performance } from "node:perf_hooks";
import process from "node:process";
import { createInterface } from "node:readline";

import { Relay } from "relay-embed";

const [store = "", text = ""] = process.argv.slice(2);
const team = (await Relay.open(store, { limits: { pendingMessages: 2 ** 32 - 1 } })).workspace("shop");
const me = await team.open({ provider: "benchmark", nativeSessionId: "agent" });
const peer = await team.open({ provider: "benchmark", nativeSessionId: "peer" });
let number = 0;
process.stdout.write("0\n");
for await (const line of createInterface({ input: process.stdin })) {
  const end = performance.now() + Number(line);
  const before = number;
  do {
    await me.post({ kind: "note", text, to: [peer.id], requestId: `req-${number++}` });
  } while (performance.now() < end);
  process.stdout.write(`${number - before}\n`);
}
