"""mcp_stdio.py RELAY: two agents, each behind the official MCP client, work together over stdio."""

import asyncio
import os
import signal
import sys
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters

OLD, NEW = "2025-11-25", "2026-07-28"
MODES = {OLD: "legacy", NEW: "auto"}


def agent(store: str, native_id: str, revision: str) -> Client:
    """The shell writes down its pid and then becomes the server, so that a check can kill it."""
    relay = [sys.argv[1], "mcp", "--store", store, "--harness", "sdk", "--native-id", native_id]
    script = ["-c", 'echo $$ > "$0.pid"; exec "$@"', native_id, *relay]
    return Client(StdioServerParameters(command="sh", args=script), mode=MODES[revision])


async def call(client: Client, tool: str, **arguments: Any) -> Any:
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    return result.structured_content


async def find(client: Client, topic: str) -> Any:
    found = (await call(client, "relay_discover", topic=topic))["result"]
    assert found["selection"] == "one_match", found
    return found["sessions"][0]


async def ask_and_answer(auth: Client, schema: Client, peer: str) -> None:
    waiting = asyncio.create_task(call(schema, "relay_wait", timeout_seconds=50))
    ask = {"request_id": "q1", "question": "Is tenant_id nullable?", "target_session_id": peer}
    sent = (await call(auth, "relay_ask", **ask))["result"]["event_id"]
    assert (await call(auth, "relay_ask", **ask))["result"]["event_id"] == sent
    assert [message["id"] for message in (await waiting)["inbox"]["messages"]] == [sent]

    await call(schema, "relay_reply", request_id="a1", question_id=sent, answer="No.")
    [answer] = (await call(auth, "relay_wait", event_id=sent))["inbox"]["messages"]
    assert (answer["text"], answer["reply_to"]) == ("No.", sent)
    await call(auth, "relay_ack", event_id=answer["id"])


async def finish_a_task(auth: Client, schema: Client, peer: str) -> None:
    offer = {"objective": "Index tenant_id", "criteria": "The plan uses it", "target_session_id": peer}
    created = await call(auth, "relay_coordinate", operation="create", request_id="t", note="Please", **offer)
    task = created["result"]["task"]
    for client, operation in [(schema, "accept"), (schema, "submit"), (auth, "complete")]:
        step = {"task_id": task["id"], "version": task["version"], "request_id": operation, "note": operation}
        evidence = {} if operation == "accept" else {"evidence": "EXPLAIN shows an index scan"}
        task = (await call(client, "relay_coordinate", operation=operation, **step, **evidence))["result"]["task"]
    assert (task["status"], task["version"]) == ("complete", 4), task


async def work_together(first: str, second: str) -> None:
    store = f"{first}.db"
    async with agent(store, "auth", first) as auth:
        async with agent(store, "schema", second) as schema:
            assert (auth.protocol_version, schema.protocol_version) == (first, second)
            assert "relay_check" in (auth.instructions or "")
            assert "session_key" not in (await auth.list_tools()).model_dump_json()
            await call(auth, "relay_check", task="Split the auth module")
            await call(schema, "relay_check", task="Migrate the schema")
            await find(schema, "auth")
            peer = (await find(auth, "schema"))["id"]
            await ask_and_answer(auth, schema, peer)
            await finish_a_task(auth, schema, peer)

            os.kill(int(Path("schema.pid").read_text()), signal.SIGKILL)
            while (await find(auth, "schema"))["presence"] != "offline":
                await asyncio.sleep(0.05)
            asked = await call(auth, "relay_ask", request_id="q2", question="Still there?", target_session_id=peer)

        async with agent(store, "schema", second) as schema:
            checked = await call(schema, "relay_check")
            assert checked["result"]["session_id"] == peer
            assert asked["result"]["event_id"] in [message["id"] for message in checked["inbox"]["messages"]]
            assert (await find(auth, "schema"))["presence"] == "online"
    print(f"passed: {first} with {second}")


if __name__ == "__main__":
    asyncio.run(work_together(OLD, NEW))
    asyncio.run(work_together(NEW, OLD))
