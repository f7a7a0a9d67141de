import { hook } from "./hook.js";

// As much of pi's extension interface as is used here.

interface Context {
  cwd: string;
  sessionManager: { getSessionId(): string };
}

interface Host {
  on<Event>(name: string, handler: (event: Event, context: Context) => Promise<object | undefined>): void;
}

interface ToolCall {
  toolName: string;
  input: object;
  content: object[];
  isError?: boolean;
}

interface Reply {
  message: { role: string; stopReason?: string; content: string | { text?: string }[] };
}

const SOURCES: Record<string, string> = { startup: "startup", new: "clear" };

export default function relay(pi: Host): void {
  /** Context that is waiting for the next prompt or tool result. */
  const waiting: (string | undefined)[] = [];
  let lastReply = "";
  let wasInterrupted = false;
  let isContinuing = false;

  function tell(name: string, context: Context, fields: object = {}): ReturnType<typeof hook> {
    return hook(name, context.sessionManager.getSessionId(), context.cwd, fields);
  }

  function takeContext(more: string | undefined): string {
    return [...waiting.splice(0), more].filter(Boolean).join("\n");
  }

  async function start(source: string, context: Context): Promise<undefined> {
    waiting.push((await tell("SessionStart", context, { source })).additionalContext);
  }

  pi.on<{ reason: string }>("session_start", ({ reason }, context) => start(SOURCES[reason] ?? "resume", context));
  pi.on("session_compact", (_event, context) => start("compact", context));
  pi.on("session_shutdown", (_event, context) => tell("SessionEnd", context).then(() => undefined));

  pi.on<{ prompt: string }>("before_agent_start", async ({ prompt }, context) => {
    isContinuing = false;
    const content = takeContext((await tell("UserPromptSubmit", context, { prompt })).additionalContext);
    return content ? { message: { customType: "relay", content, display: true } } : undefined;
  });

  pi.on<ToolCall>("tool_call", async ({ toolName, input }, context) => {
    const output = await tell("PreToolUse", context, { tool_name: toolName, tool_input: input });
    return output.permissionDecisionReason ? { block: true, reason: output.permissionDecisionReason } : undefined;
  });

  pi.on<ToolCall>("tool_result", async ({ toolName, input, content, isError }, context) => {
    const fields = { tool_name: toolName, tool_input: input, error: isError ? "failed" : undefined };
    const text = takeContext((await tell("PostToolUse", context, fields)).additionalContext);
    return text ? { content: [...content, { type: "text", text }] } : undefined;
  });

  pi.on<Reply>("message_end", async ({ message }) => {
    if (message.role === "assistant" && Array.isArray(message.content)) {
      lastReply = message.content.map((part) => part.text ?? "").join("");
      wasInterrupted = message.stopReason === "aborted" || message.stopReason === "error";
    }
    return undefined;
  });

  pi.on<{ entries: object[] }>("agent_before_settle", async ({ entries }, context) => {
    const fields = { stop_hook_active: isContinuing, last_assistant_message: lastReply };
    const content = (await tell(wasInterrupted ? "Interrupt" : "Stop", context, fields)).additionalContext;
    isContinuing = content !== undefined;
    const mail = { type: "custom_message", customType: "relay", content, display: true };
    return content ? { entries: [...entries, mail], continue: true } : undefined;
  });
}
