"""Tries every mutant of the machines, and a sample of those of the rules and the engine. Needs cargo-mutants."""

import argparse
import os
import re
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from building import Copy, can_be_switched
from listing import Function, Mutant, list_mutants, sample, with_features_declared
from running import first_to_fail, names_in, trace

ROOT = Path(__file__).resolve().parents[2]
REASONS = Path(__file__).with_name("survivors.txt")
# For the machines. The sample has none, since a test for each of its survivors would make it no sample.
TARGET = 0.95


def read_reasons() -> dict[str, str]:
    """Each survivor is a line, and its reason is the next indented one."""
    groups = re.findall(r"((?:^[^#\s].*\n)+) +(.*)", REASONS.read_text(), re.MULTILINE)
    return {name: reason for names, reason in groups for name in names.splitlines()}


def try_mutants(copy: Copy, mutants: list[Mutant]) -> Iterator[tuple[Mutant, str | None]]:
    """Each mutant that builds behind a switch, and the test that caught it."""
    programs = copy.build_switched([mutant for mutant in mutants if can_be_switched(mutant)])
    folder = copy.path / "relay-core"
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        named = [(program, name) for program in programs for name in names_in(program)]
        tests = [test for test in pool.map(lambda test: trace(folder, *test), named) if test]
        print(f"{len(tests)} of {len(named)} tests are quick enough", flush=True)
        numbers: dict[Function | None, int] = {function: nth for nth, function in enumerate(copy.functions)}

        def try_switched(number: int) -> str | None:
            function = numbers[copy.switched[number].function]
            reaching = [test for test in tests if function in test.reaches]
            return first_to_fail(folder, reaching, {"MUTANT": str(number)})

        yield from zip(copy.switched, pool.map(try_switched, range(len(copy.switched))), strict=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="chooses the sample")
    parser.add_argument("--sample", type=int, default=370, help="its size, counting those that do not build")
    parser.add_argument("--only", type=Path, help="try only the mutants that this file names, as in an earlier output")
    parser.add_argument("--scratch", type=Path, default=ROOT / "target" / "mutants")
    options = parser.parse_args()

    copy = Copy(ROOT, options.scratch.resolve())
    copy.write(with_features_declared(ROOT))
    features = list_mutants(copy.path, "features")
    machines = [it for it in features if "Tx<" not in (ROOT / it.path).read_text()]
    others = [it for it in features if it not in machines]
    others += [it for folder in ("frame", "run", "engine") for it in list_mutants(ROOT, folder)]
    groups = {
        f"rules and engine, of {len(others)}": sample(others, options.seed, options.sample),
        "machines": machines,
    }
    if options.only:
        named = options.only.read_text()
        groups = {"named": [it for group in groups.values() for it in group if f"{it.name}, line" in named]}

    reasons = read_reasons()
    caught: dict[Mutant, bool] = {}
    for mutant, test in try_mutants(copy, [mutant for group in groups.values() for mutant in group]):
        caught[mutant] = test is not None
        verdict = f"caught by {test}" if test else reasons.get(mutant.name, "SURVIVES")
        print(f"{mutant.name}, line {mutant.line}: {verdict}", flush=True)

    passes = True
    for title, group in groups.items():
        built = [caught[mutant] for mutant in group if mutant in caught]
        print(f"{title}: {len(group)} tried, {len(built)} build, {sum(built)} caught")
        passes &= title != "machines" or sum(built) >= TARGET * len(built)
    return int(not passes)


if __name__ == "__main__":
    sys.exit(main())
