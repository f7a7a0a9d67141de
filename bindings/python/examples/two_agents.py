"""Two Pydantic AI agents that share a relay: one asks, and the other answers.

The models are scripted, so it needs no key. Pass a real model to `agent_for` to use one.
"""

import asyncio
import json
import re
from typing import Any

from pydantic_ai import Agent, ModelMessage, ModelResponse, TextPart, Tool, ToolCallPart
from pydantic_ai.models import Model
from pydantic_ai.models.function import AgentInfo, FunctionModel
from relay_embed import AsyncClient, AsyncRelay


async def agent_for(client: AsyncClient, model: Model) -> Agent[None, str]:
    """An agent with the relay's tools, bound to this client's session."""

    def offer(name: str, description: str, schema: dict[str, Any]) -> Tool[None]:
        async def run(**arguments: Any) -> str:
            return (await client.call_tool(name, arguments)).text

        return Tool.from_schema(run, name=name, description=description, json_schema=schema)

    tools = [offer(tool.name, tool.description, tool.input_schema) for tool in await client.tools()]
    return Agent(model, instructions=client.instructions, tools=tools)


def last_said(messages: list[ModelMessage]) -> str:
    return str(getattr(messages[-1].parts[-1], "content", ""))


def asking_model(messages: list[ModelMessage], _: AgentInfo) -> ModelResponse:
    if len(messages) == 1:
        question = {"target_session_id": "schema", "question": "Is tenant_id nullable?", "request_id": "q1"}
        return ModelResponse([ToolCallPart("relay_ask", question)])
    mail = json.loads(last_said(messages))["inbox"]["messages"]
    return ModelResponse([TextPart(f"schema says: {mail[0]['text']}") if mail else ToolCallPart("relay_wait", {})])


def answering_model(messages: list[ModelMessage], _: AgentInfo) -> ModelResponse:
    if len(messages) > 1:
        return ModelResponse([TextPart("Answered.")])
    question = re.findall(r"msg_\w+", last_said(messages))[0]
    return ModelResponse([ToolCallPart("relay_reply", {"question_id": question, "answer": "No.", "request_id": "a1"})])


async def main() -> None:
    team = AsyncRelay(":memory:").workspace("shop")
    auth = await team.open("pydantic-ai", handle="auth", focus="Split the auth module")
    schema = await team.open("pydantic-ai", handle="schema", focus="Migrate the schema")
    asker = await agent_for(auth, FunctionModel(asking_model))
    answerer = await agent_for(schema, FunctionModel(answering_model))

    async def answer_mail() -> None:
        await schema.wait(timeout=30)
        await answerer.run(await schema.next_turn_text())

    result, _ = await asyncio.gather(asker.run("Find out whether tenant_id is nullable."), answer_mail())
    print(result.output)


if __name__ == "__main__":
    asyncio.run(main())
