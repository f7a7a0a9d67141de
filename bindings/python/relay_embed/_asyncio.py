"""The classes for asyncio. Their calls run on a thread of the library's, and never block the loop."""

from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import cast

from . import _background, types
from ._base import BaseClient, BaseRelay, BaseWorkspace, Holder, Tool, ToolOutput, events_of
from ._commands import AsyncCommands
from ._errors import ClosedError
from ._native import Handle
from ._pages import Page
from ._wire import Answer, Arguments, Reply, Seconds, decode, encode, made
from ._workers_asyncio import AsyncWorker, until_left_loops_end


class AsyncCaller(Holder):
    def __init__(self, handle: Handle) -> None:
        super().__init__(handle)
        _background.start()

    async def _run(self, operation: str, arguments: Arguments) -> Answer:
        return await _background.run(self._handle, operation, encode(arguments))

    async def _call(self, command: str, reply: type[Reply], arguments: Arguments) -> Reply:
        decoded = decode(await self._run(command, arguments), reply)
        if isinstance(decoded, Page):
            decoded._follow_with(lambda place: self._call(command, reply, {**arguments, **place}))
        return cast(Reply, decoded)


class AsyncClient(AsyncCaller, BaseClient["AsyncClient"], AsyncCommands):
    """One caller in one workspace.

    A wait has no end unless it has a `timeout`, in seconds. Any call may be cancelled with its
    task, and a command then takes effect whole or not at all.
    """

    async def _open(self, arguments: Arguments) -> "AsyncSessionClient":
        answer = await self._run("open", arguments)
        return AsyncSessionClient(*made(answer, types.Opened))

    async def wait(self, timeout: Seconds | None = None) -> types.Waited:
        """Waits until a message is queued for the session, from any process. It consumes nothing."""
        return await self._call("wait_for", types.Waited, {"timeout": timeout})

    async def wait_for_answer(self, message_id: str, timeout: Seconds | None = None) -> types.Waited:
        """Waits like `wait`, or until this question is answered or no longer can be. The reply has the `answers`."""
        arguments = {"message_id": message_id, "answers": True, "timeout": timeout}
        return await self._call("wait_for", types.Waited, arguments)

    async def wait_for_answers(
        self, message_ids: Sequence[str], timeout: Seconds | None = None, *, all: bool = False
    ) -> types.Waited:
        """Waits like `wait`, or until the first, or `all`, of these questions are settled."""
        arguments = {"message_ids": message_ids, "all": all, "answers": True, "timeout": timeout}
        return await self._call("wait_for", types.Waited, arguments)

    def jobs(self, queue: str | None = None, *, until_done: bool = False, own_member: bool = False) -> AsyncWorker:
        """This session's jobs, one after another. With `until_done` they end once none can move without a person."""
        return AsyncWorker(self, AsyncCaller, {"queue": queue, "until_done": until_done, "own_member": own_member})

    async def wait_for_job(
        self,
        timeout: Seconds | None = None,
        *,
        queue: str | None = None,
        until_done: bool = False,
        request_id: str | None = None,
    ) -> types.Taken:
        """Takes a job, first waiting until there is one. `jobs` does this and all that goes with it."""
        arguments = {"queue": queue, "until_done": until_done, "request_id": request_id, "timeout": timeout}
        return await self._call("wait_for_job", types.Taken, arguments)

    async def wait_for_jobs(
        self, job_ids: Sequence[str] = (), timeout: Seconds | None = None, *, queue: str | None = None
    ) -> types.JobResults:
        """Waits until these jobs have ended or are stuck, and gives them. With none, until nothing more can move."""
        arguments = {"job_ids": job_ids, "queue": queue, "timeout": timeout}
        return await self._call("wait_for_jobs", types.JobResults, arguments)

    async def wait_for_events(
        self, after: int = 0, timeout: Seconds | None = None, *, limit: int | None = None
    ) -> types.EventPage:
        """Reads the event log, first waiting until it has grown past the cursor."""
        arguments = {"after": after, "limit": limit, "timeout": timeout}
        return await self._call("wait_for_events", types.EventPage, arguments)

    async def wait_for_effects(
        self,
        timeout: Seconds | None = None,
        *,
        kinds: Sequence[types.EffectKind] | None = None,
        lease_seconds: int | None = None,
        limit: int | None = None,
    ) -> types.Effects:
        """Leases effects, first waiting until there are some. Report each with `report_effect`."""
        arguments = {"kinds": kinds, "lease_seconds": lease_seconds, "limit": limit, "timeout": timeout}
        return await self._call("wait_for_effects", types.Effects, arguments)

    async def events(self, after: int = 0) -> AsyncIterator[types.Event]:
        """Follows the event log from a cursor. At a gap it raises an error, whose `after` says where to go on."""
        while True:
            page = await self.wait_for_events(after)
            for event in events_of(page, after):
                yield event
            after = page.next_cursor

    async def next_turn_text(self, *, mid_turn: bool = False, max_bytes: int | None = None) -> str | None:
        """The mail to put before the model as a turn starts, if there is any. It then counts as retrieved."""
        return await self._call("next_turn_text", str, {"mid_turn": mid_turn, "max_bytes": max_bytes})

    async def tools(self) -> list[Tool]:
        """The tools to show a model."""
        return await self._call("tools", list[Tool], {})

    async def call_tool(self, name: str, arguments: object) -> ToolOutput:
        """Runs a tool with the arguments that the model sent. A refusal is output, and is not raised."""
        return await self._call("call_tool", ToolOutput, {"name": name, "arguments": arguments})


AsyncClient._client_class = AsyncClient


class AsyncSessionClient(AsyncClient):
    """A client that came from opening a session. At the end of an `async with`, the session leaves."""

    def __init__(self, handle: Handle, opened: types.Opened) -> None:
        super().__init__(handle)
        self.opened = opened
        self.id = opened.session_id

    async def __aenter__(self) -> "AsyncSessionClient":
        return self

    async def __aexit__(self, *raised: object) -> None:
        with suppress(ClosedError):
            await self.leave(ended=True)


class AsyncWorkspace(AsyncClient, BaseWorkspace[AsyncClient]):
    """One team's space, in the hands of the host, which has every right. It opens the owner's sessions."""


class AsyncRelay(BaseRelay, AsyncCaller):
    """The rules, running over one store. Making one blocks while the store is opened."""

    async def __aenter__(self) -> "AsyncRelay":
        return self

    async def __aexit__(self, *raised: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Has its workers hand back their jobs, ends its waits, and closes the store. Its clients then refuse."""
        await until_left_loops_end()
        await self._call("close_relay", object, {})

    def workspace(self, name: str) -> AsyncWorkspace:
        """The workspace with this name. Naming it creates nothing."""
        return AsyncWorkspace(self._derive("workspace", {"name": name}))

    async def workspaces(self, after: str | None = None, limit: int = 100) -> list[str]:
        """The workspaces that exist, in order."""
        return await self._call("workspaces", list[str], {"after": after, "limit": limit})

    async def tick(self) -> datetime | None:
        """Runs the timers that are due in every workspace, and returns when the next one is."""
        return await self._call("tick", datetime, {})
