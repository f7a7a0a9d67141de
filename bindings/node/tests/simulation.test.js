// A simulation test of a worker. The hand-written one has two bugs, which a sweep finds, shrinks and
// replays. The library's has neither.

import assert from "node:assert/strict";
import { test } from "node:test";

import { SimulationFailure, sweep } from "relay-embed";

const JOBS = ["schema", "logins", "docs"];
// A crash uses an attempt, and these runs have many.
const OPTIONS = { seeds: 500, faultsWithin: 40, limits: { jobAttempts: 100, workerRestSeconds: 0 } };

const session = ({ relay }) =>
  relay.workspace("shop").attach({ provider: "my-harness", nativeSessionId: "w1", process: relay.process() });

async function ours(node) {
  const me = session(node);
  await me.jobs({ untilDone: true }).run(async (job) => {
    await node.sleep(30_000);
    await me.post({ kind: "note", text: `${job.title} is out`, requestId: `announce-${job.id}` });
    await job.submit("It is out");
  });
}

const byHand = (bug) => async (node) => {
  const me = session(node);
  const stopsEarly = bug === "a job was stranded";
  for (;;) {
    try {
      const { job, atRest } = await me.takeJob({ idle: !stopsEarly });
      if (!job) {
        // The first bug: a job whose take's reply was lost is still held, and so not offered.
        if (stopsEarly || atRest) return;
        await node.sleep(60_000);
        continue;
      }
      // The second: after a crash, the same news gets a new request id.
      const requestId = bug === "news was repeated" ? undefined : `announce-${job.id}`;
      await me.post({ kind: "note", text: `${job.title} is out`, requestId });
      await me.stepJob({ jobId: job.id, attempt: job.attempt, step: "submit", evidence: "It is out" });
    } catch {
      await node.sleep(1_000);
    }
  }
};

const scene = (worker) => (sim) => {
  sim.before("plan", async ({ relay }) => {
    for (const title of JOBS) await relay.workspace("shop").addJob({ title });
  });
  sim.actor("worker", worker);
  sim.after("check", async ({ relay }) => {
    const team = relay.workspace("shop");
    assert.equal((await team.readBacklog()).counts.done, JOBS.length, "a job was stranded");
    assert.equal((await team.searchMessages({ query: "is out" })).messages.length, JOBS.length, "news was repeated");
  });
};

for (const bug of ["a job was stranded", "news was repeated"]) {
  test(`a sweep finds, shrinks and replays that ${bug}`, async () => {
    const found = await sweep(scene(byHand(bug)), OPTIONS).catch((failure) => failure);
    assert(found instanceof SimulationFailure && found.problem.includes(bug), found);
    assert(found.timeline.split("FAULT").length <= 3, found.timeline);
    await assert.rejects(sweep(scene(byHand(bug)), { ...OPTIONS, seeds: [found.seed] }), { timeline: found.timeline });
  });
}

test("our worker passes 500 seeds", () => sweep(scene(ours), OPTIONS));
