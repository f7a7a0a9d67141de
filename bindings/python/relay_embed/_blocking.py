"""The classes that block. No call holds the GIL while it does."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from threading import Event
from typing import cast

from . import types
from ._base import BaseClient, BaseRelay, BaseWorkspace, Holder, Tool, ToolOutput
from ._commands import Commands
from ._errors import Cancelled
from ._native import Handle
from ._wire import Answer, Arguments, Reply, decode, encode, handle_of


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
        return cast(Reply, decode(self._run(command, arguments, cancel), reply))


class Client(Caller, BaseClient["Client"], Commands):
    """One caller in one workspace. Any number of threads may share it.

    A wait has no end unless it has a `timeout`, in seconds. It ends on Ctrl-C, and raises
    `Cancelled` once its `cancel` event is set.
    """

    def _open(self, arguments: Arguments) -> "SessionClient":
        answer = self._run("open", arguments)
        return SessionClient(handle_of(answer), decode(answer, types.Opened))

    def wait(self, timeout: float | None = None, *, cancel: Event | None = None) -> types.Waited:
        """Waits until a message is queued for the session, from any process. It consumes nothing."""
        return self._call("wait_for", types.Waited, {"timeout": timeout}, cancel)

    def wait_for_answer(
        self, message_id: str, timeout: float | None = None, *, cancel: Event | None = None
    ) -> types.Waited:
        """Waits like `wait`, or until this question is answered or no longer can be."""
        return self._call("wait_for", types.Waited, {"message_id": message_id, "timeout": timeout}, cancel)

    def wait_for_answers(
        self,
        message_ids: Sequence[str],
        timeout: float | None = None,
        *,
        all: bool = False,
        cancel: Event | None = None,
    ) -> types.Waited:
        """Waits like `wait`, or until the first, or `all`, of these questions are settled."""
        arguments = {"message_ids": message_ids, "all": all, "timeout": timeout}
        return self._call("wait_for", types.Waited, arguments, cancel)

    def wait_for_events(
        self, after: int = 0, timeout: float | None = None, *, limit: int | None = None, cancel: Event | None = None
    ) -> types.EventPage:
        """Reads the event log, first waiting until it has grown past the cursor."""
        arguments = {"after": after, "limit": limit, "timeout": timeout}
        return self._call("wait_for_events", types.EventPage, arguments, cancel)

    def wait_for_effects(
        self,
        timeout: float | None = None,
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
        """Follows the event log from a cursor. To learn of events that were pruned, use `wait_for_events`."""
        while True:
            page = self.wait_for_events(after, cancel=cancel)
            yield from page.events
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
    """A client that came from opening a session."""

    def __init__(self, handle: Handle, opened: types.Opened) -> None:
        super().__init__(handle)
        self.opened = opened
        self.id = opened.session_id


class Workspace(Client, BaseWorkspace[Client]):
    """One team's space, in the hands of the host, which has every right. It opens the owner's sessions."""


class Relay(BaseRelay, Caller):
    """The rules, running over one store. Any number of processes may share the store."""

    def workspace(self, name: str) -> Workspace:
        """The workspace with this name. Naming it creates nothing."""
        return Workspace(self._derive("workspace", {"name": name}))

    def workspaces(self, after: str | None = None, limit: int = 100) -> list[str]:
        """The workspaces that exist, in order."""
        return self._call("workspaces", list[str], {"after": after, "limit": limit})

    def tick(self) -> datetime | None:
        """Runs the timers that are due in every workspace, and returns when the next one is."""
        return self._call("tick", datetime, {})
