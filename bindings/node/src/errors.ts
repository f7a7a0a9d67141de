import type { ErrorBody, ErrorCode } from "./protocol.js";

export type Failure = ErrorBody & { retryable: boolean };

/** A call that was refused or failed. Its message says what to do next. */
export class RelayError extends Error {
  override readonly name: string = "RelayError";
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
  return errorOf({ code: "invalid", message: `${field} ${problem}`, field, retryable: false });
}

/** A malformed, missing or over-long argument. */
export class InvalidError extends RelayError {}

/** An unknown, rotated or revoked token or key. */
export class UnauthenticatedError extends RelayError {}

/** The caller's role does not allow it. */
export class ForbiddenError extends RelayError {}

/** No such thing, or not the caller's to see. */
export class NotFoundError extends RelayError {}

/** A stale version or attempt, an illegal step, a reused request id or a held claim. */
export class ConflictError extends RelayError {}

/** The session was handed over or replaced. */
export class StaleGenerationError extends RelayError {}

/** The session, the target or the relay is closed. */
export class ClosedError extends RelayError {}

/** A cap was reached. */
export class LimitError extends RelayError {}

/** Too many too fast. */
export class RateLimitedError extends RelayError {}

/** A live send found no one there. */
export class NotLiveError extends RelayError {}

/** A person must allow it first. */
export class ApprovalRequiredError extends RelayError {}

/** The store could not be used. Nothing changed. */
export class UnavailableError extends RelayError {}

/** The change may or may not have been stored. */
export class OutcomeUnknownError extends RelayError {}

/** The store is not one that this version can use. */
export class IncompatibleStoreError extends RelayError {}

/** A stored record is damaged. */
export class CorruptError extends RelayError {}

/** The host's own SQL failed, so nothing was stored. */
export class HostFailedError extends RelayError {}

const BY_CODE: Record<ErrorCode, typeof RelayError> = {
  invalid: InvalidError,
  unauthenticated: UnauthenticatedError,
  forbidden: ForbiddenError,
  not_found: NotFoundError,
  conflict: ConflictError,
  stale_generation: StaleGenerationError,
  closed: ClosedError,
  limit: LimitError,
  rate_limited: RateLimitedError,
  not_live: NotLiveError,
  approval_required: ApprovalRequiredError,
  unavailable: UnavailableError,
  outcome_unknown: OutcomeUnknownError,
  incompatible_store: IncompatibleStoreError,
  corrupt: CorruptError,
  host_failed: HostFailedError,
};

export function errorOf(failure: Failure): RelayError {
  return new BY_CODE[failure.code](failure);
}
