"""Runs the redactor over real source code, and over made-up credentials."""

import argparse
import hashlib
import json
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import credentials

PIECE = 2_000
MARK = "[redacted]"
LANGUAGES = {".rs": "Rust", ".c": "C", ".h": "C", ".py": "Python"}
LANGUAGES |= dict.fromkeys([".js", ".mjs", ".cjs"], "JavaScript")
CACHES = ["~/.cargo/registry/src", "~/.pyenv/versions", "/usr/lib/node_modules", "/usr/include"]
# A line for each value that was removed: `secret` or `wrong`, and the value's digest.
LABELS = Path(__file__).with_name("labels.txt")


def redact(program: str, texts: list[str]) -> list[str | None]:
    lines = "".join(json.dumps(text) + "\n" for text in texts)
    ran = subprocess.run([program], input=lines.encode(), capture_output=True, check=True)
    return [json.loads(line) for line in ran.stdout.split(b"\n")[:-1]]


def pieces(folders: list[str]) -> Iterator[tuple[Path, str]]:
    """Each piece of each source file, once however many versions of a package have it."""
    seen: set[bytes] = set()
    for folder in folders:
        for parent, _, names in sorted(os.walk(os.path.expanduser(folder))):
            for path in (Path(parent, name) for name in sorted(names)):
                if path.suffix not in LANGUAGES or not path.is_file():
                    continue
                text = path.read_bytes().decode(errors="replace")
                for start in range(0, len(text), PIECE):
                    piece = text[start : start + PIECE]
                    digest = hashlib.sha256(piece.encode()).digest()
                    if digest not in seen:
                        seen.add(digest)
                        yield path, piece


def removals(before: str, after: str) -> Iterator[tuple[str, str, str]]:
    """What each mark replaced, between what came before it and after it."""
    first, *kept = after.split(MARK)
    at = len(first)
    for nth, part in enumerate(kept, 1):
        is_last = nth == len(kept)
        end = len(before) - len(part) if is_last else before.find(part, at + 1)
        if before[at:end] != MARK:
            yield before[max(0, at - 50) : at], before[at:end], before[end : end + 20]
        at = end + len(part)


def measure_sources(program: str, folders: list[str], show: bool) -> bool:
    labels = {line.split()[1]: line.split()[0] for line in LABELS.read_text().splitlines()}
    total: Counter[str] = Counter()
    verdicts: Counter[str] = Counter()
    source = pieces(folders)
    while batch := list(islice(source, 20_000)):
        total.update(LANGUAGES[path.suffix] for path, _ in batch)
        results = redact(program, [piece for _, piece in batch])
        for (path, piece), result in zip(batch, results, strict=True):
            if result is None:
                continue
            found = set()
            for lead, value, rest in removals(piece, result):
                digest = hashlib.sha256(value.encode()).hexdigest()[:12]
                label = labels.get(digest, "unlabelled")
                found.add(label)
                if show and label != "secret":
                    print(label, digest, path.name, json.dumps(f"{lead}«{value[:60]}»{rest}"))
            verdicts[max(found, default="unlabelled")] += 1
    wrong = verdicts["wrong"] + verdicts["unlabelled"]
    rate = 10_000 * wrong / max(total.total(), 1)
    print(f"{total.total():,} pieces:", dict(total))
    print(f"{verdicts.total():,} were changed:", dict(verdicts))
    print(f"{rate:.2f} in 10,000 were changed wrongly, counting the unlabelled (at most 1)")
    return rate <= 1


def measure_credentials(program: str, seed: int, show: bool) -> bool:
    cases = list(credentials.cases(seed, each=10))
    total = Counter(case.surrounding for case in cases)
    caught: Counter[str] = Counter()
    for case, result in zip(cases, redact(program, [case.text for case in cases]), strict=True):
        if result is not None and case.is_caught_in(result):
            caught[case.surrounding] += 1
        elif show:
            print("missed", case.name, json.dumps(result or case.text))
    for surrounding, count in total.items():
        print(f"{surrounding}: {caught[surrounding] / count:.1%} of {count:,} caught")
    print(f"{caught.total() / len(cases):.1%} of {len(cases):,} were caught (at least 95%)")
    return all(caught[surrounding] >= 0.95 * count for surrounding, count in total.items())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the example `redact`")
    parser.add_argument("folders", nargs="*", default=CACHES, help="where the sources are")
    parser.add_argument("--only", choices=["sources", "credentials"])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="print each miss and doubtful change")
    given = parser.parse_args()
    met = []
    if given.only != "credentials":
        met.append(measure_sources(given.program, given.folders, given.show))
    if given.only != "sources":
        met.append(measure_credentials(given.program, given.seed, given.show))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
