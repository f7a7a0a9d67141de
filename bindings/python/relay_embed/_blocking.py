"""The classes that block. No call holds the GIL while it does."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from threading import Event
from typing import cast

from . import types
from ._base import BaseClient, BaseRelay, BaseWorkspace, Holder, Tool, ToolOutput, events_of
from ._commands import Commands
from ._errors import Cancelled, ClosedError
from ._native import Handle
from ._pages import Page
from ._wire import Answer, Arguments, Reply, Seconds, decode, encode, made
from ._workers import Worker


class Caller(Holder):
    def _run(self, operation: str, arguments: Arguments, cancel: Event | None = None) -> Answer:
        call = self._handle.call(operation, encode(arguments))
        try:
            while (answer := call.advance()) is None:
                if cancel and cancel.is_set():
                    raise Cancelled
            return answer
        finally:
            call.cancel()

    def _call(self, command: str, reply: type[Reply], arguments: Arguments, cancel: Event | None = None) -> Reply:
        decoded = decode(self._run(command, arguments, cancel), reply)
        if isinstance(decoded, Page):
            decoded._follow_with(lambda place: self._call(command, reply, {**arguments, **place}))
        return cast(Reply, decoded)


class Client(Caller, BaseClient["Client"], Commands):
    """One caller in one workspace. Any number of threads may share it.

    A wait has no end unless it has a `timeout`, in seconds. It ends on Ctrl-C, and raises
    `Cancelled` once its `cancel` event is set.
    """

    def _open(self, arguments: Arguments) -> "SessionClient":
        answer = self._run("open", arguments)
        return SessionClient(*made(answer, types.Opened))

    def wait(self, timeout: Seconds | None = None, *, cancel: Event | None = None) -> types.Waited:
        """Waits until a message is queued for the session, from any process. It consumes nothing."""
        return self._call("wait_for", types.Waited, {"timeout": timeout}, cancel)

    def wait_for_answer(
        self, message_id: str, timeout: Seconds | None = None, *, cancel: Event | None = None
    ) -> types.Waited:
        """Waits like `wait`, or until this question is answered or no longer can be. The reply has the `answers`."""
        arguments = {"message_id": message_id, "answers": True, "timeout": timeout}
        return self._call("wait_for", types.Waited, arguments, cancel)

    def wait_for_answers(
        self,
        message_ids: Sequence[str],
        timeout: Seconds | None = None,
        *,
        all: bool = False,
        cancel: Event | None = None,
    ) -> types.Waited:
        """Waits like `wait`, or until the first, or `all`, of these questions are settled."""
        arguments = {"message_ids": message_ids, "all": all, "answers": True, "timeout": timeout}
        return self._call("wait_for", types.Waited, arguments, cancel)

    def jobs(self, queue: str | None = None, *, until_done: bool = False, own_member: bool = False) -> Worker:
        """This session's jobs, one after another. With `until_done` they end once none can move without a person."""
        return Worker(self, Caller, {"queue": queue, "until_done": until_done, "own_member": own_member})

    def wait_for_job(
        self,
        timeout: Seconds | None = None,
        *,
        queue: str | None = None,
        until_done: bool = False,
        request_id: str | None = None,
        cancel: Event | None = None,
    ) -> types.Taken:
        """Takes a job, first waiting until there is one. `jobs` does this and all that goes with it."""
        arguments = {"queue": queue, "until_done": until_done, "request_id": request_id, "timeout": timeout}
        return self._call("wait_for_job", types.Taken, arguments, cancel)

    def wait_for_jobs(
        self,
        job_ids: Sequence[str] = (),
        timeout: Seconds | None = None,
        *,
        queue: str | None = None,
        cancel: Event | None = None,
    ) -> types.JobResults:
        """Waits until these jobs have ended or are stuck, and gives them. With none, until nothing more can move."""
        arguments = {"job_ids": job_ids, "queue": queue, "timeout": timeout}
        return self._call("wait_for_jobs", types.JobResults, arguments, cancel)

    def wait_for_events(
        self, after: int = 0, timeout: Seconds | None = None, *, limit: int | None = None, cancel: Event | None = None
    ) -> types.EventPage:
        """Reads the event log, first waiting until it has grown past the cursor."""
        arguments = {"after": after, "limit": limit, "timeout": timeout}
        return self._call("wait_for_events", types.EventPage, arguments, cancel)

    def wait_for_effects(
        self,
        timeout: Seconds | None = None,
        *,
        kinds: Sequence[types.EffectKind] | None = None,
        lease_seconds: int | None = None,
        limit: int | None = None,
        cancel: Event | None = None,
    ) -> types.Effects:
        """Leases effects, first waiting until there are some. Report each with `report_effect`."""
        arguments = {"kinds": kinds, "lease_seconds": lease_seconds, "limit": limit, "timeout": timeout}
        return self._call("wait_for_effects", types.Effects, arguments, cancel)

    def events(self, after: int = 0, *, cancel: Event | None = None) -> Iterator[types.Event]:
        """Follows the event log from a cursor. At a gap it raises an error, whose `after` says where to go on."""
        while True:
            page = self.wait_for_events(after, cancel=cancel)
            yield from events_of(page, after)
            after = page.next_cursor

    def next_turn_text(self, *, mid_turn: bool = False, max_bytes: int | None = None) -> str | None:
        """The mail to put before the model as a turn starts, if there is any. It then counts as retrieved."""
        return self._call("next_turn_text", str, {"mid_turn": mid_turn, "max_bytes": max_bytes})

    def tools(self) -> list[Tool]:
        """The tools to show a model."""
        return self._call("tools", list[Tool], {})

    def call_tool(self, name: str, arguments: object) -> ToolOutput:
        """Runs a tool with the arguments that the model sent. A refusal is output, and is not raised."""
        return self._call("call_tool", ToolOutput, {"name": name, "arguments": arguments})


Client._client_class = Client


class SessionClient(Client):
    """A client that came from opening a session. At the end of a `with`, the session leaves, and its mail waits."""

    def __init__(self, handle: Handle, opened: types.Opened) -> None:
        super().__init__(handle)
        self.opened = opened
        self.id = opened.session_id

    def __enter__(self) -> "SessionClient":
        return self

    def __exit__(self, *raised: object) -> None:
        with suppress(ClosedError):
            self.leave(ended=True)


class Workspace(Client, BaseWorkspace[Client]):
    """One team's space, in the hands of the host, which has every right. It opens the owner's sessions."""


class Relay(BaseRelay, Caller):
    """The rules, running over one store. Any number of processes may share the store."""

    def __enter__(self) -> "Relay":
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()

    def close(self) -> None:
        """Has its workers hand back their jobs, ends its waits, and closes the store. Its clients then refuse."""
        self._call("close_relay", object, {})

    def workspace(self, name: str) -> Workspace:
        """The workspace with this name. Naming it creates nothing."""
        return Workspace(self._derive("workspace", {"name": name}))

    def workspaces(self, after: str | None = None, limit: int = 100) -> list[str]:
        """The workspaces that exist, in order."""
        return self._call("workspaces", list[str], {"after": after, "limit": limit})

    def tick(self) -> datetime | None:
        """Runs the timers that are due in every workspace, and returns when the next one is."""
        return self._call("tick", datetime, {})
