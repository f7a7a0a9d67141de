import { hook } from "./hook.js";

// As much of opencode's plugin interface as is used here.

interface Part {
  id: string;
  type: string;
  text?: string;
  synthetic?: boolean;
}

interface Host {
  directory: string;
  client: { session: { promptAsync(request: { path: { id: string }; body: { parts: object[] } }): Promise<unknown> } };
}

interface HostEvent {
  type: string;
  properties: { sessionID?: string; info?: { id: string; parentID?: string }; part?: Part & { sessionID: string } };
}

interface ToolCall {
  tool: string;
  sessionID: string;
  args?: object;
}

/** What is known of one of opencode's conversations. */
interface Conversation {
  /** Context that is waiting for the next prompt or tool result. */
  context: string[];
  lastReply?: string;
  isContinuing: boolean;
  wasInterrupted: boolean;
}

export async function RelayPlugin({ client, directory }: Host): Promise<object> {
  const conversations = new Map<string, Conversation>();
  const parents = new Map<string, string>();

  function tell(name: string, id: string, fields: object = {}): ReturnType<typeof hook> {
    const parent = parents.get(id);
    return hook(name, parent ?? id, directory, parent ? { ...fields, agent_id: id } : fields);
  }

  /** opencode has no event for a conversation that is opened again, so each starts at its first prompt. */
  async function start(id: string, source: string): Promise<Conversation> {
    const conversation = conversations.get(id) ?? { context: [], isContinuing: false, wasInterrupted: false };
    conversations.set(id, conversation);
    conversation.context.push((await tell("SessionStart", id, { source })).additionalContext ?? "");
    return conversation;
  }

  function takeContext(id: string, more: string | undefined): string {
    const waiting = conversations.get(id)?.context.splice(0) ?? [];
    return [...waiting, more].filter(Boolean).join("\n");
  }

  async function stop(id: string, conversation: Conversation): Promise<void> {
    const fields = { stop_hook_active: conversation.isContinuing, last_assistant_message: conversation.lastReply };
    const text = (await tell(conversation.wasInterrupted ? "Interrupt" : "Stop", id, fields)).additionalContext;
    conversation.isContinuing = text !== undefined;
    if (text) {
      await client.session.promptAsync({ path: { id }, body: { parts: [{ type: "text", text, synthetic: true }] } });
    }
  }

  return {
    async "chat.message"({ sessionID }: { sessionID: string }, { parts }: { parts: Part[] }): Promise<void> {
      const conversation = conversations.get(sessionID) ?? (await start(sessionID, "startup"));
      conversation.wasInterrupted = false;
      const last = parts.at(-1);
      // A continuation carries its mail already, and is no new turn.
      if (!last || (conversation.isContinuing && last.synthetic)) {
        return;
      }
      const prompt = parts.map((part) => part.text ?? "").join("\n");
      const text = takeContext(sessionID, (await tell("UserPromptSubmit", sessionID, { prompt })).additionalContext);
      if (text) {
        parts.push({ ...last, id: `${last.id}r`, type: "text", text, synthetic: true });
      }
    },

    async "tool.execute.before"({ tool, sessionID }: ToolCall, { args }: { args: object }): Promise<void> {
      const output = await tell("PreToolUse", sessionID, { tool_name: tool, tool_input: args });
      if (output.permissionDecisionReason) {
        throw new Error(output.permissionDecisionReason);
      }
    },

    async "tool.execute.after"({ tool, sessionID, args }: ToolCall, result?: { output?: unknown }): Promise<void> {
      // An MCP tool's result has another shape, in which nothing could be shown.
      if (typeof result?.output === "string") {
        const output = await tell("PostToolUse", sessionID, { tool_name: tool, tool_input: args });
        result.output = [result.output, takeContext(sessionID, output.additionalContext)].filter(Boolean).join("\n\n");
      }
    },

    async "shell.env"({ sessionID }: { sessionID?: string }, { env }: { env: Record<string, string> }): Promise<void> {
      if (sessionID) {
        env.OPENCODE_SESSION_ID = parents.get(sessionID) ?? sessionID;
      }
    },

    async event({ event: { type, properties } }: { event: HostEvent }): Promise<void> {
      const { info, part } = properties;
      if (type === "session.created" && info?.parentID) {
        parents.set(info.id, parents.get(info.parentID) ?? info.parentID);
      }
      const id = properties.sessionID ?? part?.sessionID ?? "";
      const conversation = conversations.get(id);
      if (!conversation) {
        return;
      }
      if (type === "message.part.updated" && part?.type === "text" && !part.synthetic) {
        conversation.lastReply = part.text;
      } else if (type === "permission.asked") {
        await tell("PermissionRequest", id);
      } else if (type === "session.error") {
        conversation.wasInterrupted = true;
      } else if (type === "session.compacted") {
        await start(id, "compact");
      } else if (type === "session.idle") {
        await stop(id, conversation);
      }
    },
  };
}
