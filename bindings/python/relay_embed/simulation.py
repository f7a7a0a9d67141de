"""Your agents under Relay's own simulator: a virtual clock, and seeded races, lost replies, outages and crashes.

```python
def scene(sim: Scene) -> None:
    @sim.actor
    def worker(node: Node) -> None: ...

    @sim.after
    def all_is_done(node: Node) -> None:
        assert ...

def test_worker() -> None:
    sweep(scene, seeds=500)
```
"""

import asyncio
import inspect
import os
import threading
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, TypeVar

from ._asyncio import AsyncRelay
from ._base import BaseRelay, Holder
from ._blocking import Caller, Relay
from ._errors import Dropped
from ._jobs import reason_for
from ._native import Handle
from ._wire import Seconds, decode, encode, exact, handle_of, simulated

__all__ = ["AsyncNode", "Node", "Scene", "SimulationFailure", "sweep"]

AnyRelay = TypeVar("AnyRelay", bound=BaseRelay)


def _relay_on(kind: type[AnyRelay], handle: Handle) -> AnyRelay:
    relay = kind.__new__(kind)
    super(BaseRelay, relay).__init__(handle)
    relay._store = "simulated"
    return relay


class _BaseNode(Holder):
    def random(self, below: int) -> int:
        """A number from 0 up to but not including `below`, which the seed decides."""
        return self._now("random", int, below=below)

    def note(self, text: str) -> None:
        """Puts a line in the timeline, under the actor's name."""
        self._now("note", object, text=text)


class Node(_BaseNode):
    """What an actor has of the world. `relay.process()` is a process that dies when the actor is dropped."""

    def __init__(self, handle: Handle) -> None:
        super().__init__(handle)
        self.relay = _relay_on(Relay, handle)

    def sleep(self, seconds: Seconds) -> None:
        """Sleeps in virtual time, which passes only while no one has anything to do."""
        self.relay._call("wait_for_time", object, {"seconds": exact(seconds)})


class AsyncNode(_BaseNode):
    """The same, for an actor that is an `async def`. It makes one call at a time."""

    def __init__(self, handle: Handle) -> None:
        super().__init__(handle)
        self.relay = _relay_on(AsyncRelay, handle)

    async def sleep(self, seconds: Seconds) -> None:
        """Sleeps in virtual time, which passes only while no one has anything to do."""
        await self.relay._call("wait_for_time", object, {"seconds": exact(seconds)})


Actor = Callable[[Node], object] | Callable[[AsyncNode], Awaitable[object]]
AnyActor = TypeVar("AnyActor", bound=Actor)


class Scene:
    """The actors of one run. An exception in any of them fails it."""

    def __init__(self) -> None:
        self._actors: list[tuple[str, str, Any]] = []

    def _add(self, stage: str, body: AnyActor, name: str | None) -> AnyActor:
        self._actors.append((stage, name or str(getattr(body, "__name__", "actor")), body))
        return body

    def before(self, body: AnyActor, name: str | None = None) -> AnyActor:
        """Adds an actor that runs alone before the race, with no faults."""
        return self._add("before", body, name)

    def actor(self, body: AnyActor, name: str | None = None) -> AnyActor:
        """Adds an actor that races the others. A fault may drop it at any call, and it then starts again."""
        return self._add("race", body, name)

    def after(self, body: AnyActor, name: str | None = None) -> AnyActor:
        """Adds an actor that runs alone once the faults have stopped. Assert what must hold here."""
        return self._add("after", body, name)


class SimulationFailure(AssertionError):
    """A run that broke a promise, shrunk to its fewest faults."""

    def __init__(self, seed: int, check: str, problem: str, timeline: str) -> None:
        super().__init__(f"{problem}\n{timeline}\nReplay it with RELAY_SEED={seed}")
        self.seed = seed
        self.check = check
        self.problem = problem
        self.timeline = timeline


def _act(body: Any, handle: Handle) -> None:
    simulated.set(True)
    error = None
    try:
        with suppress(Dropped):
            if inspect.iscoroutinefunction(body):
                asyncio.run(body(AsyncNode(handle)))
            elif inspect.iscoroutine(unrun := body(Node(handle))):
                unrun.close()
                raise TypeError("an actor that awaits must be an async def, or a partial of one")
    except BaseException as raised:  # pytest's own failures are no `Exception`s
        error = reason_for(raised)
    handle.run_now("end", encode({"error": error}))


def sweep(
    scene: Callable[[Scene], object],
    seeds: int | Iterable[int] = 100,
    *,
    faults_within: int = 100,
    limits: Mapping[str, int | bool] | None = None,
) -> None:
    """Runs a scene under each seed, and raises `SimulationFailure` at the first that fails.

    `scene` is called afresh for each run, so keep what the actors share inside it. The variable
    `RELAY_SEED` runs that one seed alone. Faults strike within the first `faults_within` storage
    calls of the race, so give it about as many as yours makes.
    """
    if chosen := os.environ.get("RELAY_SEED"):
        seeds = [int(chosen)]
    seeds = range(seeds) if isinstance(seeds, int) else seeds
    options = {"seeds": list(seeds), "faults_within": faults_within, "limits": limits}
    simulator = Caller(handle_of(Handle.sweep(encode(options))))
    actors: list[tuple[str, str, Any]] = []
    while True:
        answer = simulator._run("next_event", {})
        event = decode(answer, object)
        match event.pop("kind"):
            case "scene":
                scene(fresh := Scene())
                actors = fresh._actors
                simulator._now("define", object, actors=[[stage, name] for stage, name, _ in actors])
            case "start":
                threading.Thread(target=_act, args=(actors[event["actor"]][2], handle_of(answer)), daemon=True).start()
            case "failed":
                raise SimulationFailure(**event)
            case _:
                return
