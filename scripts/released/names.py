"""Looks in today's build for each name that the release's manual shows."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

import tomllib
from manual import RELEASE, ROOT, Broken, Manual, Shown, Tally, spans_of
from sandbox import Sandbox, output_of

FLAG = r"--[a-z][a-z-]*"
WORD = r"[a-z][a-z-]*"


def check_command_line(line: str, box: Sandbox) -> str:
    """Has the real parser read a command, which may have placeholders or be incomplete, and gives its help."""
    program, *words = re.sub(r"[][]|\.\.\.", " ", line).split()
    arguments = []
    for before, word in pairwise(["", *words]):
        if not word.startswith("--") and word == word.lower() and "|" not in word:
            arguments += [before, word] if before.startswith("--") else [word]
    help = box.run([program, *arguments, "-h"])
    # The parser may have taken the name of a subcommand that is gone for an id.
    known = re.findall(WORD, " ".join(re.findall(r"Usage: .*|possible values: [^]]*", help))) + flags_of(help)
    for word in [*takewhile(re.compile(WORD).fullmatch, words), *filter(re.compile(FLAG).fullmatch, words)]:
        if word not in known:
            raise Broken(f"{word} is gone")
    return help


def subcommands(help: str) -> list[str]:
    listed = help.partition("Commands:\n")[2].partition("\n\n")[0]
    return [name for name in re.findall(rf"^  ({WORD})", listed, re.MULTILINE) if name != "help"]


def helps(box: Sandbox, *command: str) -> Iterator[tuple[str, str]]:
    help = box.run([*command, "-h"])
    yield " ".join(command), help
    for name in subcommands(help):
        yield from helps(box, *command, name)


def flags_of(help: str) -> list[str]:
    return re.findall(rf"^ +(?:-\w, )?({FLAG})", help, re.MULTILINE)


def check_command_lines(manual: Manual, box: Sandbox, tally: Tally) -> None:
    every_help = dict([*helps(box, "relay"), *helps(box, "relay-sim")])

    def check(where: object, line: str) -> None:
        try:
            check_command_line(line, box)
            tally.note("command lines", "still there")
        except Broken as problem:
            tally.fail(where, f"{line}: {problem}")

    for span in manual.spans(r"relay(-sim)? .*"):
        check(span, span.text)
    tables = [("docs/cli.md", "relay", "| Command | Job |"), ("docs/simulation.md", "relay-sim", "| Command | Does |")]
    for page, program, heading in tables:
        for row in table(manual, page, heading):
            first, *others = spans_of(row.text.split(" | ")[0])
            parent = f"{program} {first.split()[0]}"
            # In `team link`, `unlink`, the second is short for `team unlink`.
            shared = parent if re.fullmatch(rf"{WORD} {WORD}.*", first) else program
            commands = [f"{program} {first}", *(f"{shared} {other}" for other in others)]
            for more in spans_of(row.text.partition(" | ")[2]):
                if more.startswith("--"):
                    commands.append(f"{parent} {more}")
                elif f"{program} {more}".startswith(f"{parent} "):
                    commands.append(f"{program} {more}")
                elif re.fullmatch(WORD, more) and subcommands(every_help.get(parent, "")):
                    commands.append(f"{parent} {more}")
            for command in commands:
                check(row, command)
    flags = {flag for help in every_help.values() for flag in flags_of(help)}
    for span in manual.spans(rf"{FLAG}( .*)?"):
        tally.expect("flags", span.text.split()[0] in flags, span, span.text)


def table(manual: Manual, page: str, heading: str) -> list[Shown]:
    """The rows of a page's first table with this heading."""
    lines = list(manual.lines(page))
    start = [line.text for line in lines].index(heading) + 2
    return list(takewhile(lambda line: line.text.startswith("|"), lines[start:]))


def words_of(schema: Any) -> set[str]:
    """The names of all the fields and choices in a JSON Schema."""
    if isinstance(schema, list):
        return set().union(*map(words_of, schema))
    if not isinstance(schema, dict):
        return set()
    own = [*schema.get("properties", []), *schema.get("enum", []), schema.get("const")]
    return {word for word in own if isinstance(word, str)} | words_of(list(schema.values()))


def check_json_api(manual: Manual, box: Sandbox, tally: Tally) -> None:
    schema = json.loads(box.request("GET", "/schema.json")[1])

    def with_types(part: Any) -> list[Any]:
        """A part of the schema, and then the types that it names."""
        names = re.findall(r'"#/\$defs/(\w+)"', json.dumps(part))
        return [part, *(schema["$defs"][name] for name in names)]

    for section in manual.read("docs/commands.md").split("\n## ")[1:]:
        name = spans_of(section)[0]
        tally.expect("commands", name in schema["commands"], "docs/commands.md", name)
        if name not in schema["commands"]:
            continue
        arguments = with_types(schema["commands"][name]["arguments"])[-1]
        fields = arguments.get("properties", {})
        # Each is a name with its type or its choices. Whatever follows a colon only explains it.
        listed = re.sub(r"\):.*", ")", re.split(r"Returns `\w+`\.\n", section)[-1])
        for field, kind in re.findall(r"`(\w+)`\**(?: \((.*?)\))?", listed):
            tally.expect("arguments", field in fields, "docs/commands.md", f"{name}.{field}")
            for choice in re.findall(r"`([a-z_]+)`", kind) if field in fields else []:
                tally.expect(
                    "choices",
                    choice in words_of(with_types(fields[field])),
                    "docs/commands.md",
                    f"{name}.{field} = {choice}",
                )
        for field in arguments.get("required", []):
            if f"**`{field}`**" not in section:
                tally.fail("docs/commands.md", f"{name} now requires {field}")

    # The release's Python types say which of the manual's words are the fields and values of replies.
    types = manual.read("bindings/python/relay_embed/types.py")
    only_in_bindings = {"message_id", "message_ids", "focus", "from_"}
    released = set(re.findall(r'(?m)(?<=^    )\w+(?=: )|(?<=")\w+(?="[],])', types)) - only_in_bindings
    today = words_of(schema)
    for span in manual.spans(r"\w+(: .*)?"):
        word = span.text.partition(":")[0]
        if word in released:
            tally.expect("fields and values", word in today, span, word)


def check_routes(manual: Manual, box: Sandbox, tally: Tally) -> None:
    for span in manual.spans(r"(GET|POST) /.*"):
        method, path = span.text.format(id="shop", command="identify").split()
        status, _ = box.request(method, path, {})
        tally.expect("routes", status not in (404, 405), span, span.text)


def keys_of(value: Any, path: str = "") -> Iterator[str]:
    for key, inner in value.items() if isinstance(value, dict) else []:
        yield path + key
        yield from keys_of(inner, f"{path}{key}.")


def check_tools(manual: Manual, box: Sandbox, tally: Tally) -> None:
    offered = {}
    for row in table(manual, "docs/tools.md", "| Set | Tool | What it does |"):
        _, tool_set, names, *_ = row.text.split("|")
        if tool_set.strip():
            offered = {tool["name"]: tool for tool in box.post("tools", None, sets=[tool_set.strip()])["tools"]}
        for name in spans_of(names):
            tally.expect("tools", name in offered, row, name)
            for word in RELEASE["tools"].get(name, "").split() if name in offered else []:
                tally.expect(
                    "tools' arguments", word in words_of(offered[name]["input_schema"]), row, f"{word} of {name}"
                )

    # These arguments are in no schema.
    box.call("peer", "post", kind="note", text="Here")
    unlisted = {"data": {"ticket": 41}, "attachments": [{"name": "a", "text": "b"}]}
    ask = {"target_session_id": "peer", "question": "Why?", "request_id": "1", **unlisted}
    asked = box.post("tools", "me", name="relay_ask", arguments=ask)
    listed = box.post("tools", "me", name="relay_job", arguments={"operation": "list", "limit": 1})
    tally.expect("tools' arguments", "result" in listed, "docs/tools.md", f"limit of relay_job ({listed})")
    add = {"operation": "add", "title": "A job", "request_id": "2", "data": unlisted["data"]}
    added = box.post("tools", "me", name="relay_job", arguments=add)
    tally.expect("tools' arguments", "result.job.data.ticket" in keys_of(added), "docs/tools.md", f"data in {added}")
    for block in manual.blocks("docs/tools.md"):
        for key in keys_of(json.loads(block.text)) if block.language == "json" else []:
            tally.expect("tools' results", key in keys_of(asked), block, f"{key} of {asked}")

    metrics = box.request("GET", "/metrics")[1]
    for span in manual.spans(r"relay_\w+_(total|seconds)|relay_connections"):
        tally.expect("metrics", f"# TYPE {span.text.removesuffix('_total')} " in metrics, span, span.text)


def code_of(root: Path) -> str:
    """The source of what is published, without its comments and its tests."""
    patterns = [
        "relay-*/src/**/*.rs",
        "bindings/*/src/**/*.rs",
        "bindings/node/src/*.ts",
        "bindings/*/relay_embed/*.py",
    ]
    # The simulator's invariants are tests too.
    paths = [path for pattern in patterns for path in root.glob(pattern) if "invariants" not in path.parts]
    code = "\n".join(path.read_text().partition("#[cfg(test)]\nmod tests {")[0] for path in paths)
    return re.sub(r"(?m)^\s*(//|/?\*\s|/\*\*).*", "", code)


def features_of(root: Path) -> set[tuple[str, str]]:
    return {
        (path.parent.name, name)
        for path in root.glob("relay-*/Cargo.toml")
        for name in tomllib.loads(path.read_text()).get("features", {})
    }


def check_source(manual: Manual, box: Sandbox, tally: Tally) -> None:
    """Settings, variables and the bindings' methods, of which nothing that runs gives a list."""
    released, today = (set(re.findall(r"\w+", code_of(root))) for root in (manual.folder, ROOT))
    for span in manual.spans(r".*"):
        for word in re.findall(r"\b(?:\w+_\w+|[a-z]+[A-Z]\w+)\b", span.text):
            if word in released:
                released.remove(word)
                tally.expect("other names", word in today, span, word)
    for crate, feature in features_of(manual.folder):
        for span in manual.spans(feature):
            tally.expect("features", (crate, feature) in features_of(ROOT), span, f"{crate}'s feature {feature}")


def check_rust(manual: Manual, box: Sandbox, tally: Tally) -> None:
    """Has rustdoc resolve each Rust name as a link."""
    declared = set(re.findall(r"pub (?:struct|enum|trait|type) (\w+)", code_of(manual.folder)))
    names = {}
    for span in manual.spans(r"\w+(::\w+)+(\(.*\))?|[A-Z]\w+"):
        name = span.text.partition("(")[0]
        if "::" in name or name in declared:
            names[name] = str(span)
    for command in re.findall(r"^## `(\w+)`", manual.read("docs/commands.md"), re.MULTILINE):
        if (name := command.title().replace("_", "")) in declared:
            names.setdefault(name, "docs/commands.md")
    scopes = ["", *(f"{scope}::" for scope in RELEASE["rust_scopes"])]
    links = [f"{scope}{name}" for name in names for scope in scopes]
    source = "".join(f"//! [`{link}`]\n" for link in links)
    crates = {scope.partition("::")[0] for scope in RELEASE["rust_scopes"]}
    (box.folder / "names.rs").write_text(source + "".join(f"extern crate {crate};\n" for crate in crates))
    rustdoc = ["rustdoc", *box.build.rustc_flags, f"{box.folder}/names.rs", f"--out-dir={box.folder}"]
    warnings = output_of(["bash", "-c", '"$@" 2>&1', "-", *rustdoc], cwd=ROOT)
    resolved = set(links) - set(re.findall(r"unresolved link to `([\w:]+)`", warnings))
    for name, where in names.items():
        tally.expect("Rust names", any(f"{scope}{name}" in resolved for scope in scopes), where, name)


CHECKS = [check_command_lines, check_json_api, check_routes, check_tools, check_source, check_rust]
