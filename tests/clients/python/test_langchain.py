"""A real LangChain agent and a real server. Only the model is scripted."""

import json

import pytest
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import ToolException, tool
from langgraph.checkpoint.memory import InMemorySaver

from compactd.client.langchain import CompactdMiddleware
from support.agents import BROKEN, NOTE, PDF, RULE, WORK, file_text, is_for_notes


class Scripted(BaseChatModel):
    """To "TOOL ARGUMENTS_AS_JSON" it makes that call. It repeats a tool's result, and agrees to the rest."""

    prompts: list = []  # noqa: RUF012 (pydantic copies it)

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **_):
        return self

    def _generate(self, messages, *_, **__):
        last, reply = messages[-1], AIMessage("Agreed.")
        name, _, arguments = last.text.partition(" ")
        if is_for_notes("".join(message.text for message in messages)):
            return ChatResult(generations=[ChatGeneration(message=AIMessage(json.dumps({"summary": NOTE})))])
        if isinstance(last, ToolMessage):
            reply = AIMessage(last.text if last.name == "recall" else "Done.")
        elif arguments.startswith("{"):
            call = {"name": name, "args": json.loads(arguments), "id": f"call_{len(self.prompts)}"}
            reply = AIMessage("", tool_calls=[call])
        self.prompts.append(messages)
        return ChatResult(generations=[ChatGeneration(message=reply)])


@tool
def read_file(path: str) -> str:
    """Read a file."""
    return file_text(path)


@tool
def write_file(path: str) -> str:
    """Write a file."""
    if path == "locked":
        raise ToolException("That one is read-only")
    return "ok"


write_file.handle_tool_error = True


@pytest.fixture
def build(workspace):
    made = []

    def make(checkpointer=None, **options):
        model, limits = Scripted(), {"trigger": ("messages", 8), "keep": ("messages", 2)}
        made.append(CompactdMiddleware(model, workspace=workspace, **limits, **options))
        return model, create_agent(
            model, [read_file, write_file], middleware=made[-1:], checkpointer=checkpointer
        )

    yield make
    for middleware in made:
        middleware.close()


def tell(agent, texts, thread="t"):
    for text in texts:
        state = agent.invoke({"messages": [HumanMessage(text)]}, {"configurable": {"thread_id": thread}})
    return state["messages"]


def test_the_model_is_sent_one_summary_that_keeps_everything_through_several_rounds(build, service):
    model, agent = build(InMemorySaver())
    tell(agent, WORK)
    summary, *tail = model.prompts[-1]
    assert len(service.call("stats", sessionId="t")["compactions"]) >= 3 and len(tail) < 8
    assert summary.text.count(RULE) == 1 and summary.text.count("# Conversation summary") == 1
    assert "<modified-files>\nbeta\n</modified-files>" in summary.text


def test_the_agent_recalls_what_left_its_context_and_nothing_of_another_thread(build):
    _, agent = build(InMemorySaver())
    tell(agent, WORK)
    ask = ['recall {"query": "checksum_of_alpha"}']
    assert "checksum_of_alpha = 4711" in tell(agent, ask)[-1].text
    assert "Nothing has been summarised" in tell(agent, ask, "other")[-1].text
    other = tell(agent, ["Hello"] * 5 + ask, "other")
    assert "4711" not in other[-1].text and RULE not in other[0].text


async def test_an_async_agent_with_no_checkpointer_keeps_its_history_and_system_prompt(build):
    model, agent = build(context_window=100_000)
    messages = [SystemMessage("Be brief")]
    for text in WORK:
        messages = (await agent.ainvoke({"messages": [*messages, HumanMessage(text)]}))["messages"]
    system, summary = model.prompts[-1][:2]
    assert system.text == "Be brief"
    assert NOTE["goal"] in summary.text and summary.text.count(RULE) == 1


def test_the_summarising_call_is_not_streamed_to_the_user(build):
    _, agent = build(context_window=100_000)
    history = [make(f"Turn {n}") for n in range(5) for make in (HumanMessage, AIMessage)] + [
        HumanMessage("Go")
    ]
    streamed = [message for message, _ in agent.stream({"messages": history}, stream_mode="messages")]
    assert any(NOTE["goal"] in message.text for message in streamed if isinstance(message, HumanMessage))
    assert not any(NOTE["goal"] in message.text for message in streamed if isinstance(message, AIMessage))


def test_attachments_of_every_kind_are_summarised_by_name(build):
    model, agent = build(InMemorySaver())
    attached = [
        {"type": "file", "url": PDF, "mime_type": "application/pdf"},
        {"type": "video", "base64": "AAAA", "mime_type": "video/mp4"},
        {"type": "image", "file_id": "file-4711"},
        {"image": {"format": "png", "source": {"bytes": b"\x89PNG\xff"}}},
        {"type": "made-up"},
    ]
    tell(agent, [[{"type": "text", "text": RULE}, *attached], *WORK[1:]])
    summary = model.prompts[-1][0].text
    assert all(fact in summary for fact in (RULE, PDF, "video/mp4", "file-4711"))


@pytest.mark.parametrize("options, cause", BROKEN)
def test_when_compactd_fails_the_history_is_left_whole_and_the_user_told_once(build, caplog, options, cause):
    _, agent = build(InMemorySaver(), **options)
    assert len(tell(agent, ["Hello"] * 7)) == 14
    assert caplog.text.count(cause) == 1
