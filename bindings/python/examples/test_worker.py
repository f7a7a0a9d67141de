"""A simulation test of a worker. Run it with pytest.

The hand-written worker has two bugs, which a sweep finds, shrinks and replays. The library's has neither.
"""

from collections.abc import Callable
from functools import partial

import pytest
from relay_embed import Client, RelayError
from relay_embed.simulation import Node, Scene, SimulationFailure, sweep

JOBS = ["schema", "logins", "docs"]
# A crash uses an attempt, and these runs have many.
LIMITS = {"job_attempts": 100, "worker_rest_seconds": 0}


def session(node: Node) -> Client:
    return node.relay.workspace("shop").attach("my-harness", native_session_id="w1", process=node.relay.process())


def ours(node: Node) -> None:
    me = session(node)
    for job in me.jobs(until_done=True):
        with job:
            node.sleep(30)
            me.post("note", f"{job.title} is out", request_id=f"announce-{job.id}")
            job.submit("It is out")


def by_hand(node: Node, *, stops_early: bool, announces_afresh: bool) -> None:
    me = session(node)
    while True:
        try:
            taken = me.take_job(idle=not stops_early)
            if not taken.job:
                # The first bug: a job whose take's reply was lost is still held, and so not offered.
                if stops_early or taken.at_rest:
                    return
                node.sleep(60)
                continue
            # The second: after a crash, the same news gets a new request id.
            request_id = None if announces_afresh else f"announce-{taken.job.id}"
            me.post("note", f"{taken.job.title} is out", request_id=request_id)
            me.step_job(taken.job.id, taken.job.attempt, "submit", evidence="It is out")
        except RelayError:
            node.sleep(1)


def scene(worker: Callable[[Node], None], sim: Scene) -> None:
    @sim.before
    def plan(node: Node) -> None:
        for title in JOBS:
            node.relay.workspace("shop").add_job(title)

    sim.actor(worker, "worker")

    @sim.after
    def check(node: Node) -> None:
        team = node.relay.workspace("shop")
        assert team.read_backlog().counts.done == len(JOBS), "a job was stranded"
        assert len(team.search_messages(query="is out").messages) == len(JOBS), "news was repeated"


@pytest.mark.parametrize("problem", ["a job was stranded", "news was repeated"])
def test_a_bug_is_found_shrunk_and_replayed(problem: str) -> None:
    worker = partial(by_hand, stops_early="stranded" in problem, announces_afresh="repeated" in problem)
    with pytest.raises(SimulationFailure, match=problem) as found:
        sweep(partial(scene, worker), seeds=500, faults_within=40, limits=LIMITS)
    assert found.value.timeline.count("FAULT") <= 2
    with pytest.raises(SimulationFailure) as replayed:
        sweep(partial(scene, worker), seeds=[found.value.seed], faults_within=40, limits=LIMITS)
    assert replayed.value.timeline == found.value.timeline


def test_our_worker_passes_500_seeds() -> None:
    sweep(partial(scene, ours), seeds=500, faults_within=40, limits=LIMITS)
