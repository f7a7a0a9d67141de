"""What the blocking and the asyncio workers have in common."""

import logging
import math
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any, Generic, Literal, TypeVar, cast

from . import types
from ._base import Holder
from ._errors import ClosedError
from ._native import Handle
from ._wire import Arguments

Interruption = Literal["cancelled", "lost", "stopping"]
Part = str | Mapping[str, Any]
AnyCaller = TypeVar("AnyCaller", bound=Holder)

_log = logging.getLogger(__package__)


def parts_of(parts: Sequence[Part]) -> list[Mapping[str, Any]]:
    return [{"title": part} if isinstance(part, str) else part for part in parts]


def time_of(until: datetime | timedelta | float) -> Arguments:
    if isinstance(until, datetime):
        return {"until": until}
    return {"seconds": until if isinstance(until, timedelta) else math.ceil(until)}


def reason_for(error: BaseException | None) -> str:
    if error is None:
        return "the worker went on without ending the job"
    return "".join(traceback.format_exception_only(error)).strip()


class BaseWorker(Generic[AnyCaller]):
    def __init__(self, client: AnyCaller, caller_on: Callable[[Handle], AnyCaller], take: Arguments) -> None:
        self._client = client
        self._caller_on = caller_on
        self._take = take
        self._running: AnyCaller | None = None
        self._is_stopped = False

    def _begin(self, handle: Handle) -> AnyCaller:
        self._running = self._caller_on(handle)
        if self._is_stopped:
            self.stop()
        return self._running

    def stop(self) -> None:
        """Takes no more jobs, and interrupts the one in hand. Any thread, or a signal's handler, may call it."""
        self._is_stopped = True
        if self._running:
            with suppress(ClosedError):
                self._running._now("stop", object)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self._client!r}, queue {self._take['queue'] or 'default'!r}>"


class BaseAssignment(types.Job, Generic[AnyCaller]):
    earlier: list[types.EarlierJob]
    """What came of the jobs that it comes after, and of its parts."""
    claims: list[types.Claim]
    """The claims on its resources, each with its fence."""

    def __init__(self, taken: types.Taken, caller: AnyCaller, worker: BaseWorker[AnyCaller]) -> None:
        super().__init__(**vars(taken.job))
        self.earlier = taken.earlier
        self.claims = taken.claims
        self._caller = caller
        self._worker = worker

    @property
    def interruption(self) -> Interruption | None:
        """Why work on the job should stop, if it should."""
        return cast(Interruption | None, self._caller._now("interruption", str))

    def _note_ending(self, error: BaseException | None) -> bool:
        """Says whether the loop goes on after this."""
        if isinstance(error, Exception):
            _log.warning("job %s raised an exception", self.key or self.id, exc_info=error)
        elif error:
            # Ctrl-C is not the job's fault, so it is handed back with no attempt used.
            self._worker.stop()
        return isinstance(error, Exception)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.key or self.id} {self.title!r}, attempt {self.attempt}>"
