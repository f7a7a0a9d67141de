"""The worker that blocks."""

from collections.abc import Callable, Iterator, Sequence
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
    from ._blocking import Caller  # noqa: F401


class Assignment(BaseAssignment["Caller"]):
    """One attempt at a job, whose fields it has. Each step is made once, however often its reply is lost.

    Under `with`, an exception fails the job and goes no further. A step's `more` is any other
    argument of `step_job`, such as `data`, `attachments` or `usage`.
    """

    def _step(self, step: types.JobStep, arguments: dict[str, Any]) -> types.JobReply:
        return self._caller._call("step", types.JobReply, {"step": step, **arguments})

    def progress(self, note: str, **more: Any) -> types.JobReply:
        """Leaves a note, which the next taker would see."""
        return self._step("progress", {"note": note, **more})

    def submit(self, evidence: str, **more: Any) -> types.JobReply:
        """Hands the job in, with what shows that it is done."""
        return self._step("submit", {"evidence": evidence, **more})

    def fail(self, note: str, **more: Any) -> types.JobReply:
        """Gives up, which uses an attempt."""
        return self._step("fail", {"note": note, **more})

    def release(self, **more: Any) -> types.JobReply:
        """Gives the job back, which uses none."""
        return self._step("release", more)

    def block(self, question: str, **more: Any) -> types.JobReply:
        """Gives the job back until a person has answered."""
        return self._step("block", {"question": question, **more})

    def split(self, parts: Sequence[Part], **more: Any) -> types.JobReply:
        """Gives the job back until these parts are done. Each is a title, or the arguments of `add_job`."""
        return self._step("split", {"parts": parts_of(parts), **more})

    def snooze(self, until: datetime | timedelta | float, **more: Any) -> types.JobReply:
        """Gives the job back until a time, or for some seconds, as at a usage limit."""
        return self._step("snooze", {**time_of(until), **more})

    def wait_for_interruption(self, timeout: Seconds | None = None) -> Interruption | None:
        """Waits until work on the job should stop, and says why. It gives None if the time runs out."""
        why: Any = self._caller._call("wait_for_interruption", str, {"timeout": timeout})
        return why or None

    def _abandon(self, error: BaseException | None) -> None:
        self._caller._call("abandon", object, {"reason": reason_for(error)})

    def __enter__(self) -> "Assignment":
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> bool:
        is_handled = self._note_ending(error)
        self._abandon(error)
        return is_handled


class Worker(BaseWorker["Caller"]):
    """Takes jobs one at a time for one session. It renews, retries, and hands back what it holds when its loop ends."""

    def __iter__(self) -> Iterator[Assignment]:
        answer = self._client._run("worker", self._take)
        worker = self._begin(handle_of(answer))
        job = None
        try:
            while (handle := (answer := worker._run("next_job", {}))[1]) is not None:
                job = Assignment(decode(answer, types.Taken), self._caller_on(handle), self)
                yield job
            decode(answer, object)
        except GeneratorExit:
            # What ended the loop may be the job's fault, and would then end the next worker's too.
            if job:
                self._unless_closed(partial(job._abandon, None))
            raise
        finally:
            self._unless_closed(lambda: worker._call("close_worker", object, {}))

    def run(self, handler: Callable[[Assignment], object]) -> None:
        """Gives each job to `handler`, which ends it with one of its steps."""
        for job in self:
            with job:
                handler(job)

    def _unless_closed(self, call: Callable[[], object]) -> None:
        # A relay that is closed has closed its workers, and an actor that is dropped can do no more.
        with suppress(ClosedError, Dropped):
            call()
