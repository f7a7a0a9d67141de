"""Runs the release's examples against today's build."""

import os
import re
import shutil
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from manual import RELEASE, ROOT, Broken, Manual, Shown, Tally, reason, spans_of
from names import check_command_line
from sandbox import Sandbox, output_of

KINDS = {"rust": "Rust", "python": "Python", "ts": "TypeScript", "toml": "config"}
# Gives a fragment of Rust the names that it takes for granted.
FRAGMENT = Path(__file__).with_name("fragment.rs").read_text()


def programs(manual: Manual) -> Iterator[Shown]:
    """Every example that is not shell."""
    for pattern, language in [("*.rs", "rust"), ("*.py", "python"), ("*.ts", "ts")]:
        for file in manual.files(f"**/examples/{pattern}"):
            yield Shown(file, 1, manual.read(file), language)
    blocks = [block for page in manual.pages for block in manual.blocks(page)]
    yield from (block for block in blocks if block.language.split(",")[0] in KINDS)
    # The reference shows one call in each language, which follows on from that language's first block.
    for line in manual.lines("docs/commands.md"):
        for row, language in [("| Python |", "python"), ("| Node |", "ts")]:
            if line.text.startswith(row):
                opening = next(block.text for block in blocks if block.language == language)
                yield Shown(line.file, line.line, opening + spans_of(line.text)[0], language)


def check_program(example: Shown, manual: Manual, box: Sandbox, tally: Tally) -> None:
    language = example.language.split(",")[0]
    if why := reason("skipped", example.text):
        outcome = f"skipped: {why}"
    elif language == "toml":
        (box.folder / "config.toml").write_text(example.text)
        box.shell("relay --config config.toml workspaces list")
        outcome = "loaded"
    elif example.language == "rust,ignore" or reason("parsed", example.text):
        compile_rust(FRAGMENT.replace("// The fragment", example.text), box, "--emit=metadata")
        outcome = "only type-checked: a fragment"
    else:
        asks = example.file.endswith(".md") and re.search("wait_for_answer|waitForAnswer", example.text)
        answering = answer_as_schema(box) if asks else None
        printed = {"rust": run_rust, "python": run_python, "ts": run_typescript}[language](example, manual, box)
        if answering:
            answering.result()
        if RELEASE["prints"].get(example.file, "") not in printed:
            raise Broken(f"it printed {printed}")
        outcome = "ran"
    tally.note(KINDS[language], outcome)


def answer_as_schema(box: Sandbox) -> Future[None]:
    """Stands in for the agent that the examples ask."""

    def answer() -> None:
        box.post("call", "schema", command="poll", wait_seconds=50)
        for question in box.call("schema", "check")["inbox"]["messages"]:
            box.call("schema", "answer", question_id=question["id"], answer="No.")

    box.call("schema", "open", provider="check", native_session_id="schema", handle="schema")
    return ThreadPoolExecutor(1).submit(answer)


def compile_rust(source: str, box: Sandbox, *flags: str) -> Path:
    (box.folder / "example.rs").write_text(source)
    rustc = ["rustc", *box.build.rustc_flags, "--cap-lints=allow", "-Cstrip=debuginfo", *flags]
    output_of([*rustc, box.folder / "example.rs", "--out-dir", box.folder], cwd=ROOT)
    return box.folder / "example"


def run_rust(example: Shown, manual: Manual, box: Sandbox) -> str:
    source = example.text
    if "fn main(" not in source:
        source = f"fn main() -> impl std::process::Termination {{ (|| {{ {source} }})() }}"
    # So that the compiler's line numbers are the page's.
    program = compile_rust("\n" * (example.line - 1) + source, box)
    if not example.file.endswith("/custom_server.rs"):
        return box.run([program])
    (box.folder / "debug/examples").mkdir(parents=True)
    program.rename(box.folder / "debug/examples/custom_server")
    return box.run(["bash", manual.folder / ".ci/checks/custom-server.sh"], CARGO_TARGET_DIR=".")


def run_python(example: Shown, manual: Manual, box: Sandbox) -> str:
    python = Path(os.environ["RELAY_TEST_PYTHON_TOOLS"], "python")
    return box.run([python, "-B", "-c", example.text], PYTHONPATH=str(ROOT / "bindings/python"))


def run_typescript(example: Shown, manual: Manual, box: Sandbox) -> str:
    (box.folder / "example.mts").write_text(example.text)
    (box.folder / "node_modules").mkdir()
    for package in [*(ROOT / "node_modules").iterdir(), ROOT]:
        (box.folder / "node_modules" / ("relay-embed" if package == ROOT else package.name)).symlink_to(package)
    node = shutil.which("node") or "node"
    options = "--strict --skipLibCheck --target es2022 --module nodenext --types node"
    box.run([node, ROOT / "node_modules/typescript/bin/tsc", *options.split(), "example.mts"])
    return box.run([node, "example.mjs"])


def shell_lines(manual: Manual, page: str) -> Iterator[Shown]:
    for block in manual.blocks(page):
        if block.language in ("sh", "console"):
            # A line goes on while a single quote is open.
            for line in re.finditer(r"(?:[^'#\n]|'[^']*'|(?<! )#)+|#.*", block.text):
                text = line[0].strip()
                if text.startswith("$ " if block.language == "console" else "") and not text.startswith("#"):
                    text = re.sub(r"^cargo run .*-p relay-sim --", "relay-sim", text.removeprefix("$ "))
                    yield Shown(page, block.line + block.text.count("\n", 0, line.start()), text)


def set_the_scene(box: Sandbox) -> dict[str, str]:
    """Makes what the manual's shell takes for granted, and gives what stands in for its ids and addresses."""
    box.shell("relay --store old.db send Moved")
    patch = {"name": "fix.diff", "text": "--- /dev/null\n+++ b/fixed\n@@ -0,0 +1 @@\n+yes\n"}
    message = box.call("reviewer", "post", kind="note", text="Look", attachments=[patch])["event_id"]
    attachment = box.call("reviewer", "read_message", event_id=message)["message"]["attachments"][0]["id"]
    job = box.call("lead", "add_job", title="Review me", review=True)["job"]["id"]
    box.call("reviewer", "take_job")
    box.call("reviewer", "step_job", job_id=job, attempt=1, step="submit", evidence="Done")
    return {r"\bmsg_\w+": message, r"\batt_\w+": attachment, r"\bjob_\w+": job, r"https?://[\w.:]+": box.address}


def check_shell(lines: list[Shown], manual: Manual, box: Sandbox, tally: Tally) -> None:
    """Runs a page's lines in order, on one machine."""
    stand_ins = set_the_scene(box)
    own_store = box.variables["RELAY_STORE"]
    printed = ""
    for line in lines:
        machine, text = re.findall(r"(?s)^(?:(\w+)\$ +)?(.*)", line.text)[0]
        box.variables["RELAY_STORE"] = "laptop.db" if machine == "laptop" else own_store
        for pattern, real in stand_ins.items():
            text = re.sub(pattern, real, text)
        try:
            if why := reason("skipped", text):
                tally.note("shell", f"skipped: {why}")
            elif why := reason("parsed", text):
                check_command_line(re.sub(r"^\w+=\S+ ", "", text), box)
                tally.note("shell", f"only parsed: {why}")
            elif text.split()[0] not in ("relay", "relay-sim", "git", "curl"):
                raise Broken("say in release.toml why this is not run")
            else:
                if "serve" in text.split():
                    box.serve(text)
                else:
                    # The reader pastes a key that was printed when it is asked for, and exports a token.
                    printed = box.shell(text, typed=printed if printed.startswith("rly_") else "")
                    if token := re.search(r"Agent token.*(rly_\S+)", printed):
                        box.variables["RELAY_TOKEN"] = token[1]
                tally.note("shell", "ran")
        except Broken as problem:
            tally.fail(line, f"{line.text}: {problem}")
