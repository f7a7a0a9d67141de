import { execFile } from "node:child_process";

/** `relay setup` writes the program and its arguments here. */
const COMMAND: string[] = [];

/** What a hook has for the model: text to add, or why a tool must not run. */
interface HookOutput {
  additionalContext?: string;
  permissionDecisionReason?: string;
}

const UNCHECKED = "Relay: its hook could not be run, so your edit was not checked against other sessions' claims.";

/** Runs `relay hook` on one event. A hook that fails stops nothing. */
export function hook(name: string, conversation: string, folder: string, fields: object = {}): Promise<HookOutput> {
  const [program = "relay", ...words] = COMMAND;
  const event = { hook_event_name: name, session_id: conversation, cwd: folder, ...fields };
  const endsEdit = name === "PostToolUse" && "tool_name" in fields && /^(\w*edit|\w*patch|write)$/.test(String(fields.tool_name));
  return new Promise((resolve) => {
    const child = execFile(program, words, { timeout: 6000 }, (error, output) => {
      try {
        resolve((JSON.parse(output) as { hookSpecificOutput: HookOutput }).hookSpecificOutput ?? {});
      } catch {
        resolve(error && endsEdit ? { additionalContext: UNCHECKED } : {});
      }
    });
    // The callback above hears of it too.
    child.stdin?.on("error", () => undefined);
    child.stdin?.end(JSON.stringify(event));
  });
}
