// drain.js relay|pg-boss|graphile-worker WORKERS: for relay-benches, on the database at RELAY_BENCHES_STORE.
// For each line of input it adds that many jobs, has WORKERS loops do them, and prints how many they did in a second.

import assert from "node:assert";
import { performance } from "node:perf_hooks";
import process from "node:process";
import { createInterface } from "node:readline";
import { URL } from "node:url";

import { Logger, makeWorkerUtils, runOnce } from "graphile-worker";
import { PgBoss } from "pg-boss";

import { Relay } from "../../bindings/node/dist/index.js";

const [kind, count] = process.argv.slice(2);
const url = process.env.RELAY_BENCHES_STORE;
const workers = Number(count);
const description = "x".repeat(200);
const schema = new URL(url).searchParams.get("schema");
const connectionString = url.replace(/schema=\w+/, "");
const each = (length, work) => Promise.all(Array.from({ length }, (_, index) => work(index)));

/** Each kind gives a function that starts a round, with its way to add one job and to do them all. */
const KINDS = {
  async relay() {
    const relay = await Relay.open(url);
    return async (name) => {
      const team = relay.workspace(name);
      const sessions = await each(workers, (index) => team.open({ provider: "benchmark", nativeSessionId: `w${index}` }));
      const work = (session, did) => session.jobs({ untilDone: true }).run((job) => job.submit("done").then(did));
      return {
        add: () => team.addJob({ title: "job", description }),
        drain: (did) => Promise.all(sessions.map((session) => work(session, did))),
      };
    };
  },

  async "pg-boss"() {
    const boss = await new PgBoss({ connectionString, schema, max: workers }).start();
    return async (name) => {
      await boss.createQueue(name);
      const work = async (did) => {
        for (let [job] = await boss.fetch(name); job; [job] = await boss.fetch(name)) {
          await boss.complete(name, job.id);
          did();
        }
      };
      return { add: () => boss.send(name, { description }), drain: (did) => each(workers, () => work(did)) };
    };
  },

  async "graphile-worker"() {
    const logger = new Logger(() => () => undefined);
    const options = { connectionString, schema, logger, maxPoolSize: workers, noHandleSignals: true };
    const adder = await makeWorkerUtils(options);
    await adder.migrate();
    return (name) => ({
      add: () => adder.addJob(name, { description }),
      drain: (did) => runOnce({ ...options, concurrency: workers, taskList: { [name]: did } }),
    });
  },
};

const startRound = await KINDS[kind]();
let rounds = 0;
process.stdout.write("0\n");
for await (const line of createInterface({ input: process.stdin })) {
  const jobs = Number(line);
  const { add, drain } = await startRound(`round${rounds++}`);
  await each(jobs, add);
  let done = 0;
  const began = performance.now();
  await drain(() => void done++);
  const seconds = (performance.now() - began) / 1000;
  assert.equal(done, jobs);
  process.stdout.write(`${jobs / seconds}\n`);
}
process.exit();
