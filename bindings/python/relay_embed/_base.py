"""What the blocking and the asyncio classes have in common: all that does not touch the store."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar, Generic, Literal, TypeVar, cast

from . import types
from ._errors import ClosedError, error_of
from ._native import Handle
from ._wire import Arguments, Reply, Seconds, decode, encode, exact, handle_of

ToolSet = Literal["small", "core", "work", "team", "attention"]
AnyClient = TypeVar("AnyClient")


@dataclass(frozen=True, kw_only=True)
class Tool:
    """One tool, as a model is shown it."""

    name: str
    description: str
    input_schema: dict[str, Any]
    destructive: bool


@dataclass(frozen=True, kw_only=True)
class ToolOutput:
    """What a tool call returned. Give the model its text, whether or not it is an error."""

    text: str
    is_error: bool


@dataclass(frozen=True)
class FromReply:
    """A parameter of `with_sql` that is a field of the command's reply, such as `FromReply("job.id")`."""

    from_reply: str


def events_of(page: types.EventPage, after: int) -> Iterator[types.Event]:
    """A page's events. It refuses to pass over any in silence."""

    def gap(code: str, what: str, resume: int) -> Exception:
        message = f"events after {after} {what}; read what you need afresh, and go on after {resume}"
        return error_of({"code": code, "message": message, "retryable": False, "after": resume})

    if after > page.last_seq:
        raise gap("not_found", "are lost, since the log has gone back", page.last_seq)
    if page.pruned:
        raise gap("not_found", "are pruned", page.events[0].seq - 1 if page.events else page.next_cursor)
    yield from page.events
    if page.damaged:
        raise gap("corrupt", "were damaged", page.next_cursor)


class Holder:
    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    def _now(self, operation: str, reply: type[Reply], **arguments: object) -> Reply:
        return cast(Reply, decode(self._handle.run_now(operation, encode(arguments)), reply))

    def _derive(self, operation: str, arguments: Arguments) -> Handle:
        return handle_of(self._handle.run_now(operation, encode(arguments)))


class BaseRelay(Holder):
    def __init__(
        self,
        store: str | os.PathLike[str],
        *,
        limits: Mapping[str, int | bool] | None = None,
        owner_name: str | None = None,
        table_prefix: str | None = None,
        virtual_time: datetime | None = None,
        seed: int | None = None,
    ) -> None:
        """Opens a relay on a SQLite file, a `postgres://` URL or `":memory:"`.

        With a `table_prefix`, the relay can share a SQLite file with your own tables.

        For tests, `virtual_time` starts a clock that moves only by `advance`, and `seed` makes ids
        repeatable. Secrets drawn from a seed can be guessed.
        """
        options = {"limits": limits, "owner_name": owner_name, "virtual_time": virtual_time, "seed": seed}
        super().__init__(handle_of(Handle.open(store, encode({**options, "table_prefix": table_prefix}))))
        # A URL may hold a password.
        self._store = re.sub("://.*", "://...", os.fspath(store))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._store!r}>"

    def now(self) -> datetime:
        """The time on the relay's clock."""
        return self._now("now", datetime)

    def advance(self, seconds: Seconds) -> None:
        """Moves a virtual clock on, which ends the waits whose time is then up."""
        self._now("advance", object, seconds=exact(seconds))

    def process(self, pid: int | None = None) -> types.Process | None:
        """Names a running process, by default this one. A session opened with it goes away when it ends."""
        return self._now("process", types.Process, pid=os.getpid() if pid is None else pid)


class BaseClient(Holder, Generic[AnyClient]):
    _client_class: ClassVar[Any]

    def _client(self, operation: str, **arguments: object) -> AnyClient:
        return cast(AnyClient, self._client_class(self._derive(operation, arguments)))

    def _attach(self, arguments: Arguments) -> AnyClient:
        return cast(AnyClient, self._client_class(self._derive("attach", arguments)))

    def with_key(self, key: str) -> AnyClient:
        """The session that this key opens."""
        return self._client("with_key", key=key)

    def with_tools(self, sets: Sequence[ToolSet]) -> AnyClient:
        """The same client, offering these sets of tools."""
        return self._client("with_tools", sets=sets)

    def only_tools(self, names: Sequence[str]) -> AnyClient:
        """The same client, offering just these tools."""
        return self._client("only_tools", names=names)

    def with_sql(self, sql: str, *parameters: object) -> AnyClient:
        """The same client, whose every command also runs this statement of yours, in the same commit.

        If the statement fails, nothing is stored. Call this again for a further statement.
        """
        return self._client("with_sql", sql=sql, parameters=parameters)

    def __repr__(self) -> str:
        session = f" {self.id}" if hasattr(self, "id") else ""
        try:
            return f"<{type(self).__name__}{session} in {self._now('workspace_id', str)!r}>"
        except ClosedError:
            return f"<{type(self).__name__}{session}, closed>"

    @property
    def instructions(self) -> str:
        """What a model should know before it uses the tools."""
        return self._now("instructions", str)

    def wake_text(self, effect: types.Effect) -> str:
        """What to start an idle session's turn with, for a wake."""
        return self._now("wake_text", str, effect=effect)


class BaseWorkspace(BaseClient[AnyClient]):
    def agents_of(self, member_id: str) -> AnyClient:
        """A client that opens sessions for this member's agents."""
        return self._client("agents_of", member_id=member_id)

    def person(self, member_id: str) -> AnyClient:
        """This member in person, on the host's word."""
        return self._client("person", member_id=member_id)

    def unverified_person(self, member_id: str) -> AnyClient:
        """Someone in this member's own session who may not be the person, such as a script."""
        return self._client("unverified_person", member_id=member_id)

    def with_token(self, token: str) -> AnyClient:
        """Whoever holds this token. Give callers that you do not trust nothing else."""
        return self._client("with_token", token=token)
