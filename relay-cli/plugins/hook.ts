import { execFile } from "node:child_process";

/** `relay setup` writes the program and its arguments here. */
const COMMAND: string[] = [];

/** What a hook has for the model: text to add, or why a tool must not run. */
interface HookOutput {
  additionalContext?: string;
  permissionDecisionReason?: string;
}

/** Runs `relay hook` on one event. A hook that fails has nothing to say, and stops nothing. */
export function hook(name: string, conversation: string, folder: string, fields: object = {}): Promise<HookOutput> {
  const [program = "relay", ...words] = COMMAND;
  const event = { hook_event_name: name, session_id: conversation, cwd: folder, ...fields };
  return new Promise((resolve) => {
    const child = execFile(program, words, { timeout: 6000 }, (_error, output) => {
      try {
        resolve((JSON.parse(output) as { hookSpecificOutput: HookOutput }).hookSpecificOutput ?? {});
      } catch {
        resolve({});
      }
    });
    child.stdin?.on("error", () => resolve({}));
    child.stdin?.end(JSON.stringify(event));
  });
}
