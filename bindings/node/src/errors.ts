import type { ErrorBody, ErrorCode } from "./protocol.js";

export type Failure = ErrorBody & { retryable: boolean };

/** A call that was refused or failed. Its message says what to do next. */
export class RelayError extends Error {
  override readonly name = "RelayError";
  readonly code: ErrorCode;
  /** Whether the same call, with the same request id, may succeed later. */
  readonly retryable: boolean;
  /** The argument at fault. */
  readonly field: string | undefined;
  readonly retryAfterMs: number | undefined;
  /** All that the relay said, such as `suggestions`, `version` or `approvalId`. */
  readonly details: ErrorBody;

  constructor(failure: Failure) {
    super(failure.message);
    this.code = failure.code;
    this.retryable = failure.retryable;
    this.field = failure.field ?? undefined;
    this.retryAfterMs = failure.retryAfterMs ?? undefined;
    this.details = failure;
  }
}

export function invalid(field: string, problem: string): RelayError {
  return new RelayError({ code: "invalid", message: `${field} ${problem}`, field, retryable: false });
}
