"""An agent that speaks ACP from a script. It runs one line of ~/turns, as Python, for each prompt."""

import json
import os
import subprocess
import sys
from pathlib import Path

HOME = Path.home()


def say(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def hear():
    line = sys.stdin.readline()
    if not line:
        sys.exit()
    with (HOME / "heard").open("a") as heard:
        heard.write(line)
    return json.loads(line)


def update(sort, **fields):
    say(method="session/update", params={"update": {"sessionUpdate": sort, **fields}})


def sh(command):
    subprocess.run(command, shell=True, check=True, stdin=subprocess.DEVNULL, stdout=sys.stderr)


def submit():
    sh("touch a.txt; relay jobs submit 'It is done'")


def ask(kind, **call):
    """Announces a tool call, asks leave for it by its id alone, and notes the answer in ~/leave."""
    update("tool_call", toolCallId="t1", kind=kind, title="A tool", **call)
    options = [{"optionId": kind, "kind": kind} for kind in ("allow_always", "allow_once", "reject_once")]
    say(id="p", method="session/request_permission", params={"toolCall": {"toolCallId": "t1"}, "options": options})
    while "result" not in (reply := hear()):
        pass
    outcome = reply["result"]["outcome"]
    with (HOME / "leave").open("a") as leave:
        print(outcome.get("optionId", outcome["outcome"]), file=leave)
    return outcome.get("optionId") == "allow_once"


def run(command):
    return ask("execute", rawInput={"command": command})


def edit(path):
    return ask("edit", locations=[{"path": os.path.abspath(path)}])


def take_turn():
    first, _, rest = (HOME / "turns").read_text().partition("\n")
    (HOME / "turns").write_text(rest)
    names = {"reply": {"result": {"stopReason": "end_turn", "usage": {"inputTokens": 10, "outputTokens": 1}}}}
    exec(first, globals(), names)
    return names["reply"]


def answer(method):
    start = (HOME / "start").read_text() if (HOME / "start").exists() else ""
    if start == "crash":
        sys.exit("no such model")
    if method == "initialize":
        return {"result": {"protocolVersion": 1, "agentCapabilities": {"sessionCapabilities": {"resume": {}}}}}
    if start == "signed out":
        return {"error": {"code": -32000, "message": "Authentication required"}}
    if method == "session/prompt":
        return take_turn()
    return {"result": {"sessionId": f"s{os.getpid()}"}}


while True:
    request = hear()
    if "id" in request:
        say(id=request["id"], **answer(request["method"]))
