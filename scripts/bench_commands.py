"""bench_commands.py RELAY HCOM: run by bench-commands, in a scratch home with no network.

The two programs take turns, so that both meet the same load. It exits with 1 if a target is missed.
"""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

HOOK_RUNS, MEMORY_RUNS = 300, 15
SENDERS, SEND_ROUNDS, SEND_SECONDS = 16, 3, 5
TEXT = "x" * 200


@dataclass(frozen=True)
class Program:
    hook: list[str]
    event: bytes
    send: list[str]


def run(command: list[str], stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(command, input=stdin, capture_output=True, check=True)


def timed(command: list[str], stdin: bytes = b"") -> float:
    started = time.perf_counter()
    run(command, stdin)
    return (time.perf_counter() - started) * 1_000


def prepare_relay(relay: str) -> Program:
    """Two sessions, so that the workspace is durable, with the hook's inbox empty."""
    config = Path.home() / ".config/relay/config.toml"
    config.parent.mkdir(parents=True)
    # The guards would refuse this flood, and hcom has none.
    config.write_text("[limits]\nrecipient_per_minute = 0\nrecipient_per_hour = 0\npending_messages = 1_000_000\n")
    hook = [relay, "hook", "codex"]

    def event(name: str, thread: str) -> bytes:
        return json.dumps({"session_id": thread, "hook_event_name": name, "cwd": os.getcwd()}).encode()

    run(hook, event("SessionStart", "recipient"))
    [recipient] = json.loads(run([relay, "who", "--json"]).stdout)["sessions"]
    started = run(hook, event("SessionStart", "idle"))
    assert not started.stderr, started
    return Program(hook, event("PostToolUse", "idle"), [relay, "send", "--json", "--to", recipient["handle"], TEXT])


def prepare_hcom(hcom: str) -> Program:
    """`hcom list` costs what its empty hook does, and needs no client."""
    folder = Path.home() / "hcom"
    (folder / ".tmp/flags").mkdir(parents=True)
    (folder / ".tmp/flags/update_check").touch()
    os.environ.update(HCOM_DIR=str(folder), HCOM_RELAY_ENABLED="0")
    for name in ["alfa", "beta"]:
        run([hcom, "start", "--as", name])
    return Program([hcom, "list", "--json"], b"", [hcom, "send", "@beta", "--name", "alfa", "--json", "--", TEXT])


def peak_mib(program: Program) -> float:
    """A child of this script would count the script's own memory, so `time` starts it."""
    return int(run(["/usr/bin/time", "-f", "%M", *program.hook], program.event).stderr) / 1_024


def flood(program: Program) -> tuple[list[float], float]:
    """The time of each send, and the seconds that all of them took."""
    started = time.perf_counter()

    def sender(_: int) -> list[float]:
        times = []
        while time.perf_counter() - started < SEND_SECONDS:
            times.append(timed(program.send))
        return times

    with ThreadPoolExecutor(SENDERS) as pool:
        times = [each for times in pool.map(sender, range(SENDERS)) for each in times]
    return times, time.perf_counter() - started


def main() -> int:
    relay, hcom = sys.argv[1:]
    both = [prepare_relay(relay), prepare_hcom(hcom)]
    hooks = zip(*([timed(each.hook, each.event) for each in both] for _ in range(HOOK_RUNS)))
    hook_ms = [statistics.median(times) for times in hooks]
    memory = [statistics.median(peak_mib(each) for _ in range(MEMORY_RUNS)) for each in both]

    floods = list(zip(*([flood(each) for each in both] for _ in range(SEND_ROUNDS))))
    sends = [[each for times, _ in rounds for each in times] for rounds in floods]
    rate = [len(times) / sum(seconds for _, seconds in rounds) for times, rounds in zip(sends, floods)]
    p99 = [statistics.quantiles(times, n=100)[98] for times in sends]
    stored = run([relay, "log", "--json", "--after", "0"]).stdout.count(b'"message.sent"')
    assert stored == len(sends[0]), f"{len(sends[0])} sends were confirmed and {stored} stored"

    missed = False
    print("| | Relay | hcom | Ratio | Target |\n|---|---|---|---|---|")
    for label, (ours, theirs), bound, target in [
        ("Empty hook, median ms", hook_ms, "at most", 0.5),
        ("Empty hook, peak MiB", memory, "at most", 1),
        (f"{SENDERS} senders, sends a second", rate, "at least", 2),
        (f"{SENDERS} senders, p99 ms", p99, "at most", 0.2),
    ]:
        met = ours / theirs <= target if bound == "at most" else ours / theirs >= target
        missed |= not met
        print(f"| {label} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.2f} | {bound} {target}{'' if met else ': missed'} |")
    edit = json.loads(both[0].event) | {"hook_event_name": "PreToolUse", "tool_name": "apply_patch"}
    edit["tool_input"] = {"command": "*** Update File: src/a.rs"}
    run([relay, "claims", "acquire", "--guarded", "docs/"])
    turns = [(timed(both[0].hook, json.dumps(edit).encode()), timed(both[0].hook, both[0].event)) for _ in range(HOOK_RUNS)]
    before_edit, empty = map(statistics.median, zip(*turns))
    print(f"\nThe hook before an edit takes {before_edit:.1f} ms, {before_edit / empty:.2f} of the empty one's time.")
    print(f"\n{os.cpu_count()} cores, load average {os.getloadavg()[1]:.1f}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
