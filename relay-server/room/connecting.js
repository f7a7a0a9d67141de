// What a client needs in order to reach this workspace with nothing installed.

/** @param {string} here the page's address @returns {string} */
export const toolsUrl = (here) => `${here}mcp`;

/** @param {string} here @returns {string} */
export const claudeCommand = (here) =>
  `claude mcp add --transport http relay ${toolsUrl(here)} --header "Authorization: Bearer $RELAY_TOKEN"`;

/** Hooks that call the server's `relay_hook`, and so put mail before the model. @returns {string} */
export function claudeSettings() {
  /** @param {Record<string, string>} more */
  const handlers = (more = {}) => {
    const input = { provider: "claude", native_session_id: "${session_id}", hook_event_name: "${hook_event_name}" };
    return [{ hooks: [{ type: "mcp_tool", server: "relay", tool: "relay_hook", input: { ...input, ...more } }] }];
  };
  const hooks = {
    UserPromptSubmit: handlers(),
    PostToolUse: handlers(),
    Stop: handlers({ stop_hook_active: "${stop_hook_active}" }),
  };
  return JSON.stringify({ permissions: { allow: ["mcp__relay"] }, hooks });
}
