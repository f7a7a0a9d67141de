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


class Cancelled(Exception):
    """A blocking wait whose `cancel` event was set."""
