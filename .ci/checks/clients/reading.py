"""What the real Claude Code and Codex send their model for the relay's tools, a job and a question.

It prints the figures as a table, and fails if one is over its budget.
"""

import json
from collections.abc import Iterator
from typing import Any

from scene import CODEX_EXEC, Scene, call, eventually, launcher

TITLE, QUESTION, ANSWER = "Write cart.py", "Is tenant_id nullable?", "No."
BUDGETS = {"Tools and instructions": 4_000, "A job": 600, "A question, both sides": 400}


def size(value: Any) -> int:
    text = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    return len(text.encode())


def objects(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from objects(item)


def text_of(value: Any) -> str:
    return value if isinstance(value, str) else "".join(part.get("text", "") for part in value)


def results(request: str) -> list[str]:
    """Each tool's result, without what a hook or the client wraps it in."""
    keys = {"tool_result": "content", "function_call_output": "output"}
    found = [text_of(it[keys[it["type"]]]) for it in objects(json.loads(request)) if str(it.get("type")) in keys]
    return [text[text.index("{") : json.JSONDecoder().raw_decode(text, text.index("{"))[1]] for text in found]


def standing_cost(request: str) -> int:
    everything = list(objects(json.loads(request)))
    tools = [it for it in everything if "relay_" in str(it.get("name")) and "description" in it]
    texts = [value for it in everything for value in it.values() if isinstance(value, str)]
    opening, ending = "The relay connects you", "keys or transcripts."
    [instructions] = {text[text.index(opening) : text.index(ending) + len(ending)] for text in texts if opening in text}
    assert len(tools) == 9, tools
    return size(tools) + size(instructions)


def step(client: str, tool: str, **arguments: str) -> dict[str, Any]:
    if client != "codex":
        return dict(call(f"mcp__relay__{tool}", **arguments))
    item = {"type": "function_call", "call_id": tool + arguments.get("operation", ""), "namespace": "mcp__relay"}
    return {"item": {**item, "name": tool, "arguments": json.dumps(arguments)}}


def measure(client: str) -> list[tuple[int, int]]:
    """The calls and the bytes of each row."""
    with Scene(client) as scene:
        peer = scene.peer()
        scene.relay("jobs", "add", TITLE, "--resource", "cart.py")
        # Its id has to be in the script, so the question is put to a session that is then resumed.
        start = [launcher(client), *(CODEX_EXEC if client == "codex" else ["-p"])]
        scene.start([], *start, "Start.")
        scene.finish()
        question = scene.ask(client.removesuffix("-code"), QUESTION)
        script = [
            step(client, "relay_reply", question_id=question, answer=ANSWER),
            step(client, "relay_job", operation="take"),
            step(client, "relay_job", operation="submit", evidence="It is written."),
            step(client, "relay_ask", to=peer, question=QUESTION),
        ]
        scene.start(script, *start, *(["resume", "--last"] if client == "codex" else ["--continue"]), "Go on.")
        [asked] = eventually(lambda: scene.relay("--as", peer, "inbox", "--peek")["messages"])
        scene.relay("--as", peer, "reply", asked["id"], ANSWER)
        scene.finish()

        replied, taken, submitted, answered = results(scene.requests()[-1])
        assert TITLE in taken and '"done"' in submitted and ANSWER in answered, (taken, submitted, answered)
        job = size(taken + submitted) - size(TITLE)
        return [(0, standing_cost(scene.requests()[0])), (2, job), (2, size(replied + answered) - size(ANSWER))]


def main() -> None:
    rows = list(zip(BUDGETS.items(), measure("claude-code"), measure("codex"), strict=True))
    print("| What the model reads | Calls | Bytes, Claude Code | Bytes, Codex | Budget |\n|---|--:|--:|--:|--:|")
    for (name, budget), (calls, claude), (_, codex) in rows:
        print(f"| {name} | {calls or ''} | {claude:,} | {codex:,} | {budget:,} |")
    assert all(max(claude, codex) <= budget for (_, budget), (_, claude), (_, codex) in rows), "one is over its budget"


if __name__ == "__main__":
    main()
