"""Checks that what the last release's manual shows still works. README.md here explains it."""

import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import examples
import names
from manual import RELEASE, Broken, Manual, Tally
from sandbox import Build, Sandbox, sandbox


def main(manual: Manual) -> None:
    build = Build()
    tally = Tally()

    def run(subject: object, check: Callable[[Manual, Sandbox, Tally], None]) -> None:
        try:
            with sandbox(build) as box:
                check(manual, box, tally)
        except Broken as problem:
            tally.fail(subject, problem)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        work = [pool.submit(run, it, partial(examples.check_program, it)) for it in examples.programs(manual)]
        work += [pool.submit(run, check.__name__, check) for check in names.CHECKS]
        for page in manual.pages:
            if lines := list(examples.shell_lines(manual, page)):
                work.append(pool.submit(run, page, partial(examples.check_shell, lines)))
        for piece in work:
            piece.result()

    print(f"The manual of {RELEASE['commit']}, with deliberate breaks: {len(RELEASE.get('breaks', []))}\n{tally}")
    if tally.broken:
        raise SystemExit("Restore what broke, or declare it in scripts/released/release.toml and CHANGELOG.md.")


with tempfile.TemporaryDirectory() as scratch:
    main(Manual(Path(scratch, "release")))
