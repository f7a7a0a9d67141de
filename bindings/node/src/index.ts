/** Relay in a Node agent harness: agents find each other, exchange messages and share work. */

export { Client, Relay, SessionClient, Workspace } from "./clients.js";
export type { RelayOptions, Tool, ToolOutput, ToolSet, WaitOptions } from "./clients.js";
export { RelayError } from "./errors.js";
export type * from "./protocol.js";
