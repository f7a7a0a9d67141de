// A question and its answer, through a client that was generated from /openapi.json.
import assert from "node:assert/strict";

import createClient from "openapi-fetch";

import type { paths } from "./relay.mjs";

const [baseUrl, token] = process.argv.slice(2);
const relay = createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${token}` } });
const params = { path: { workspace: "shop" } };
const asker = { provider: "typescript", native_session_id: "asker" };
const expert = { provider: "typescript", native_session_id: "expert" };

const opened = await relay.POST("/workspaces/{workspace}/call/open", { params, body: { arguments: expert } });
assert(opened.data);
const question = { to: { session: opened.data.session_id }, question: "Is tenant_id nullable?" };
const asked = await relay.POST("/workspaces/{workspace}/call/ask", {
  params,
  body: { conversation: asker, arguments: question },
});
assert(asked.data);

const answer = { question_id: asked.data.event_id, answer: "No." };
await relay.POST("/workspaces/{workspace}/call/answer", { params, body: { conversation: expert, arguments: answer } });
const checked = await relay.POST("/workspaces/{workspace}/call/check", { params, body: { conversation: asker } });
assert.equal(checked.data?.inbox.messages[0]?.text, "No.");
// @ts-expect-error Each command has its own reply, and this one has no inbox.
assert.equal(asked.data.inbox, undefined);

const refused = await relay.POST("/workspaces/{workspace}/call/ask", { params, body: { arguments: question } });
assert.equal(refused.error?.code, "forbidden");
console.log("passed: a generated client asks and is answered");
