"""drain.py relay|honker WORKERS FOLDER: for relay-benches.

For each line of input it adds that many jobs to a new file, has WORKERS processes do them, and prints how many
they did in a second. Every commit is synced.
"""

import importlib
import multiprocessing
import sys
import tempfile
import time
from multiprocessing.queues import Queue
from multiprocessing.synchronize import Barrier

from relay_embed import Relay

TEXT = "x" * 200


class OnRelay:
    def __init__(self, path: str, name: str) -> None:
        self.team = Relay(path).workspace("shop")
        self.me = self.team.open("benchmark", native_session_id=name)

    def add(self) -> None:
        self.team.add_job("job", description=TEXT)

    def drain(self) -> int:
        done = 0
        for job in self.me.jobs(until_done=True):
            job.submit("done")
            done += 1
        return done


class OnHonker:
    def __init__(self, path: str, name: str) -> None:
        self.name = name
        self.database = importlib.import_module("honker").open(path)
        # It has no setting for this, and the pragma is refused inside a transaction.
        with self.database.transaction() as transaction:
            for statement in ("COMMIT", "PRAGMA synchronous = FULL", "BEGIN"):
                transaction.execute(statement)
            assert transaction.query("PRAGMA synchronous") == [{"synchronous": 2}]
        self.queue = self.database.queue("jobs")

    def add(self) -> None:
        self.queue.enqueue({"description": TEXT})

    def drain(self) -> int:
        done = 0
        while job := self.queue.claim_one(self.name):
            job.ack()
            done += 1
        return done


KINDS: dict[str, type[OnRelay | OnHonker]] = {"relay": OnRelay, "honker": OnHonker}


def work(kind: str, path: str, name: str, start: Barrier, counts: "Queue[int]") -> None:
    worker = KINDS[kind](path, name)
    start.wait()
    counts.put(worker.drain())


def measure(kind: str, workers: int, path: str, jobs: int) -> float:
    lead = KINDS[kind](path, "lead")
    for _ in range(jobs):
        lead.add()
    context = multiprocessing.get_context("spawn")
    start = context.Barrier(workers + 1)
    counts: Queue[int] = context.Queue()
    pool = [context.Process(target=work, args=(kind, path, f"w{n}", start, counts)) for n in range(workers)]
    for process in pool:
        process.start()
    start.wait(60)
    began = time.perf_counter()
    done = sum(counts.get(timeout=300) for _ in pool)
    seconds = time.perf_counter() - began
    for process in pool:
        process.join()
    assert done == jobs, f"{kind} did {done} of {jobs} jobs"
    return jobs / seconds


def main(kind: str, workers: str, folder: str) -> None:
    print(0, flush=True)
    for line in sys.stdin:
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            print(measure(kind, int(workers), f"{scratch}/jobs.db", int(line)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
