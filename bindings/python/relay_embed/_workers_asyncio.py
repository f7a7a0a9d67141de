"""The worker for asyncio."""

import asyncio
import weakref
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from types import TracebackType
from typing import TYPE_CHECKING, Any

from . import types
from ._errors import ClosedError, Dropped
from ._jobs import BaseAssignment, BaseWorker, Interruption, Part, parts_of, reason_for, time_of
from ._wire import Seconds, decode, handle_of

if TYPE_CHECKING:
    from ._asyncio import AsyncCaller  # noqa: F401


class AsyncAssignment(BaseAssignment["AsyncCaller"]):
    """One attempt at a job, whose fields it has. Each step is made once, however often its reply is lost.

    Under `async with`, an exception fails the job and goes no further. A step's `more` is any other
    argument of `step_job`, such as `data`, `attachments` or `usage`.
    """

    async def _step(self, step: types.JobStep, arguments: dict[str, Any]) -> types.JobReply:
        return await self._caller._call("step", types.JobReply, {"step": step, **arguments})

    async def progress(self, note: str, **more: Any) -> types.JobReply:
        """Leaves a note, which the next taker would see."""
        return await self._step("progress", {"note": note, **more})

    async def submit(self, evidence: str, **more: Any) -> types.JobReply:
        """Hands the job in, with what shows that it is done."""
        return await self._step("submit", {"evidence": evidence, **more})

    async def fail(self, note: str, **more: Any) -> types.JobReply:
        """Gives up, which uses an attempt."""
        return await self._step("fail", {"note": note, **more})

    async def release(self, **more: Any) -> types.JobReply:
        """Gives the job back, which uses none."""
        return await self._step("release", more)

    async def block(self, question: str, **more: Any) -> types.JobReply:
        """Gives the job back until a person has answered."""
        return await self._step("block", {"question": question, **more})

    async def split(self, parts: Sequence[Part], **more: Any) -> types.JobReply:
        """Gives the job back until these parts are done. Each is a title, or the arguments of `add_job`."""
        return await self._step("split", {"parts": parts_of(parts), **more})

    async def snooze(self, until: datetime | timedelta | float, **more: Any) -> types.JobReply:
        """Gives the job back until a time, or for some seconds, as at a usage limit."""
        return await self._step("snooze", {**time_of(until), **more})

    async def wait_for_interruption(self, timeout: Seconds | None = None) -> Interruption | None:
        """Waits until work on the job should stop, and says why. It gives None if the time runs out."""
        why: Any = await self._caller._call("wait_for_interruption", str, {"timeout": timeout})
        return why or None

    async def _abandon(self, error: BaseException | None) -> None:
        await self._caller._call("abandon", object, {"reason": reason_for(error)})

    async def __aenter__(self) -> "AsyncAssignment":
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> bool:
        is_handled = self._note_ending(error)
        await self._abandon(error)
        return is_handled


# `async for` does not close a generator that it leaves. Asyncio does, later and in another task. Each
# of these is set once that has happened.
_left: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, set[asyncio.Event]] = weakref.WeakKeyDictionary()


async def until_left_loops_end() -> None:
    """Waits until the workers whose loops were left have dealt with their jobs."""
    left = _left.get(asyncio.get_running_loop(), set())
    for has_ended in list(left):
        await has_ended.wait()
        left.discard(has_ended)


class AsyncWorker(BaseWorker["AsyncCaller"]):
    """Takes jobs one at a time for one session. It renews, retries, and hands back what it holds when its loop ends."""

    def __aiter__(self) -> AsyncIterator[AsyncAssignment]:
        has_ended = asyncio.Event()
        has_ended.set()
        jobs = self._jobs(has_ended)
        weakref.finalize(jobs, _left.setdefault(asyncio.get_running_loop(), set()).add, has_ended)
        return jobs

    async def _jobs(self, has_ended: asyncio.Event) -> AsyncIterator[AsyncAssignment]:
        await until_left_loops_end()
        answer = await self._client._run("worker", self._take)
        worker = self._begin(handle_of(answer))
        has_ended.clear()
        job = None
        try:
            while (handle := (answer := await worker._run("next_job", {}))[1]) is not None:
                job = AsyncAssignment(decode(answer, types.Taken), self._caller_on(handle), self)
                yield job
            decode(answer, object)
        except GeneratorExit:
            # What ended the loop may be the job's fault, and would then end the next worker's too.
            if job:
                await self._unless_closed(partial(job._abandon, None))
            raise
        finally:
            try:
                await self._unless_closed(lambda: worker._call("close_worker", object, {}))
            finally:
                has_ended.set()

    async def run(self, handler: Callable[[AsyncAssignment], Awaitable[object]]) -> None:
        """Gives each job to `handler`, which ends it with one of its steps."""
        async for job in self:
            async with job:
                await handler(job)

    async def _unless_closed(self, call: Callable[[], Awaitable[object]]) -> None:
        # A relay that is closed has closed its workers, and an actor that is dropped can do no more.
        with suppress(ClosedError, Dropped):
            await call()
