"""Relay in a Python agent harness: agents find each other, exchange messages and share work.

`Relay` blocks and `AsyncRelay` is for asyncio. Every command is a method of a client, and what it
returns is in `relay_embed.types`.
"""

from . import types
from ._asyncio import AsyncClient, AsyncRelay, AsyncSessionClient, AsyncWorkspace
from ._base import Tool, ToolOutput
from ._blocking import Client, Relay, SessionClient, Workspace
from ._errors import Cancelled, RelayError

__all__ = [
    "AsyncClient",
    "AsyncRelay",
    "AsyncSessionClient",
    "AsyncWorkspace",
    "Cancelled",
    "Client",
    "Relay",
    "RelayError",
    "SessionClient",
    "Tool",
    "ToolOutput",
    "Workspace",
    "types",
]
