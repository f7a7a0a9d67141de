// Two Vercel AI SDK agents that share a relay: one asks, and the other answers.
// The models are scripted, so it needs no key. Pass a real model to `takeTurn` to use one.

import { type JSONSchema7, type LanguageModel, dynamicTool, generateText, jsonSchema, stepCountIs } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { type Client, Relay } from "relay-embed";

/** One turn of an agent that has the relay's tools, bound to this client's session. */
async function takeTurn(client: Client, model: LanguageModel, prompt: string): Promise<string> {
  const tools = (await client.tools()).map(({ name, description, inputSchema }) => {
    const execute = async (input: unknown): Promise<string> => (await client.callTool(name, input)).text;
    return [name, dynamicTool({ description, inputSchema: jsonSchema(inputSchema as JSONSchema7), execute })] as const;
  });
  const system = client.instructions;
  return (await generateText({ model, system, prompt, tools: Object.fromEntries(tools), stopWhen: stepCountIs(8) }))
    .text;
}

/** A model that says something or calls a tool, given how many steps it has taken and what it last heard. */
function scripted(next: (steps: number, heard: string) => string | [string, object]): LanguageModel {
  let steps = 0;
  const usage = {
    inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
    outputTokens: { total: 0, text: 0, reasoning: 0 },
  };
  return new MockLanguageModelV3({
    async doGenerate({ prompt }) {
      const act = next(steps++, JSON.stringify(prompt.at(-1)).replaceAll("\\", ""));
      if (typeof act === "string") {
        return {
          content: [{ type: "text", text: act }],
          finishReason: { unified: "stop", raw: "" },
          usage,
          warnings: [],
        };
      }
      const call = {
        type: "tool-call",
        toolCallId: `call-${steps}`,
        toolName: act[0],
        input: JSON.stringify(act[1]),
      } as const;
      return { content: [call], finishReason: { unified: "tool-calls", raw: "" }, usage, warnings: [] };
    },
  });
}

const asking = scripted((steps, heard) => {
  if (steps === 0)
    return ["relay_ask", { target_session_id: "schema", question: "Is tenant_id nullable?", request_id: "q1" }];
  const answer = /"text":"([^"]+)"/.exec(heard)?.[1];
  return answer ? `schema says: ${answer}` : ["relay_wait", {}];
});
const answering = scripted((steps, heard) =>
  steps > 0
    ? "Answered."
    : ["relay_reply", { question_id: /msg_\w+/.exec(heard)?.[0], answer: "No.", request_id: "a1" }],
);

const team = (await Relay.open(":memory:")).workspace("shop");
const auth = await team.open({ provider: "ai-sdk", handle: "auth", focus: "Split the auth module" });
const schema = await team.open({ provider: "ai-sdk", handle: "schema", focus: "Migrate the schema" });

async function answerMail(): Promise<void> {
  await schema.wait({ timeoutMs: 30_000 });
  await takeTurn(schema, answering, (await schema.nextTurnText()) ?? "");
}

const [said] = await Promise.all([takeTurn(auth, asking, "Find out whether tenant_id is nullable."), answerMail()]);
console.log(said);
