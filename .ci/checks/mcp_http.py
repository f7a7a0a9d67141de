"""mcp_http.py RELAY CONFORMANCE: outside MCP clients against a real `relay serve`."""

import asyncio
import contextlib
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx2
import jsonschema
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

OLD, NEW = "2025-11-25", "2026-07-28"
# The rest need MCP sessions, prompts, resources, or tools that exist only for the suite.
SCENARIOS = [
    ("server-initialize", OLD),
    ("ping", OLD),
    ("tools-list", OLD),
    ("dns-rebinding-protection", OLD),
    ("tools-list", NEW),
    ("dns-rebinding-protection", NEW),
    ("http-header-validation", NEW),
    ("server-stateless", NEW),
    ("caching", NEW),
]
# So do these checks of the last two.
INAPPLICABLE = {
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
    "sep-2575-http-server-no-independent-requests-on-stream",
    "sep-2575-server-no-log-without-loglevel",
    "sep-2549-prompts-list-caching-hints",
    "sep-2549-resources-list-caching-hints",
    "sep-2549-resources-templates-list-caching-hints",
}


@contextlib.asynccontextmanager
async def connect(url: str, token: str, mode: str) -> AsyncIterator[Client]:
    async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60) as http:
        async with Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode) as client:
            yield client


async def call(client: Client, tool: str, **arguments: Any) -> Any:
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    return result.structured_content


async def converse(url: str, token: str) -> None:
    """A client on the old handshake asks, and an invited one on the newest revision answers."""
    async with connect(url, token, "legacy") as old, httpx2.AsyncClient() as http:
        ana = (await call(old, "relay_open", provider="sdk", task="Login page"))["session_key"]
        link = (await call(old, "relay_invite", session_key=ana))["result"]["join_url"]
        room, code = link.split("#join=")
        joined = (await http.post(f"{room}join", json={"code": code, "name": "Bo"})).json()

        async with connect(url, joined["agent_token"], "auto") as new:
            assert (old.protocol_version, new.protocol_version) == (OLD, NEW)
            bo = (await call(new, "relay_open", provider="sdk", task="Schema"))["session_key"]
            found = await call(old, "relay_discover", session_key=ana, topic="schema")
            peer = found["result"]["sessions"][0]["id"]
            waiting = asyncio.create_task(call(new, "relay_wait", session_key=bo, timeout_seconds=50))
            await call(old, "relay_ask", session_key=ana, request_id="q", question="Null?", target_session_id=peer)
            question = (await waiting)["inbox"]["messages"][0]["id"]
            await call(new, "relay_reply", session_key=bo, request_id="a", question_id=question, answer="No.")
            answered = await call(old, "relay_wait", session_key=ana, event_id=question)
            assert answered["inbox"]["messages"][0]["text"] == "No."

            borrowed = await new.call_tool("relay_check", {"session_key": ana})
            assert borrowed.is_error and borrowed.structured_content["code"] == "unauthenticated"
            for client in old, new:
                assert "relay_ask" in [tool.name for tool in (await client.list_tools()).tools]
                try:
                    await client.call_tool("relay_chek", {})
                    raise AssertionError("an unknown tool ran")
                except MCPError as error:
                    assert error.code == -32602, error
    print("sdk client: ok")


def check_schema(base: str, url: str, token: str) -> None:
    """An outside validator agrees with the server about requests, replies and errors."""
    schema = httpx2.get(f"{base}/schema.json").json()
    jsonschema.Draft202012Validator.check_schema(schema)
    requests = jsonschema.Draft202012Validator(schema)
    for command, arguments, valid in [
        ("discover", {"include_people": True}, True),
        ("post", {"kind": "note", "text": "Hello"}, True),
        ("list_messages", {"all": True}, True),
        ("read_events", {}, True),
        ("post", {"kind": "memo", "text": "Hello"}, False),
        ("discover", {"topics": "x"}, False),
    ]:
        body = {"command": command, "arguments": arguments}
        reply = httpx2.post(f"{url}/call", json=body, headers={"Authorization": f"Bearer {token}"})
        assert requests.is_valid(body) == reply.is_success == valid, (body, reply.text)
        shape = schema["commands"][command]["reply"] if valid else {"$ref": "#/$defs/Error"}
        jsonschema.validate(reply.json(), {**shape, "$defs": schema["$defs"]})
    print("schema: ok")


async def conform(suite: str, url: str, token: str) -> None:
    target = urlsplit(url)

    async def forward(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
        with contextlib.closing(sink), contextlib.suppress(ConnectionError):
            while chunk := await source.read(1 << 16):
                sink.write(re.sub(rb"(/mcp HTTP/1.1\r\n)", rb"\1Authorization: Bearer %s\r\n" % token.encode(), chunk))

    # The suite cannot send a token, so this adds one and leaves every other byte alone.
    async def add_token(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        replies, requests = await asyncio.open_connection(target.hostname, target.port)
        await asyncio.gather(forward(reader, requests), forward(replies, writer))

    proxy = await asyncio.start_server(add_token, "127.0.0.1", 0)
    address = f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}{target.path}/mcp"
    for scenario, revision in SCENARIOS:
        with tempfile.TemporaryDirectory() as results:
            command = [suite, "server", "--url", address, "--scenario", scenario, "--spec-version", revision]
            ran = await asyncio.to_thread(subprocess.run, [*command, "-o", results], capture_output=True, text=True)
            checks = [check for file in Path(results).rglob("checks.json") for check in json.loads(file.read_text())]
        passed = sum(check["status"] == "SUCCESS" for check in checks)
        failed = {check["id"] for check in checks if check["status"] == "FAILURE"}
        print(f"{scenario} ({revision}): {passed} passed, {len(failed & INAPPLICABLE)} inapplicable")
        assert passed and failed <= INAPPLICABLE, ran.stdout + ran.stderr
    proxy.close()


def main(relay: str, suite: str) -> None:
    owner = json.loads(subprocess.check_output([relay, "--json", "init", "--tokens"]))
    with subprocess.Popen([relay, "--json", "serve", "--listen", "127.0.0.1:0"], stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            served = json.loads(server.stdout.readline())
            asyncio.run(converse(served["workspace_url"], owner["agent_token"]))
            check_schema(served["url"], served["workspace_url"], owner["person_token"])
            asyncio.run(conform(suite, served["workspace_url"], owner["agent_token"]))
        finally:
            server.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
