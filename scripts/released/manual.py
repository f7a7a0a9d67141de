"""The last release's files, and the tally of what became of each thing that they show."""

import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import tomllib

ROOT = Path(__file__).resolve().parents[2]
RELEASE = tomllib.loads(Path(__file__).with_name("release.toml").read_text())
FENCED = re.compile(r"^```(\S*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Shown:
    """Some code in one of the release's files."""

    file: str
    line: int
    text: str
    language: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Manual:
    def __init__(self, folder: Path) -> None:
        """Unpacks the release, and takes the upgrade step of each deliberate break."""
        self.folder = folder
        folder.mkdir()
        archive = subprocess.check_output(["git", "archive", RELEASE["commit"]], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        unreleased = (ROOT / "CHANGELOG.md").read_text().split("\n## ")[1]
        for change in RELEASE.get("breaks", []):
            if not change["changelog"] or change["changelog"] not in unreleased:
                raise SystemExit(f"release.toml: the latest part of CHANGELOG.md does not say {change['changelog']!r}")
            text = self.read(change["file"])
            if change["was"] not in text:
                raise SystemExit(f"release.toml: the release's {change['file']} does not say {change['was']!r}")
            (folder / change["file"]).write_text(text.replace(change["was"], change["now"]))
        self.pages = ["README.md", *self.files("docs/*.md")]

    def read(self, file: str) -> str:
        return (self.folder / file).read_text()

    def files(self, pattern: str) -> list[str]:
        return sorted(str(path.relative_to(self.folder)) for path in self.folder.glob(pattern))

    def blocks(self, page: str) -> Iterator[Shown]:
        text = self.read(page)
        for block in FENCED.finditer(text):
            yield Shown(page, text.count("\n", 0, block.start(2)) + 1, block[2], block[1])

    def lines(self, page: str) -> Iterator[Shown]:
        """Those outside its blocks."""
        prose = FENCED.sub(lambda block: "\n" * block[0].count("\n"), self.read(page))
        for number, line in enumerate(prose.splitlines(), 1):
            yield Shown(page, number, line)

    def spans(self, pattern: str) -> Iterator[Shown]:
        """Each text between backticks that is of this form, where it first stands."""
        seen = set(RELEASE["foreign"])
        for line in (line for page in self.pages if page not in RELEASE["internal"] for line in self.lines(page)):
            for text in spans_of(line.text):
                if text not in seen and re.fullmatch(pattern, text):
                    seen.add(text)
                    yield Shown(line.file, line.line, text)


def spans_of(line: str) -> list[str]:
    return re.findall(r"`([^`]+)`", line)


def reason(treatment: str, text: str) -> str | None:
    """Why release.toml has this example only `parsed`, or `skipped`."""
    return next((why for pattern, why in RELEASE[treatment].items() if re.search(pattern, text)), None)


class Broken(Exception):
    """An example did not do what the manual says."""


class Tally:
    def __init__(self) -> None:
        self.passed: list[tuple[str, str]] = []
        self.broken: list[str] = []

    def note(self, kind: str, outcome: str) -> None:
        self.passed.append((kind, outcome))

    def fail(self, subject: object, problem: object) -> None:
        self.broken.append(f"BREAK {subject}: {problem}")

    def expect(self, kind: str, is_there: object, subject: object, name: str) -> None:
        if is_there:
            self.note(kind, "still there")
        else:
            self.fail(subject, f"{name} is gone")

    def __str__(self) -> str:
        counts = sorted(Counter(self.passed).items(), key=lambda row: (row[0][1] == "still there", row[0]))
        return "\n".join([f"{count:5}  {kind:18}{outcome}" for (kind, outcome), count in counts] + sorted(self.broken))
