"""The one thread that runs the calls of every event loop in the process."""

import asyncio
import contextlib
import itertools
import threading

from . import _native
from ._wire import Answer

_numbers = itertools.count()
_waiting: dict[int, asyncio.Future[Answer]] = {}
_starting = threading.Lock()
_thread: threading.Thread | None = None


def start() -> None:
    global _thread
    with _starting:
        if _thread is None:
            _thread = threading.Thread(target=_serve, name="relay", daemon=True)
            _thread.start()


def _serve() -> None:
    while True:
        _hand_over(*_native.next_answer())


def _hand_over(number: int, answer: Answer) -> None:
    if answered := _waiting.pop(number, None):
        # Once its loop has closed, no one is left to tell.
        with contextlib.suppress(RuntimeError):
            answered.get_loop().call_soon_threadsafe(_settle, answered, answer)


def _settle(answered: asyncio.Future[Answer], answer: Answer) -> None:
    if not answered.done():
        answered.set_result(answer)


async def run(handle: _native.Handle, operation: str, arguments: str) -> Answer:
    # The child of a fork does not have the thread.
    if refusal := handle.refusal():
        return refusal
    number = next(_numbers)
    answered: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
    _waiting[number] = answered
    running = handle.start(operation, arguments, number)
    try:
        return await answered
    finally:
        running.cancel()
