"""Builds a copy of the project in which the variable MUTANT chooses among many mutants."""

import json
import shutil
import subprocess
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from listing import Function, Mutant

LIB = "relay-core/src/lib.rs"
# With MUTANT_TRACE, each switched function names itself on stderr when it is first reached.
SWITCH = """
fn chosen_mutant(function: usize) -> usize {
    use std::sync::{LazyLock, atomic::{AtomicBool, Ordering}};
    static CHOSEN: LazyLock<usize> =
        LazyLock::new(|| std::env::var("MUTANT").map_or(usize::MAX, |it| it.parse().unwrap()));
    static REACHED: [AtomicBool; FUNCTIONS] = [const { AtomicBool::new(false) }; FUNCTIONS];
    if !REACHED[function].swap(true, Ordering::Relaxed) && std::env::var("MUTANT_TRACE").is_ok() {
        eprintln!("<reached {function}>");
    }
    *CHOSEN
}
"""
CARGO_ARGUMENTS = ["--locked", "--package=relay-core", "--lib", "--message-format=json"]
CHECK = ["cargo", "check", *CARGO_ARGUMENTS]
BUILD = ["cargo", "test", "--no-run", "--test=behaviour", *CARGO_ARGUMENTS]


@dataclass
class Outcome:
    programs: list[str] = field(default_factory=list)
    # The text of each error, with the files and lines that it points at.
    errors: dict[str, list[tuple[str, int]]] = field(default_factory=dict)


def can_be_switched(mutant: Mutant) -> bool:
    """A constant is fixed at the build, and an `impl` type cannot differ between branches."""
    if mutant.function is None or "const fn" in mutant.function.signature:
        return False
    returned = mutant.function.signature.rpartition("->")[2]
    return "impl " not in returned or returns_iterator(mutant.function)


def returns_iterator(function: Function) -> bool:
    return "-> impl Iterator" in function.signature


class Copy:
    def __init__(self, root: Path, scratch: Path) -> None:
        self.root = root
        self.path = scratch
        self.changed: set[str] = set()
        self.functions: list[Function] = []
        self.switched: list[Mutant] = []
        for old in scratch.glob("*/src/**/*.rs"):
            old.unlink()
        files = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        for name in subprocess.check_output(files, cwd=root, text=True).split("\0"):
            if (root / name).is_file():
                (scratch / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(root / name, scratch / name)

    def write(self, files: dict[str, str]) -> None:
        for name in self.changed | set(files):
            (self.path / name).write_text(files.get(name) or (self.root / name).read_text())
        self.changed = set(files)

    def cargo(self, command: list[str]) -> Outcome:
        run = subprocess.run(command, cwd=self.path, capture_output=True, text=True)
        outcome = Outcome()
        for said in map(json.loads, run.stdout.splitlines()):
            if said.get("executable"):
                outcome.programs.append(said["executable"])
            elif said["reason"] == "compiler-message" and said["message"]["level"] == "error":
                spans = [span for span in said["message"]["spans"] if span["is_primary"]]
                outcome.errors[said["message"]["rendered"]] = [(it["file_name"], it["line_start"]) for it in spans]
        if run.returncode != 0 and not outcome.errors:
            raise SystemExit(run.stderr)
        return outcome

    def build_switched(self, mutants: list[Mutant]) -> list[str]:
        """The test programs. Mutants that the compiler refuses are left out of `switched`."""
        self.switched = list(mutants)
        while True:
            lines = self.write_switches()
            errors = self.cargo(CHECK).errors
            if not errors:
                break
            refused = {lines[place] for places in errors.values() for place in places if place in lines}
            if not refused:
                raise SystemExit("\n".join(errors))
            self.switched = [mutant for mutant in self.switched if mutant not in refused]
        outcome = self.cargo(BUILD)
        if outcome.errors:
            raise SystemExit("\n".join(outcome.errors))
        return outcome.programs

    def write_switches(self) -> dict[tuple[str, int], Mutant]:
        """Gives each function a body for each of its mutants, and says which lines are whose."""
        by_function: dict[Function, list[int]] = defaultdict(list)
        for number, mutant in enumerate(self.switched):
            if mutant.function is not None:
                by_function[mutant.function].append(number)
        self.functions = sorted(by_function, key=lambda function: (function.path, function.body))
        files: dict[str, str] = {}
        lines: dict[tuple[str, int], Mutant] = {}
        for path in {function.path for function in self.functions}:
            source = (self.root / path).read_text()
            text = ""
            done = 0
            for function in (function for function in self.functions if function.path == path):
                start, end = function.body
                if start < done:
                    raise SystemExit(f"{path} has a function inside another: {function.signature}")
                arm = "Vec::from_iter({}).into_iter(),\n" if returns_iterator(function) else "{},\n"
                text += source[done:start] + f"{{ match crate::chosen_mutant({self.functions.index(function)}) {{\n"
                # The true body comes first, so that the compiler blames a mutant whose type differs.
                text += f"mutant if !{by_function[function]}.contains(&mutant) => " + arm.format(source[start:end])
                for number in by_function[function]:
                    mutant = self.switched[number]
                    first_line = text.count("\n") + 1
                    text += f"{number} => " + arm.format(mutant.applied_to(source, function.body))
                    lines.update(((path, line), mutant) for line in range(first_line, text.count("\n") + 1))
                text += "_ => unreachable!() } }"
                done = end
            files[path] = text + source[done:]
        files[LIB] = (self.root / LIB).read_text() + SWITCH.replace("FUNCTIONS", str(len(self.functions)))
        self.write(files)
        return lines
