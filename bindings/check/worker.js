// The Node agent of scripts/check-bindings. It answers questions, asks the agent behind MCP, and then takes
// a job that it never finishes.

import process from "node:process";

import { Relay } from "relay-embed";

const relay = await Relay.open("relay.db");
const me = await relay.workspace("shop").open({ provider: "node", handle: "node", process: relay.process() });
process.stdout.write("ready\n");
for (;;) {
  await me.wait();
  for (const { id, kind, from, text } of (await me.check()).inbox.messages) {
    if (kind === "question") {
      await me.answer({ questionId: id, answer: `Node read ${text}` });
      await me.ask({ to: "mcp", question: "Who are you?" });
    } else if (kind === "answer") {
      await me.acknowledge({ messageIds: [id] });
      const { job } = await me.takeJob();
      if (job) await me.stepJob({ jobId: job.id, attempt: job.attempt, step: "progress", note: "Half way" });
      process.stdout.write(`${from} said ${text}; I have ${job?.title}\n`);
    }
  }
}
