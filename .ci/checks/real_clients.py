"""real_clients.py RELAY SCRATCH codex|gemini LAUNCHER: a real client exchanges mail with a peer.

The client runs in a jail with a scripted model. What it sent to that model is the evidence, since
it exits with 0 even when a tool call or a hook fails.
"""

from __future__ import annotations

import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
RELAY, SCRATCH, CLIENT, LAUNCHER = sys.argv[1:]
RUN = Path(__file__).resolve().parents[2] / "scripts/clients/run"
# The flag stands in for a person trusting the hooks in /hooks.
EXEC = [LAUNCHER, "exec", "--skip-git-repo-check", "--json", "--dangerously-bypass-hook-trust"]
QUESTION = "Is tenant_id nullable?"


def eventually(look: Callable[[], T | None]) -> T:
    deadline = time.monotonic() + 200
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return found


class Scene:
    """A scratch home that `relay setup` has configured, and a peer agent in the same workspace."""

    def __init__(self, name: str) -> None:
        self.root = Path(SCRATCH) / name
        self.finish(self.start([], RELAY, "setup", CLIENT))
        self.peer = subprocess.Popen(
            [RELAY, "mcp", "--harness", "peer"],
            cwd=self.root / "work",
            env={"HOME": str(self.root / "home")},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "peer", "version": "1"}}
        exchange(self.peer, "initialize", hello)
        self.call("relay_check", task="Split the auth module")

    def start(self, script: list[Any], *command: str) -> subprocess.Popen[str]:
        self.root.mkdir(parents=True, exist_ok=True)
        (self.root / "script.json").write_text(json.dumps(script))
        (self.root / "model.log").write_text("")
        with (self.root / "stderr").open("w") as errors:
            arguments = ["env", "RUN_STDIN=1", str(RUN), CLIENT, str(self.root), *command]
            return subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, text=True)

    def finish(self, process: subprocess.Popen[str]) -> str:
        output = process.communicate()[0]
        assert process.returncode == 0, output + (self.root / "stderr").read_text()
        return output

    def call(self, tool: str, **arguments: Any) -> Any:
        result = exchange(self.peer, "tools/call", {"name": tool, "arguments": arguments})
        assert not result["isError"], result
        return result["structuredContent"]

    def client_session(self) -> Any:
        """There must be exactly one, whichever of the hooks and the tool server opened it."""
        [session] = self.call("relay_discover")["result"]["sessions"]
        assert session["provider"] == CLIENT, session
        return session

    def ask(self) -> str:
        ask = {"request_id": "q", "question": QUESTION, "target_session_id": self.client_session()["id"]}
        return str(self.call("relay_ask", **ask)["result"]["event_id"])

    def requests(self) -> list[str]:
        return [json.dumps(json.loads(line)["body"]) for line in (self.root / "model.log").read_text().splitlines()]

    def assert_answered(self, question: str) -> None:
        [answer] = self.call("relay_check")["inbox"]["messages"]
        assert (answer["reply_to"], answer["text"]) == (question, "No."), answer
        assert answer["from_session_id"] == self.client_session()["id"]


def exchange(process: subprocess.Popen[str], method: str, params: Any) -> Any:
    assert process.stdin and process.stdout
    print(json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params}), file=process.stdin, flush=True)
    return next(reply for reply in map(json.loads, process.stdout) if reply.get("id") == method)["result"]


def direct(tool: str, **arguments: Any) -> Any:
    call = {"type": "function_call", "call_id": tool, "namespace": "mcp__relay", "name": tool}
    return {"item": {**call, "arguments": json.dumps(arguments)}}


def in_code(call_id: str, program: str) -> Any:
    return {"item": {"type": "custom_tool_call", "call_id": call_id, "name": "exec", "input": program}}


def has_delivery(request: str) -> bool:
    return "relay-inbox" in request and QUESTION in request


def codex_calls_tools_directly_and_gets_its_mail_on_resuming() -> None:
    scene = Scene("direct")
    output = scene.finish(scene.start([direct("relay_check", task="Migrate the schema")], *EXEC, "Start."))
    session = scene.client_session()
    assert (session["task"], session["state"]) == ("Migrate the schema", "away"), session

    question, thread = scene.ask(), json.loads(output.splitlines()[0])["thread_id"]
    reply = direct("relay_reply", question_id=question, request_id="a", answer="No.")
    scene.finish(scene.start([reply], *EXEC, "resume", thread, "Go on."))
    assert has_delivery(scene.requests()[0])
    scene.assert_answered(question)


def codex_calls_tools_in_code_mode_and_is_kept_from_stopping() -> None:
    scene = Scene("code")
    thinking, asked = scene.root / "thinking", scene.root / "asked"
    answer = """
        const {inbox} = (await tools.mcp__relay__relay_check({})).structuredContent;
        text(await tools.mcp__relay__relay_reply({question_id: inbox.messages[0].split(' ')[2], answer: 'No.'}));
    """
    script = [
        in_code("c1", "text(await tools.mcp__relay__relay_check({task: 'Migrate the schema'}))"),
        {"say": "Done.", "touch": str(thinking), "wait_for": str(asked)},
        in_code("c2", answer),
    ]
    codex = scene.start(script, "sh", "-c", 'exec "$@" </dev/null', "sh", *EXEC, "-m", "gpt-6.1-sol", "Start.")
    eventually(thinking.exists)
    question = scene.ask()
    asked.touch()
    scene.finish(codex)
    first, second, continued, _ = scene.requests()
    assert "The relay connects you" in first and '"name": "relay_reply"' not in first
    assert not has_delivery(second) and has_delivery(continued) and "hook_prompt" in continued
    scene.assert_answered(question)


def codex_is_woken_by_a_question_while_idle() -> None:
    scene = Scene("wake")
    codex = scene.start([], LAUNCHER, "app-server")
    exchange(codex, "initialize", {"clientInfo": {"name": "check", "version": "1"}})
    started = exchange(codex, "thread/start", {"config": {"bypass_hook_trust": True}})
    exchange(codex, "turn/start", {"threadId": started["thread"]["id"], "input": [{"type": "text", "text": "Start."}]})
    assert codex.stdout
    next(line for line in codex.stdout if '"turn/completed"' in line)
    eventually(lambda: scene.client_session().get("wakeable"))

    scene.ask()
    [woken] = eventually(lambda: scene.requests()[1:2])
    assert "1 new message is in your inbox" in woken and has_delivery(woken)
    scene.finish(codex)


def codex_ends_its_turn_when_interrupted() -> None:
    scene = Scene("interrupt")
    thinking, released = scene.root / "thinking", scene.root / "released"
    codex = scene.start([{"say": "Late.", "touch": str(thinking), "wait_for": str(released)}], LAUNCHER, "app-server")
    exchange(codex, "initialize", {"clientInfo": {"name": "check", "version": "1"}})
    thread = exchange(codex, "thread/start", {"config": {"bypass_hook_trust": True}})["thread"]["id"]
    turn = exchange(codex, "turn/start", {"threadId": thread, "input": [{"type": "text", "text": "Start."}]})["turn"]["id"]
    eventually(thinking.exists)
    assert scene.client_session().get("working")

    exchange(codex, "turn/interrupt", {"threadId": thread, "turnId": turn})
    eventually(lambda: not scene.client_session().get("working"))
    assert scene.client_session()["state"] == "open"
    released.touch()
    scene.finish(codex)


def gemini_calls_a_tool_and_is_kept_from_stopping() -> None:
    scene = Scene("gemini")
    thinking, asked = scene.root / "thinking", scene.root / "asked"
    check = {"name": "mcp_relay_relay_check", "args": {"task": "Migrate the schema"}}
    script = [{"item": {"functionCall": check}}, {"say": "Done.", "touch": str(thinking), "wait_for": str(asked)}]
    gemini = scene.start(script, "sh", "-c", 'exec "$@" </dev/null', "sh", LAUNCHER, "--yolo", "-p", "Start.")
    eventually(thinking.exists)
    scene.ask()
    asked.touch()
    scene.finish(gemini)
    first, *_, last = scene.requests()
    assert "relay_reply" in first and not has_delivery(first) and QUESTION in last
    session = scene.client_session()
    assert (session["task"], session["state"]) == ("Migrate the schema", "away"), session


if __name__ == "__main__":
    checks = [check for name, check in list(globals().items()) if name.startswith(f"{CLIENT}_")]
    assert checks, f"nothing checks {CLIENT}"
    for check in checks:
        check()
        print("passed:", check.__name__.replace("_", " "), flush=True)
