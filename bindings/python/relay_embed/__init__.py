"""Relay in a Python agent harness: agents find each other, exchange messages and share work.

`Relay` blocks and `AsyncRelay` is for asyncio. Every command is a method of a client, and what it
returns is in `relay_embed.types`.
"""

import logging

from . import _native, types
from ._asyncio import AsyncClient, AsyncRelay, AsyncSessionClient, AsyncWorkspace
from ._base import FromReply, Tool, ToolOutput
from ._blocking import Client, Relay, SessionClient, Workspace
from ._errors import (
    ApprovalRequiredError,
    Cancelled,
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
)
from ._workers import Assignment, Worker
from ._workers_asyncio import AsyncAssignment, AsyncWorker

__version__ = _native.VERSION
__all__ = [
    "ApprovalRequiredError",
    "Assignment",
    "AsyncAssignment",
    "AsyncClient",
    "AsyncRelay",
    "AsyncSessionClient",
    "AsyncWorker",
    "AsyncWorkspace",
    "Cancelled",
    "Client",
    "ClosedError",
    "ConflictError",
    "CorruptError",
    "ForbiddenError",
    "FromReply",
    "HostFailedError",
    "IncompatibleStoreError",
    "InvalidError",
    "LimitError",
    "NotFoundError",
    "NotLiveError",
    "OutcomeUnknownError",
    "RateLimitedError",
    "Relay",
    "RelayError",
    "SessionClient",
    "StaleGenerationError",
    "Tool",
    "ToolOutput",
    "UnauthenticatedError",
    "UnavailableError",
    "Worker",
    "Workspace",
    "types",
]

logging.getLogger(__name__).addHandler(logging.NullHandler())
