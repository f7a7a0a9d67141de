"""run.py RELAY BROWSER FOLDER [TEST...]: each test has a real `relay serve` of its own, and a real browser."""

import sys
import time
import traceback
from pathlib import Path

import backlog
import finding
import getting_in
import looks
import overview
import reading
import sending
import settling
import work
from playwright.sync_api import expect, sync_playwright
from stage import Stage, launch


def main(relay, program, folder, *chosen):
    expect.set_options(timeout=20_000)
    modules = [overview, finding, settling, sending, getting_in, reading, backlog, work, looks]
    tests = [(name, test) for module in modules for name, test in vars(module).items() if name.startswith("test_")]
    tests = [(name, test) for name, test in tests if not chosen or any(part in name for part in chosen)]
    failed = []
    with sync_playwright() as playwright:
        browser = launch(playwright, program)
        for name, test in tests:
            started = time.monotonic()
            stage = Stage(relay, browser, Path(folder))
            try:
                test(stage)
                assert not stage.faults, stage.faults
            except Exception:
                failed.append(name)
                print(traceback.format_exc(limit=3)[:1_500], stage.faults)
                for number, page in enumerate(stage.pages):
                    page.screenshot(path=Path(folder, f"failed-{name}-{number}.png"))
            finally:
                stage.close()
            print(f"{'FAILED' if name in failed else 'ok'} {name} ({time.monotonic() - started:.0f} s)", flush=True)
    return int(bool(failed) or not tests)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
