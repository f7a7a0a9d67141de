"""What a call can raise."""

from typing import Any

from .types import ErrorCode


class RelayError(Exception):
    """A call that was refused or failed. Its message says what to do next."""

    code: ErrorCode
    message: str
    retryable: bool
    """Whether the same call, with the same request id, may succeed later."""
    field: str | None
    """The argument at fault."""
    retry_after_ms: int | None
    details: dict[str, Any]
    """All that the relay said, such as `suggestions`, `version` or `approval_id`."""

    def __init__(self, details: dict[str, Any]) -> None:
        super().__init__(details)
        self.details = details
        self.code = details["code"]
        self.message = details["message"]
        self.retryable = details["retryable"]
        self.field = details.get("field")
        self.retry_after_ms = details.get("retry_after_ms")

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


class InvalidError(RelayError):
    """A malformed, missing or over-long argument."""

    code = "invalid"


class UnauthenticatedError(RelayError):
    """An unknown, rotated or revoked token or key."""

    code = "unauthenticated"


class ForbiddenError(RelayError):
    """The caller's role does not allow it."""

    code = "forbidden"


class NotFoundError(RelayError):
    """No such thing, or not the caller's to see."""

    code = "not_found"


class ConflictError(RelayError):
    """A stale version or attempt, an illegal step, a reused request id or a held claim."""

    code = "conflict"


class StaleGenerationError(RelayError):
    """The session was handed over or replaced."""

    code = "stale_generation"


class ClosedError(RelayError):
    """The session, the target or the relay is closed."""

    code = "closed"


class LimitError(RelayError):
    """A cap was reached."""

    code = "limit"


class RateLimitedError(RelayError):
    """Too many too fast."""

    code = "rate_limited"


class NotLiveError(RelayError):
    """A live send found no one there."""

    code = "not_live"


class ApprovalRequiredError(RelayError):
    """A person must allow it first."""

    code = "approval_required"


class UnavailableError(RelayError):
    """The store could not be used. Nothing changed."""

    code = "unavailable"


class OutcomeUnknownError(RelayError):
    """The change may or may not have been stored."""

    code = "outcome_unknown"


class IncompatibleStoreError(RelayError):
    """The store is not one that this version can use."""

    code = "incompatible_store"


class CorruptError(RelayError):
    """A stored record is damaged."""

    code = "corrupt"


class HostFailedError(RelayError):
    """The host's own SQL failed, so nothing was stored."""

    code = "host_failed"


_BY_CODE = {kind.code: kind for kind in RelayError.__subclasses__()}


def error_of(details: dict[str, Any]) -> RelayError:
    return _BY_CODE.get(details["code"], RelayError)(details)


def invalid(field: str, problem: str) -> RelayError:
    return InvalidError({"code": "invalid", "message": f"{field} {problem}", "field": field, "retryable": False})


class Cancelled(Exception):
    """A blocking wait whose `cancel` event was set."""


class Dropped(BaseException):
    """A fault has dropped a simulated actor, as if its process were killed. Let this end it."""
