"""Each real framework trims, and then summarises, before a model that holds it to Anthropic's rules."""

import json
import re

import agents
import pydantic_ai
import pytest
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from openai.types.responses import ResponseReasoningItem
from pydantic_ai import messages as m
from pydantic_ai.capabilities import CompactionThreshold
from pydantic_ai.models.function import FunctionModel

from compactd.client import langchain, openai_agents
from compactd.client.langchain_messages import as_openai
from compactd.client.pydantic_ai import Compactd
from compactd.lifecycle.provider_rules import has_signed_thinking
from support.agents import RULE, asked_call
from support.pi import log
from support.provider_rules import fault_in, signature
from support.specs import archive, write

LIMIT, PICTURE = 12_000, "https://example.com/mock-up.png"
IMAGE = {"type": "image"}


class Claude:
    """It speaks Anthropic's messages, thinks before each reply, and makes the calls it is told to."""

    def __init__(self):
        self.requests, self.written = [], {}

    def reply(self, messages):
        assert fault_in("messages", {"messages": messages}) is None
        self.requests.append(messages)
        number, last = len(self.requests), messages[-1]["content"][-1]
        thinking = {"type": "thinking", "thinking": "Hm.", "signature": signature(messages, number)}
        if not (call := asked_call(last.get("text", ""))):
            return thinking, text("Agreed.")
        name, arguments = call
        if name == "write_file":
            arguments.setdefault("content", log(f"body_of_{arguments['path']}", 80))
        return thinking, {"type": "tool_use", "id": f"call_{number}", "name": name, "input": arguments}

    def tools(self):
        def read_file(path: str) -> str:
            """Read a file."""
            return log(path, 80)

        def write_file(path: str, content: str) -> str:
            """Write a file."""
            self.written[path] = content
            return "ok"

        return [read_file, write_file]

    def shown(self, kind):
        return [
            block for message in self.requests[-1] for block in message["content"] if block["type"] == kind
        ]


def text(said):
    return {"type": "text", "text": said}


def result(call_id, output):
    return {"type": "tool_result", "tool_use_id": call_id, "content": str(output)}


def with_langchain(claude, workspace):
    def wire(message):
        if isinstance(message, ToolMessage):
            return {"role": "user", "content": [result(message.tool_call_id, message.text)]}
        blocks = [text(message.content)] if isinstance(message.content, str) else message.content
        calls = [block["input"] for block in blocks if block["type"] == "tool_use"]
        assert calls == [call["args"] for call in getattr(message, "tool_calls", [])]
        return {"role": "assistant" if isinstance(message, AIMessage) else "user", "content": blocks}

    class Model(BaseChatModel):
        def bind_tools(self, tools, **_):
            return self

        def _generate(self, messages, *_, **__):
            blocks = claude.reply(list(map(wire, messages)))
            calls = [{"id": b["id"], "name": b["name"], "args": b["input"]} for b in blocks if "input" in b]
            reply = AIMessage(
                list(blocks), tool_calls=calls, response_metadata={"model_provider": "anthropic"}
            )
            return ChatResult(generations=[ChatGeneration(message=reply)])

        @property
        def _llm_type(self):
            return "scripted"

    limits = {"trigger": ("tokens", LIMIT), "keep": ("messages", 4), "context_window": 2 * LIMIT}
    adapter = langchain.CompactdMiddleware(Model(), workspace=workspace, skip_llm=True, **limits)
    agent, history = create_agent(Model(), claude.tools(), middleware=[adapter]), []

    async def tell(said, picture=None):
        content = [text(said), {"type": "image", "url": picture}] if picture else said
        history[:] = (await agent.ainvoke({"messages": [*history, HumanMessage(content)]}))["messages"]

    return adapter, tell


def with_pydantic_ai(claude, workspace):
    def blocks(part):
        match part:
            case m.ThinkingPart():
                return [{"type": "thinking", "thinking": part.content, "signature": part.signature}]
            case m.ToolCallPart():
                return [
                    {"type": "tool_use", "id": part.tool_call_id, "name": part.tool_name, "input": part.args}
                ]
            case m.ToolReturnPart() | m.RetryPromptPart():
                return [result(part.tool_call_id, part.content)]
        items = [part.content] if isinstance(part.content, str) else part.content
        return [text(item) if isinstance(item, str) else IMAGE for item in items]

    def reply(messages, _):
        roles = {"request": "user", "response": "assistant"}
        wire = [{"role": roles[e.kind], "content": [b for p in e.parts for b in blocks(p)]} for e in messages]
        thinking, said = claude.reply(wire)
        thought = m.ThinkingPart("Hm.", signature=thinking["signature"], provider_name="anthropic")
        call = "input" in said and m.ToolCallPart(said["name"], said["input"], said["id"])
        return m.ModelResponse([thought, call or m.TextPart(said["text"])])

    adapter = Compactd(workspace=workspace, keep_recent_tokens=500, context_window=2 * LIMIT, skip_llm=True)
    # `FunctionModel` reports words as tokens.
    capabilities, history = [CompactionThreshold(tokens=LIMIT * 2 // 3), adapter], []
    agent = pydantic_ai.Agent(FunctionModel(reply), tools=claude.tools(), capabilities=capabilities)

    async def tell(said, picture=None):
        run = await agent.run([said, m.ImageUrl(picture)] if picture else said, message_history=history)
        history[:] = m.ModelMessagesTypeAdapter.validate_json(run.all_messages_json())

    return adapter, tell


def with_openai_agents(claude, workspace, other_tools=()):
    def wire(item):
        match item.get("type"):
            case "reasoning":
                return {"role": "assistant", "content": item["provider_data"]["thinking_blocks"]}
            case "function_call":
                call = {"id": item["call_id"], "name": item["name"], "input": json.loads(item["arguments"])}
                return {"role": "assistant", "content": [{"type": "tool_use"} | call]}
            case "function_call_output":
                return {"role": "user", "content": [result(item["call_id"], item["output"])]}
        parts = [text(item["content"])] if isinstance(item["content"], str) else item["content"]
        return {"role": item["role"], "content": [text(p["text"]) if "text" in p else IMAGE for p in parts]}

    def reply(call):
        thinking, said = claude.reply(list(map(wire, call.input)))
        # As the SDK keeps Claude's thinking when it comes through LiteLLM.
        about = {"model": "anthropic/claude", "thinking_blocks": [thinking]}
        name, signed = f"rs_{len(claude.requests)}", thinking["signature"]
        thought = ResponseReasoningItem(
            id=name, type="reasoning", summary=[], encrypted_content=signed, provider_data=about
        )
        if "input" in said:
            return [thought, function_call(said["name"], said["input"], call_id=said["id"])]
        return [thought, assistant_message(said["text"])]

    limits = {"context_window": 2 * LIMIT, "fraction": 0.6, "keep_recent_tokens": 500}
    adapter = openai_agents.Compactd(workspace=workspace, **limits)
    tools = [*map(agents.function_tool, claude.tools()), *other_tools]
    agent = agents.Agent(
        "coder", model=ScriptedModel([ModelStep.respond(reply)] * 99), tools=[*tools, adapter.recall]
    )
    config, history = agents.RunConfig(call_model_input_filter=adapter, tracing_disabled=True), []

    async def tell(said, picture=None):
        image = {"type": "input_image", "detail": "auto", "image_url": picture}
        content = [{"type": "input_text", "text": said}, image] if picture else said
        run = await agents.Runner.run(
            agent, [*history, {"role": "user", "content": content}], run_config=config
        )
        history[:] = run.to_input_list()

    return adapter, tell


@pytest.mark.parametrize("framework", [with_langchain, with_pydantic_ai, with_openai_agents])
async def test_it_trims_first_and_summarises_only_when_that_is_not_enough(framework, workspace):
    claude = Claude()
    adapter, tell = framework(claude, workspace)
    work = [f'{tool} {{"path": "f{n}"}}' for n in range(7) for tool in ("write_file", "read_file")]

    async def answer(call):
        await tell(call)
        return claude.shown("tool_result")[-1]["content"]

    with adapter:
        await tell(RULE, PICTURE)
        for said in work:
            await tell(said)

        stats, said = adapter.client.stats(), [block["text"] for block in claude.shown("text")]
        assert stats.trims and not stats.compactions
        assert [each for each in said if each in (RULE, *work)] == [RULE, *work] and not claude.shown("image")
        stub = claude.shown("tool_use")[0]["input"]
        assert stub["path"] == "f0" and len(stub["content"]) < 1_200
        assert claude.shown("tool_result")[1]["content"].startswith("[compactd pruned")
        assert claude.shown("thinking"), "thinking from after the trim is valid, and stays"

        ref = re.search(r"m\d{9}", stub["content"])[0]
        recalled = await answer(f'recall {{"ref": "{ref}"}}')
        assert all(line in recalled for line in claude.written["f0"].split("\n"))

        for n in range(6):
            await tell(log(f"speech{n}", 150))

        summary = claude.shown("text")[0]["text"]
        assert adapter.client.stats().compactions and RULE in summary and "[compactd pruned" not in summary
        assert "body_of_f0 worker 40 " in await answer('recall {"query": "body_of_f0 worker 40"}')
        assert "not run" in await answer(f"write_file {json.dumps(stub | {'path': 'copy'})}")
        assert "copy" not in claude.written


async def test_calls_stay_whole_beside_a_tool_whose_copy_of_a_stub_could_not_be_refused(workspace):
    claude = Claude()
    adapter, tell = with_openai_agents(claude, workspace, [agents.LocalShellTool(executor=str)])

    with adapter:
        await tell('write_file {"path": "f0"}')
        for n in range(13):
            await tell(f'read_file {{"path": "f{n}"}}')

    assert claude.shown("tool_result")[1]["content"].startswith("[compactd pruned")
    assert claude.shown("tool_use")[0]["input"]["content"] == claude.written["f0"]


async def test_with_no_archive_nothing_is_trimmed_and_a_summary_makes_the_room(workspace):
    write(archive(workspace), "compactd.db", "not a database " * 100)
    claude = Claude()
    adapter, tell = with_langchain(claude, workspace)

    with adapter:
        for said in [RULE, *(f'read_file {{"path": "f{n}"}}' for n in range(16))]:
            await tell(said)

    assert claude.shown("text")[0]["text"].startswith("# Conversation summary")
    assert "[compactd pruned" not in str(claude.requests)


@pytest.mark.parametrize(("provider", "is_signed"), [("anthropic", True), ("google_genai", False)])
def test_in_langchain_only_claudes_signature_is_bound_to_the_history(provider, is_signed):
    thought = {"type": "reasoning", "reasoning": "Hm.", "extras": {"signature": "x"}}
    about = {"model_provider": provider, "output_version": "v1"}

    (converted,) = as_openai(AIMessage([thought, text("Done.")], response_metadata=about))

    assert has_signed_thinking(converted) == is_signed
