/** Relay in a Node agent harness: agents find each other, exchange messages and share work. */

export { Client, Relay, SessionClient, Workspace } from "./clients.js";
export type { RelayOptions, SqlParameter, Tool, ToolOutput, ToolSet, WaitOptions } from "./clients.js";
export {
  ApprovalRequiredError,
  ClosedError,
  ConflictError,
  CorruptError,
  ForbiddenError,
  HostFailedError,
  IncompatibleStoreError,
  InvalidError,
  LimitError,
  NotFoundError,
  NotLiveError,
  OutcomeUnknownError,
  RateLimitedError,
  RelayError,
  StaleGenerationError,
  UnauthenticatedError,
  UnavailableError,
} from "./errors.js";
export { version } from "./native.js";
export type * from "./protocol.js";
export { SimulationFailure, sweep } from "./simulation.js";
export type { Actor, Node, Scene, SweepOptions } from "./simulation.js";
export type { Assignment, Interruption, StepOptions, Worker, WorkerOptions } from "./workers.js";
