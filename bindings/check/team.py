"""team.py RELAY: the Python agent of scripts/check-bindings, with a Node agent and `relay mcp` on one file."""

import json
import os
import subprocess
import sys
from typing import Any

from relay_embed import Relay


class Child:
    def __init__(self, *command: str) -> None:
        environment = os.environ | {"RELAY_STORE": "relay.db", "RELAY_WORKSPACE": "shop", "HOME": os.getcwd()}
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, text=True, encoding="utf-8")

    def hear(self) -> str:
        assert self.process.stdout
        return str(self.process.stdout.readline()).strip()

    def tell(self, **message: Any) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def tool(self, name: str, **arguments: Any) -> Any:
        self.tell(id=1, method="tools/call", params={"name": name, "arguments": arguments})
        result = json.loads(self.hear())["result"]
        assert not result.get("isError"), result
        return result["structuredContent"]


def play(node: Child, mcp: Child) -> None:
    relay = Relay("relay.db")
    me = relay.workspace("shop").open("python", handle="python", process=relay.process())
    jobs = [me.add_job(title).job for title in ("Add the column", "Expose it", "Document it")]
    client = {"name": "check", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    mcp.tell(id=0, method="initialize", params=hello)
    mcp.hear()
    mcp.tell(method="notifications/initialized")
    mcp.tool("relay_open", handle="mcp", task="Help")
    assert node.hear() == "ready"

    me.wait_for_answer(me.ask("node", "Grüße?").message_id, timeout=30)
    [answer] = me.check().inbox.messages
    assert answer.text == "Node read Grüße?"
    me.acknowledge(message_ids=[answer.id])
    [question] = mcp.tool("relay_wait")["inbox"]["messages"]
    mcp.tool("relay_reply", question_id=question["id"], answer="a tool", request_id="a1")
    assert node.hear() == "mcp said a tool; I have Add the column"
    mcp.tool("relay_ask", target_session_id="python", question="Shall I help?", request_id="q1")
    me.answer(me.check().inbox.messages[0].id, "Yes.")
    assert mcp.tool("relay_wait")["inbox"]["messages"][0]["text"] == "Yes."

    taken = mcp.tool("relay_job", operation="take", request_id="t1")["result"]["job"]
    mcp.tool("relay_job", operation="submit", job_id=taken["id"], attempt=1, evidence="It runs", request_id="s1")
    node.process.kill()
    node.process.wait()
    while any(me.read_job(job.id).job.status != "done" for job in jobs):
        if job := me.take_job().job:
            print(f"python takes {job.title!r} at attempt {job.attempt}, from {job.note!r}")
            me.step_job(job.id, job.attempt, "submit", evidence="It runs")
        else:
            assert not me.wait(timeout=60).timed_out, "the killed agent's job never came back"
            me.check()
    assert me.read_job(jobs[0].id).job.attempt == 2
    print("all three jobs are done")


if __name__ == "__main__":
    children = [Child("node", "worker.js"), Child(sys.argv[1], "mcp")]
    try:
        play(*children)
    finally:
        for child in children:
            child.process.kill()
