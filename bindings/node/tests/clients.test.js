import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { URL } from "node:url";
import { promisify } from "node:util";

import { Relay, RelayError } from "relay-embed";

const { AbortController, AbortSignal } = globalThis;
const folder = mkdtempSync(join(tmpdir(), "relay-embed-"));
after(() => rmSync(folder, { recursive: true }));

const postgres = process.env.RELAY_TEST_POSTGRES_URL;
assert(postgres || !process.env.CI, "CI may skip no store");
const stores = {
  memory: ":memory:",
  sqlite: join(folder, "every.db"),
  postgres: postgres && `${postgres}${postgres.includes("?") ? "&" : "?"}schema=test_${randomUUID()}`,
};

async function pair(store = ":memory:", options = {}) {
  const relay = await Relay.open(store, options);
  const team = relay.workspace("shop");
  const open = (handle) => team.open({ provider: "test", nativeSessionId: handle, handle });
  return { relay, team, auth: await open("auth"), schema: await open("schema") };
}

/** Runs a module in a process of its own, which must end by itself. */
async function script(source) {
  const local = source.replace('"relay-embed"', JSON.stringify(import.meta.resolve("relay-embed")));
  const run = promisify(execFile)(process.execPath, ["--input-type=module", "--eval", local], {
    cwd: folder,
    timeout: 30_000,
  });
  return (await run).stdout;
}

test("the manual's example runs as written", async () => {
  const manual = readFileSync(new URL("../../../docs/bindings.md", import.meta.url), "utf8");
  const { schema } = await pair(join(folder, "relay.db"));
  const said = script(manual.split("```ts\n")[1].split("```")[0]);
  await schema.wait({ timeoutMs: 30_000 });
  await schema.answer({ questionId: (await schema.check()).inbox.messages[0].id, answer: "No." });
  assert.equal(await said, "No.\n");
});

for (const [name, store] of Object.entries(stores)) {
  test(`many callers ask and one answers, on ${name}`, { skip: !store }, async () => {
    const { auth, schema } = await pair(store);
    const ask = (number) => auth.ask({ to: "schema", question: `${number}?`, requestId: `q${number}` });
    const sent = await Promise.all(Array.from({ length: 20 }, (_, number) => ask(number)));
    assert.deepEqual(await ask(3), sent[3]);
    const waiting = auth.waitForAnswer(sent[3].messageId);
    await schema.answer({ questionId: sent[3].messageId, answer: "No." });
    assert.equal((await waiting).timedOut, false);
    assert.deepEqual(
      (await auth.check()).inbox.messages.map((it) => [it.from, it.replyTo]),
      [["schema", sent[3].messageId]],
    );
  });
}

test("a signal ends a wait with its reason, and stops the events", async () => {
  const { team, auth } = await pair();
  await assert.rejects(auth.wait({ signal: AbortSignal.timeout(20) }), { name: "TimeoutError" });
  await assert.rejects(auth.post({ kind: "note", text: "Never" }, { signal: AbortSignal.abort() }), {
    name: "AbortError",
  });
  assert.deepEqual((await auth.listMessages()).messages, []);

  const stop = new AbortController();
  const sent = [];
  const following = (async () => {
    for await (const event of team.events({ signal: stop.signal })) {
      if (event.type === "message.sent" && sent.push(event.messageId) === 2) stop.abort(new Error("enough"));
    }
  })();
  const ended = assert.rejects(following, /enough/);
  const ids = [];
  for (const text of ["One", "Two"]) ids.push((await auth.post({ kind: "note", text })).messageId);
  await ended;
  assert.deepEqual(sent, ids);
});

test("the event loop runs while a call waits for another process's lock", async () => {
  const path = join(folder, "locked.db");
  const { auth } = await pair(path);
  const lock =
    "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute('BEGIN IMMEDIATE'); print(); input()";
  const holder = execFile("python3", ["-u", "-c", lock, path]);
  await new Promise((resolve) => holder.stdout.once("data", resolve));
  const sending = auth.post({ kind: "note", text: "Behind the lock" });
  assert.equal(await Promise.race([sending, sleep(100, "a timer")]), "a timer");
  holder.stdin.end("\n");
  assert.match((await sending).messageId, /^msg_/);
});

test("a process that has finished ends, with relays, an iterator and a worker's relay left open", async () => {
  const said = await script(`
    import { Relay } from "relay-embed";
    import { Worker } from "node:worker_threads";
    const me = await (await Relay.open("ends.db")).workspace("shop").open({ provider: "test" });
    await me.post({ kind: "note", text: "Hello" });
    await me.events().next();
    await me.wait({ timeoutMs: 10 });
    await me.wait({ signal: AbortSignal.timeout(10) }).catch(() => {});
    const waits = \`import(${JSON.stringify(import.meta.resolve("relay-embed"))}).then(async ({ Relay }) => {
      const me = await (await Relay.open("ends.db")).workspace("shop").open({ provider: "worker" });
      (await import("node:worker_threads")).parentPort.postMessage(me.id);
      await me.wait();
    })\`;
    const worker = new Worker(waits, { eval: true });
    const id = await new Promise((resolve) => worker.once("message", resolve));
    await worker.terminate();
    await me.post({ kind: "note", text: "For a worker that has gone", to: [id] });
    console.log("done");
  `);
  assert.equal(said, "done\n");
});

test("a virtual clock and a seed make a run repeatable", async () => {
  const virtualTime = new Date("2027-01-04T09:00:00Z");
  async function run(seed) {
    const { relay, auth } = await pair(":memory:", { virtualTime, seed });
    const sent = await auth.ask({ to: "schema", question: "Quickly?", ttlSeconds: 60 });
    assert.equal((await relay.tick()) - virtualTime, 60_000);
    relay.advance(61_000);
    assert.equal((await auth.readMessage({ messageId: sent.messageId })).message.status, "expired");
    assert.deepEqual([relay.now() - virtualTime, await relay.workspaces()], [61_000, ["shop"]]);
    return sent;
  }
  assert.deepEqual(await run(2n ** 63n), await run(2n ** 63n));
  assert.notDeepEqual(await run(2n ** 63n), await run(2n ** 63n + 1n));
});

test("large numbers and any text come back as they went", async () => {
  const { auth, schema } = await pair();
  const data = JSON.parse('{"__proto__": {"snake_case": 1}, "camelCase": [0.1, null, 9007199254740991], "task": "語"}');
  data.camelCase.push(2n ** 64n - 1n, -(2n ** 53n) - 1n);
  await auth.post({ kind: "note", text: "Grüße 😀 \ud83d", to: ["schema"], data });
  const [message] = (await schema.check()).inbox.messages;
  assert.deepEqual([message.text, message.data], ["Grüße 😀 \ufffd", data]);
});

test("a wrong argument is named as it was written", async () => {
  const { team, auth } = await pair();
  const circle = {};
  circle.again = circle;
  const note = (more) => auth.post({ kind: "note", text: "x", ...more });
  for (const [field, call] of [
    ["data", () => note({ data: { n: 2n ** 64n } })],
    ["data", () => note({ data: circle })],
    ["data", () => note({ data: [NaN] })],
    ["text", () => note({ text: undefined })],
    ["ttlSeconds", () => note({ ttlSeconds: "soon" })],
    ["timeToLive", () => note({ timeToLive: 1 })],
    ["focus", () => auth.check({ focus: "x".repeat(100_000) })],
    ["nativeSessionId", () => team.open({ provider: "test", nativeSessionId: "a\nb" })],
    ["messageIds", () => auth.acknowledge()],
    ["timeoutMs", () => auth.wait({ timeoutMs: -1 })],
    ["arguments", () => auth.check("all")],
    ["store", () => Relay.open("mysql://localhost/a")],
  ]) {
    await assert.rejects(call, { code: "invalid", field, retryable: false, message: new RegExp(`^${field} `) });
  }
});

test("an error has its code, its details and whether to retry, and a panic is one", async () => {
  const { auth, schema } = await pair(":memory:", { limits: { recipientPerMinute: 1 } });
  await auth.acquireClaim({ resource: "src/**" });
  const conflict = await schema.acquireClaim({ resource: "src/a.rs" }).catch((error) => error);
  assert(conflict instanceof RelayError && conflict.details.sessionId === auth.id);
  await auth.ask({ to: "schema", question: "One" });
  const limited = await auth.ask({ to: "schema", question: "Two" }).catch((error) => error);
  assert(limited.code === "rate_limited" && limited.retryable && limited.retryAfterMs > 0);
  // Only a debug build can be made to panic.
  await assert.rejects(
    auth.call("panic", {}),
    process.env.RELAY_EMBED_PROFILE === "dev" ? /a test asked for it/ : /command/,
  );
  await auth.check();
});

test("a harness is woken, and given the mail and the tools", async () => {
  const { relay, auth, schema } = await pair();
  await schema.holdWaker({ process: relay.process() });
  assert.equal(await schema.nextTurnText(), null);
  const asked = await auth.callTool("relay_ask", { target_session_id: "schema", question: "Null?", request_id: "q" });
  assert.match(asked.text, /"event_id"/);
  const [wake] = (await schema.waitForEffects()).effects;
  assert.match(schema.wakeText(wake), /relay_check/);
  await schema.reportEffect({ effectId: wake.id, lease: wake.lease, outcome: "done" });
  assert.match(await schema.nextTurnText(), /Null\?/);
  const tools = await schema.withTools(["core"]).tools();
  assert("event_ids" in tools.find((tool) => tool.name === "relay_ack").inputSchema.properties);
  assert((await schema.callTool("relay_ack", { eventIds: [] })).isError);
});
