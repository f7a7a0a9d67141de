"""The mutants that cargo-mutants proposes."""

import hashlib
import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Span = tuple[int, int]
FEATURES = "relay-core/src/features/mod.rs"
# As rustfmt writes it, up to the brace that opens the body.
SIGNATURE = re.compile(r"^[\w() ]*\bfn .*?(?=\{\n)", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Function:
    path: str
    signature: str
    body: Span


@dataclass(frozen=True)
class Mutant:
    # It has no line number, so that it outlasts edits to other functions.
    name: str
    path: str
    line: int
    span: Span
    replacement: str
    function: Function | None

    def applied_to(self, source: str, within: Span) -> str:
        return source[within[0] : self.span[0]] + self.replacement + source[self.span[1] : within[1]]


def offsets(source: str, span: dict[str, dict[str, int]]) -> Span:
    lines = source.split("\n")

    def offset(place: dict[str, int]) -> int:
        return sum(len(line) + 1 for line in lines[: place["line"] - 1]) + place["column"] - 1

    return offset(span["start"]), offset(span["end"])


def function_of(path: str, source: str, entry: dict[str, Any]) -> Function | None:
    if entry["function"] is None:
        return None
    start, end = offsets(source, entry["function"]["span"])
    signature = SIGNATURE.search(source, source.rfind("\n", 0, start), end)
    return signature and Function(path, signature[0], (signature.end(), end))


def with_features_declared(root: Path) -> dict[str, str]:
    """A macro declares the features' modules, and cargo-mutants looks inside none."""
    listing = root / FEATURES
    names = {it.stem for it in listing.parent.iterdir()} - {"mod", "seams"}
    return {FEATURES: listing.read_text() + "".join(f"mod {name};\n" for name in sorted(names))}


def list_mutants(root: Path, folder: str) -> list[Mutant]:
    command = ["cargo", "mutants", "--list", "--json", "--no-shuffle", "--package=relay-core"]
    command += [f"--file=relay-core/src/{folder}/**/*.rs"]
    listed = subprocess.run(command, cwd=root, stdout=subprocess.PIPE, check=True).stdout
    mutants: dict[str, Mutant] = {}
    for entry in json.loads(listed):
        path = entry["file"]
        source = (root / path).read_text()
        first = name = re.sub(r"^relay-core/src/(\S+?):\d+:\d+:", r"\1:", entry["name"])
        repeat = 1
        while name in mutants:
            repeat += 1
            name = f"{first} ({repeat})"
        mutants[name] = Mutant(
            name=name,
            path=path,
            line=entry["span"]["start"]["line"],
            span=offsets(source, entry["span"]),
            replacement=entry["replacement"],
            function=function_of(path, source, entry),
        )
    return list(mutants.values())


def sample(mutants: list[Mutant], seed: int, size: int) -> list[Mutant]:
    """Draws by name, so that a change to the code leaves most of a seed's sample as it was."""
    return sorted(mutants, key=lambda mutant: hashlib.sha256(f"{seed} {mutant.name}".encode()).digest())[:size]
