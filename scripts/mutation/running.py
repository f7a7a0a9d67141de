"""Runs the core's tests, each in a process of its own."""

import os
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

# A test's runs on the SQL stores reach no rule that its run in memory does not.
OTHER_STORES = ("::sqlite", "::postgres")
# A mutant that makes a test this much slower has made it hang.
SLOWER = 10
GRACE_SECONDS = 5
# Longer tests are left out, or each survivor would take minutes.
LONGEST_SECONDS = 3
SETTINGS = {
    "PROPTEST_DISABLE_FAILURE_PERSISTENCE": "1",
    "PROPTEST_MAX_SHRINK_ITERS": "0",
    "RELAY_TEST_SCHEDULES": "20",
    "RUST_BACKTRACE": "0",
}


@dataclass(frozen=True)
class Test:
    program: str
    name: str
    seconds: float
    reaches: frozenset[int]


def names_in(program: str) -> list[str]:
    listing = subprocess.check_output([program, "--list", "--format=terse"], text=True)
    return [name for name in re.findall(r"^(.*): test$", listing, re.MULTILINE) if not name.endswith(OTHER_STORES)]


def run(
    folder: Path, program: str, name: str, settings: dict[str, str], seconds: float
) -> subprocess.CompletedProcess[bytes]:
    command = [program, "--exact", name, "--nocapture"]
    environment = os.environ | SETTINGS | settings
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, timeout=seconds)


def trace(folder: Path, program: str, name: str) -> Test | None:
    """Runs a test with no mutant, to learn how long it takes and which functions it reaches."""
    started = time.monotonic()
    try:
        done = run(folder, program, name, {"MUTANT_TRACE": "1"}, LONGEST_SECONDS)
    except subprocess.TimeoutExpired:
        return None
    if done.returncode != 0:
        raise SystemExit(f"{name} fails with no mutant\n{done.stderr.decode(errors='replace')}")
    reaches = frozenset(map(int, re.findall(rb"<reached (\d+)>", done.stderr)))
    return Test(program, name, time.monotonic() - started, reaches)


def first_to_fail(folder: Path, tests: list[Test], settings: dict[str, str]) -> str | None:
    for test in sorted(tests, key=lambda test: test.seconds):
        try:
            if run(folder, test.program, test.name, settings, test.seconds * SLOWER + GRACE_SECONDS).returncode != 0:
                return test.name
        except subprocess.TimeoutExpired:
            return f"{test.name}, which hangs"
    return None
