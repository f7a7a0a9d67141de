import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { after, test } from "node:test";
import { URL } from "node:url";

import { ClosedError, HostFailedError, NotFoundError, Relay, version } from "relay-embed";

const { AbortSignal } = globalThis;
const folder = mkdtempSync(join(tmpdir(), "relay-embed-"));
after(() => rmSync(folder, { recursive: true }));
const DAY = 86_400_000;

async function backlog(keys, options = {}, store = ":memory:") {
  const relay = await Relay.open(store, options);
  const team = relay.workspace("shop");
  for (const key of keys) await team.addJob({ title: key, key });
  return { relay, team, me: await team.open({ provider: "test", nativeSessionId: "w1" }) };
}

test("the README's program runs as printed", () => {
  const source = readFileSync(new URL("../../../README.md", import.meta.url), "utf8").split("```ts\n")[1].split("```")[0];
  const local = source.replace('"relay-embed"', JSON.stringify(import.meta.resolve("relay-embed")));
  const said = execFileSync(process.execPath, ["--input-type=module", "--eval", local], { cwd: folder, encoding: "utf8" });
  assert.equal(said, "did Add tenant_id\n");
});

test("an exception fails the job, and the loop goes on", async () => {
  const { team, me } = await backlog(["bad", "good"], { limits: { jobAttempts: 1 } });
  await me.jobs({ untilDone: true }).run(async (job) => {
    if (job.key === "bad") throw new Error("no database");
    await job.submit("Green", { data: { my_key: 1 }, usage: { tokensIn: 5 } });
  });
  const [bad, good] = (await team.waitForJobs({ jobIds: ["bad", "good"] })).jobs;
  assert.deepEqual([bad.status, bad.note], ["failed", "Error: no database"]);
  assert.deepEqual([good.output, good.usage.tokensIn], [{ my_key: 1 }, 5]);
});

test("a loop that is left hands back the job that it had taken next", async () => {
  const { team, me } = await backlog(["first", "second"]);
  for await (const job of me.jobs()) {
    await job.submit("Green");
    break;
  }
  const { job } = await team.readJob({ jobId: "second" });
  assert.deepEqual([job.status, job.failures], ["ready", undefined]);
});

test("a job's signal aborts when it is cancelled, and a worker's stops it", async () => {
  const { team, me } = await backlog(["slow"]);
  const seen = [];
  for await (const job of me.jobs({ untilDone: true })) {
    const aborted = once(job.signal, "abort");
    await team.decideJob({ jobId: job.id, decision: "cancel" });
    await aborted;
    seen.push(job.interruption);
  }
  await me.jobs({ signal: AbortSignal.timeout(50) }).run((job) => seen.push(job));
  assert.deepEqual(seen, ["cancelled"]);
});

test("a relay that is disposed of ends its waits and refuses calls", async () => {
  const { relay, me } = await backlog([]);
  const waiting = assert.rejects(me.wait(), ClosedError);
  await relay[Symbol.asyncDispose]();
  await waiting;
  await assert.rejects(me.check(), ClosedError);
  await me[Symbol.asyncDispose]();
  assert.match(version, /^\d+\.\d+/);
});

test("a page iterates through those that follow", async () => {
  const keys = ["a", "b", "c", "d", "e"];
  const { team } = await backlog(keys);
  const seen = [];
  for await (const job of await team.listJobs({ limit: 2 })) seen.push(job.key);
  assert.deepEqual(seen, keys);
});

test("an unknown option is refused", async () => {
  const { relay, me } = await backlog([]);
  await assert.rejects(me.wait({ timeout: 1 }), { field: "timeout" });
  await assert.rejects(me.waitForJob({ timeout: 1 }), { field: "timeout" });
  await assert.rejects(me.check({}, { timeoutMs: 1 }), { field: "timeoutMs" });
  await assert.rejects(me.events({ from: 1 }).next(), { field: "from" });
  await assert.rejects(relay.workspaces({ size: 1 }), { code: "invalid" });
  assert.throws(() => me.jobs({ until_done: true }), { field: "until_done" });
});

test("events do not pass over a gap, and a lost job is traced", async () => {
  const traces = [];
  subscribe("relay", (trace) => traces.push(trace));
  const { relay, team, me } = await backlog(["a"], { virtualTime: new Date("2027-01-04T09:00:00Z") });
  await me.takeJob();
  relay.advance(2 * DAY);
  await team.prune({ olderThanSeconds: 3_600 });
  await assert.rejects(team.events().next(), NotFoundError);
  assert(traces.some(({ level, message }) => level === "warn" && message.includes("a job was lost")));
});

test("the host's SQL commits with a call, or neither does", async () => {
  const { team } = await backlog([], { tablePrefix: "relay_" }, join(folder, "app.db"));
  const insert = ["INSERT INTO tickets VALUES (?, ?)", 41, { fromReply: "job.addedAt" }];
  await team.withSql("CREATE TABLE tickets (id INTEGER PRIMARY KEY, at TEXT NOT NULL)").withSql(...insert).addJob({ title: "Once" });
  await assert.rejects(team.withSql(...insert).addJob({ title: "Twice" }), HostFailedError);
  assert.equal((await team.listJobs()).jobs.length, 1);
});

test("a date that is invalid and a promise are refused, and are not taken for nothing", async () => {
  const team = (await Relay.open(":memory:")).workspace("shop");
  await assert.rejects(team.addJob({ title: "a", notBefore: new Date("junk") }), /invalid Date/);
  await assert.rejects(team.addJob({ title: "a", data: { rows: Promise.resolve(1) } }), /Promise/);
});

test("what a handler throws after its last step is traced", async () => {
  const team = (await Relay.open(":memory:")).workspace("shop");
  await team.addJob({ title: "a", key: "a" });
  const me = await team.open({ provider: "test", nativeSessionId: "w1" });
  const lines = [];
  subscribe("relay", ({ message }) => lines.push(message));
  await me.jobs({ untilDone: true }).run(async (job) => {
    await job.submit("Green");
    throw new Error("too late");
  });
  assert.ok(lines.some((line) => line.includes("too late")));
});
