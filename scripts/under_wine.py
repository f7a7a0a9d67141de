"""under_wine.py FOLDER: run by check-wine, in a scratch home, on the programs in that folder."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

FOLDER = Path(sys.argv[1])


class ToolServer:
    def __init__(self, conversation: str) -> None:
        place = ["--store", "relay.db", "--workspace", "shop"]
        who = ["--harness", "test", "--native-id", conversation]
        command = ["wine", str(FOLDER / "relay.exe"), *place, "mcp", *who]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        client = {"name": "test", "version": "1"}
        greeting = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        self.send("initialize", id=0, params=greeting)
        self.reply()
        self.send("notifications/initialized")

    def send(self, method: str, **fields: object) -> None:
        print(json.dumps({"jsonrpc": "2.0", "method": method, **fields}), file=self.process.stdin, flush=True)

    def begin(self, tool: str, **arguments: object) -> None:
        self.send("tools/call", id=1, params={"name": tool, "arguments": arguments})

    def reply(self) -> Any:
        assert self.process.stdout
        result = json.loads(self.process.stdout.readline())["result"]
        assert not result.get("isError"), result
        return result.get("structuredContent")


def main() -> None:
    said = subprocess.check_output(["wine", str(FOLDER / "backlog.exe")], text=True)
    assert "all six jobs are done" in said, said
    print("passed: the backlog example")

    asker, expert = ToolServer("c1"), ToolServer("c2")
    expert.begin("relay_check")
    address = expert.reply()["result"]["session_id"]
    expert.begin("relay_wait", timeout_seconds=30)
    asker.begin("relay_ask", target_session_id=address, question="Is tenant_id nullable?", request_id="1")
    asker.reply()
    woken = expert.reply()
    assert not woken["result"]["timed_out"] and "tenant_id" in json.dumps(woken["inbox"]), woken
    for server in (asker, expert):
        server.process.communicate(timeout=30)
    print("passed: one relay mcp wakes another")


if __name__ == "__main__":
    main()
