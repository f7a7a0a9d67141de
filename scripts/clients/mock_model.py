#!/usr/bin/env python3
"""Serves a scripted model on loopback for as long as a command runs, and logs every request.

    mock_model.py --log LOG [--script SCRIPT.json] -- COMMAND...

It speaks the streaming forms of OpenAI's Responses and Chat Completions, of Anthropic's Messages and of Gemini. README.md
beside this file describes the script. The exit status is the command's.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, TextIO

Json = dict[str, Any]
PORT = 8099
PATIENCE_SECONDS = 240


@dataclass(frozen=True)
class Step:
    """One reply of the model."""

    thread: str = "main"
    say: str = "ok"
    item: Json | None = None
    touch: str | None = None
    wait_for: str | None = None
    about: str = ""
    run: str | None = None
    job: Json | None = None
    status: int = 200

    def rendezvous(self) -> None:
        """Lets a test order events through files, which cross the jail's wall."""
        if self.touch:
            Path(self.touch).touch()
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.wait_for and not Path(self.wait_for).exists():
            if time.monotonic() > deadline:
                raise TimeoutError(f"{self.wait_for} never appeared")
            time.sleep(0.02)


def responses_events(step: Step, number: int) -> Iterator[str]:
    text = {"type": "output_text", "text": step.say}
    call = {"type": "function_call", "call_id": f"call_{number}"}
    if step.run:
        step = replace(step, item={**call, "name": "exec_command", "arguments": json.dumps({"cmd": step.run})})
    if step.job:
        step = replace(step, item={**call, "namespace": "mcp__relay", "name": "relay_job", "arguments": json.dumps(step.job)})
    item = step.item or {"type": "message", "role": "assistant", "id": f"msg_{number}", "content": [text]}
    response = {"id": f"resp_{number}"}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    events: list[tuple[str, Json]] = [
        ("response.created", {"response": response}),
        ("response.output_item.done", {"item": item}),
        ("response.completed", {"response": {**response, "usage": usage}}),
    ]
    for kind, fields in events:
        yield f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}"


def chat_events(step: Step, number: int) -> Iterator[str]:
    if step.run:
        step = replace(step, item={"name": "bash", "input": {"command": step.run, "description": "Do the step"}})
    if step.job:
        step = replace(step, item={"name": "relay_relay_job", "input": step.job})
    choice = {"index": 0, "delta": {"role": "assistant", "content": step.say}, "finish_reason": "stop"}
    if step.item:
        function = {"name": step.item["name"], "arguments": json.dumps(step.item["input"])}
        call = {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
        choice = {"index": 0, "delta": {"role": "assistant", "tool_calls": [call]}, "finish_reason": "tool_calls"}
    yield "data: " + json.dumps({"id": f"chat_{number}", "choices": [choice]})
    yield "data: [DONE]"


def gemini_events(step: Step, _number: int) -> Iterator[str]:
    if step.run:
        step = replace(step, item={"functionCall": {"name": "run_shell_command", "args": {"command": step.run}}})
    if step.job:
        step = replace(step, item={"functionCall": {"name": "mcp_relay_relay_job", "args": step.job}})
    candidate = {"content": {"role": "model", "parts": [step.item or {"text": step.say}]}, "finishReason": "STOP"}
    yield "data: " + json.dumps({"candidates": [candidate]})


def messages_events(step: Step, number: int) -> Iterator[str]:
    if step.run:
        step = replace(step, item={"name": "Bash", "input": {"command": step.run}})
    if step.job:
        step = replace(step, item={"name": "mcp__relay__relay_job", "input": step.job})
    block: Json = {"type": "text", "text": ""}
    delta: Json = {"type": "text_delta", "text": step.say}
    unique = f"{time.time_ns()}_{number}"
    if step.item:
        block = {"type": "tool_use", "id": f"toolu_{unique}", "name": step.item["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.item["input"])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"reply_{unique}", "type": "message", "role": "assistant", "model": "mock", "content": [], "usage": usage}
    events: list[tuple[str, Json]] = [
        ("message_start", {"message": message}),
        ("content_block_start", {"index": 0, "content_block": block}),
        ("content_block_delta", {"index": 0, "delta": delta}),
        ("content_block_stop", {"index": 0}),
        ("message_delta", {"delta": {"stop_reason": "tool_use" if step.item else "end_turn"}, "usage": usage}),
        ("message_stop", {}),
    ]
    for kind, fields in events:
        yield f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}"


DIALECTS = {
    "/responses": responses_events,
    "/chat/completions": chat_events,
    "GenerateContent": gemini_events,
    "/messages?": messages_events,
}


class Model(ThreadingHTTPServer):
    """Hands out each thread's steps in order, then says "ok" for ever."""

    def __init__(self, steps: list[Step], log: TextIO) -> None:
        super().__init__(("127.0.0.1", PORT), Request)
        self.steps, self.log, self.served = steps, log, 0
        self.lock = threading.Lock()

    def take(self, thread: str, entry: Json) -> tuple[Step, int]:
        with self.lock:
            body = json.dumps(entry["body"])
            threads = ("main", "claude") if thread == "claude" else (thread,)
            fitting = [at for at, step in enumerate(self.steps) if step.thread in threads and step.about in body]
            step = self.steps.pop(fitting[0]) if fitting else Step()
            print(json.dumps({"thread": thread, "status": step.status, **entry}), file=self.log, flush=True)
            self.served += 1
            return step, self.served


class Request(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        dialect = next((events for mark, events in DIALECTS.items() if mark in self.path), None)
        if dialect is None:
            self.send_error(404, "not a model endpoint")
            return
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        source = json.loads(self.headers.get("x-codex-turn-metadata", "{}")).get("thread_source")
        thread = "subagent" if source == "subagent" else "main"
        if dialect is messages_events:
            thread = "subagent" if "x-claude-code-agent-id" in self.headers else "claude"
            # Titles, summaries and suggestions are no part of the script.
            last = json.dumps(body["messages"][-2:])
            if not body.get("tools") or "summary of the conversation" in last or "SUGGESTION MODE" in last:
                thread = "aside"
        if dialect is chat_events and not body.get("tools"):
            thread = "aside"
        if dialect is responses_events and not body.get("tools") and "Your task is to generate" in json.dumps(body):
            thread = "aside"
        step, number = self.server.take(thread, {"path": self.path, "headers": dict(self.headers), "body": body})
        step.rendezvous()
        if step.status != 200:
            self.refuse(step)
            return
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in dialect(step, number):
            self.wfile.write(f"{event}\n\n".encode())

    def refuse(self, step: Step) -> None:
        error = json.dumps({"type": "error", "error": {"type": "rate_limit_error", "message": step.say}}).encode()
        self.send_response(step.status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(error)))
        self.end_headers()
        self.wfile.write(error)

    def log_message(self, format: str, *args: Any) -> None:
        """Keeps the client's own output readable."""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--log", type=Path, required=True, help="gains one JSON line for each request")
    parser.add_argument("--script", type=Path, help="a JSON array of steps")
    parser.add_argument("--stdin", action="store_true", help="let the command read standard input")
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    steps = [Step(**step) for step in json.loads(options.script.read_text())] if options.script else []
    with options.log.open("a") as log, Model(steps, log) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        # Clients that find a pipe on standard input wait for it to close.
        return subprocess.call(options.command, stdin=None if options.stdin else subprocess.DEVNULL)


if __name__ == "__main__":
    sys.exit(main())
