"""LangChain's summarization middleware, with compactd writing the summary. Needs the `langchain` extra."""

import asyncio
import logging
import os
import uuid
from collections.abc import Coroutine, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from langchain.agents.middleware import AgentState, SummarizationMiddleware
from langchain.tools import ToolRuntime
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import (
    AIMessage,
    AnyMessage,
    HumanMessage,
    RemoveMessage,
    SystemMessage,
    ToolMessage,
)
from langchain_core.tools import BaseTool, tool
from langgraph.config import get_config
from langgraph.runtime import Runtime

from compactd.client import Completion, CompletionRequest, Usage
from compactd.client.adapter import (
    RECALL_DESCRIPTION,
    TIMEOUT_SECONDS,
    Adapter,
    Compactor,
    Place,
    Writer,
    attachment_note,
    place_of,
)
from compactd.text import Json

_T = TypeVar("_T")

_log = logging.getLogger("compactd.langchain")
# The summary message holds its place under this key.
_MARK = "compactd"
_STOP_FIELDS = ("finish_reason", "stop_reason", "done_reason")
_LENGTH_STOPS = ("length", "max_tokens", "model_context_window_exceeded")
_ROLES = {"human": "user", "ai": "assistant"}
_FILE_BLOCKS = ("image", "file", "audio", "video", "text-plain")
# Not the event loop's own threads, for which it waits before it closes: a model may outlast its deadline.
_MODEL_CALLS = ThreadPoolExecutor(thread_name_prefix="compactd-model")


class CompactdMiddleware(Adapter, SummarizationMiddleware[Any, Any]):
    """LangChain decides when to summarise and where to cut, by `trigger`, `keep` and `token_counter`.

    `model` writes the spec's model extracts, unless `skip_llm` is set or its window is unknown: neither its
    profile nor `context_window` gives it. The agent gains a `recall` tool.
    """

    def __init__(
        self,
        model: str | BaseChatModel,
        *,
        workspace: str | os.PathLike[str] = ".",
        spec: str | None = None,
        budget: int | None = None,
        context_window: int | None = None,
        skip_llm: bool = False,
        command: Sequence[str] | None = None,
        timeout: float = TIMEOUT_SECONDS,
        **summarization: Any,
    ) -> None:
        if not summarization.get("trigger"):
            raise ValueError(
                "Give a trigger, such as trigger=('tokens', 100_000); without one nothing happens"
            )
        # LangChain makes an empty summary message, which `_filled` then writes.
        super().__init__(model, summarizer=lambda _: "", trim_tokens_to_summarize=None, **summarization)
        window = context_window or (self.model.profile or {}).get("max_input_tokens")
        self._writer = Writer(window, self._complete) if window else None
        params = {"spec": spec, "budget": budget, "context_window": window, "skip_llm": skip_llm}
        self._compactor = Compactor(_log, workspace, command, timeout, **params)
        self.tools = [_recall_tool(self._compactor)]

    def before_model(self, state: AgentState[Any], runtime: Runtime[Any]) -> dict[str, Any] | None:
        update = super().before_model(state, runtime)
        return update and _wait_for(self._filled(update, state["messages"], _thread()))

    async def abefore_model(self, state: AgentState[Any], runtime: Runtime[Any]) -> dict[str, Any] | None:
        update = await super().abefore_model(state, runtime)
        return update and await self._filled(update, state["messages"], _thread())

    async def _filled(
        self, update: dict[str, Any], before: list[AnyMessage], thread: str
    ) -> dict[str, Any] | None:
        removals = [message for message in update["messages"] if isinstance(message, RemoveMessage)]
        summary, *kept = update["messages"][len(removals) :]
        dropped = before[: len(before) - len(kept)]
        place = _place(dropped) or {"session_id": thread, "parent": None}
        messages = [converted for message in dropped for converted in _as_openai(message)]
        result = await self._compactor.compact(
            messages, self._writer, format="openai", keep_recent_tokens=0, **place
        )
        if not result:
            return None
        marks = summary.additional_kwargs | {_MARK: place_of(result)}
        written = HumanMessage(result.summary, additional_kwargs=marks)
        # A summary never stands for a system prompt.
        prompts = [message for message in dropped if isinstance(message, SystemMessage)]
        return update | {"messages": [*removals, *prompts, written, *kept]}

    async def _complete(self, request: CompletionRequest) -> Completion:
        # Every chat model can be called this way. Some async ones are bound to one event loop.
        asked = [SystemMessage(request.system), HumanMessage(request.prompt)]
        reply = await asyncio.get_running_loop().run_in_executor(_MODEL_CALLS, self.model.invoke, asked)
        stops = [str(reply.response_metadata.get(name)).lower() for name in _STOP_FIELDS]
        used = reply.usage_metadata
        return Completion(
            text=str(reply.text),
            stop_reason="length" if any(stop in _LENGTH_STOPS for stop in stops) else "stop",
            usage=Usage(input_tokens=used["input_tokens"], output_tokens=used["output_tokens"])
            if used
            else None,
        )


def _wait_for(work: Coroutine[Any, Any, _T]) -> _T:
    """On another thread, since a notebook calls blocking code inside a running event loop."""
    thread = ThreadPoolExecutor(1)
    try:
        return thread.submit(asyncio.run, work).result()
    finally:
        # Ctrl-C does not wait for it.
        thread.shutdown(wait=False)


def _thread() -> str:
    return str(get_config().get("configurable", {}).get("thread_id") or uuid.uuid4())


def _place(messages: Sequence[AnyMessage]) -> Place | None:
    return next((m.additional_kwargs[_MARK] for m in messages if _MARK in m.additional_kwargs), None)


def _as_openai(message: AnyMessage) -> Iterator[Json]:
    """LangChain's own conversion raises on whatever OpenAI would not accept, such as a video."""
    content: list[Json] = []
    for standard in message.content_blocks:
        block: dict[str, Any] = dict(standard["value"] if standard["type"] == "non_standard" else standard)
        if block.get("type") == "tool_result":
            # Anthropic's form, which puts a result into the user's message.
            yield block | {"role": "tool", "tool_call_id": block.get("tool_use_id")}
        elif block.get("type") != "tool_call":
            content += [block, *_notes(block)]
    converted = {"role": getattr(message, "role", _ROLES.get(message.type, message.type)), "content": content}
    if isinstance(message, ToolMessage):
        converted |= {"tool_call_id": message.tool_call_id, "status": message.status}
    if isinstance(message, AIMessage):
        converted["tool_calls"] = [
            {
                "id": call["id"],
                "type": "function",
                "function": {"name": call["name"], "arguments": call["args"]},
            }
            for call in (*message.tool_calls, *message.invalid_tool_calls)
        ]
    yield converted


def _notes(block: dict[str, Any]) -> list[Json]:
    if block.get("type") not in _FILE_BLOCKS:
        return []
    filename = block.get("filename") or (block.get("extras") or {}).get("filename")
    names = filename, block.get("title"), block.get("url"), block.get("file_id"), block.get("mime_type")
    return [{"type": "text", "text": attachment_note(*names)}]


def _recall_tool(compactor: Compactor) -> BaseTool:
    @tool(description=RECALL_DESCRIPTION)
    def recall(
        runtime: ToolRuntime[Any, Any], query: str = "", ref: str = "", offset: int = 0, around: int = 0
    ) -> str:
        return _wait_for(compactor.recall(_place(runtime.state["messages"]), query, ref, around, offset))

    return recall
