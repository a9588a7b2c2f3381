"""LangChain's summarization middleware, with compactd writing the summary. Needs the `langchain` extra."""

import asyncio
import logging
import os
import uuid
from collections.abc import Sequence
from typing import Any, Self

from langchain.agents.middleware import AgentState, SummarizationMiddleware
from langchain.tools import ToolRuntime
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import (
    AnyMessage,
    HumanMessage,
    RemoveMessage,
    SystemMessage,
    ToolMessage,
    convert_to_openai_messages,
)
from langchain_core.tools import BaseTool, tool
from langgraph.config import get_config
from langgraph.runtime import Runtime

from compactd.client import Client, CompactdError, Completion, CompletionRequest, HostModel, Options, Usage
from compactd.text import Json

_log = logging.getLogger("compactd.langchain")
# The summary message names its checkpoint, so that forked and resumed threads find their own history.
_MARK = "compactd"
_STOP_FIELDS = ("finish_reason", "stop_reason", "done_reason")
_LENGTH_STOPS = ("length", "max_tokens", "model_context_window_exceeded")


class CompactdMiddleware(SummarizationMiddleware[Any, Any]):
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
        **summarization: Any,
    ) -> None:
        if not summarization.get("trigger"):
            raise ValueError(
                "Give a trigger, such as trigger=('tokens', 100_000); without one nothing happens"
            )
        # LangChain makes an empty summary message, which `_filled` then writes.
        super().__init__(model, summarizer=lambda _: "", trim_tokens_to_summarize=None, **summarization)
        window = context_window or (self.model.profile or {}).get("max_input_tokens")
        host_model = HostModel(context_window=window) if window else None
        options = Options(host_model=host_model, recall_hint="the `recall` tool")
        self.client = Client(workspace, options, complete=self._complete, command=command)
        self.tools = [_recall_tool(self.client)]
        self._params: dict[str, Any] = {
            "spec": spec,
            "budget": budget,
            "context_window": window,
            "skip_llm": skip_llm,
        }

    def before_model(self, state: AgentState[Any], runtime: Runtime[Any]) -> dict[str, Any] | None:
        update = super().before_model(state, runtime)
        return update and self._filled(update, state["messages"])

    async def abefore_model(self, state: AgentState[Any], runtime: Runtime[Any]) -> dict[str, Any] | None:
        update = await super().abefore_model(state, runtime)
        return update and await asyncio.to_thread(self._filled, update, state["messages"])

    def close(self) -> None:
        self.client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _filled(self, update: dict[str, Any], before: list[AnyMessage]) -> dict[str, Any] | None:
        removals = [message for message in update["messages"] if isinstance(message, RemoveMessage)]
        summary, *kept = update["messages"][len(removals) :]
        dropped = before[: len(before) - len(kept)]
        thread = get_config().get("configurable", {}).get("thread_id")
        place = _place(dropped) or {"session_id": str(thread or uuid.uuid4()), "parent": None}
        try:
            result = self.client.compact(
                messages=_as_openai(dropped), format="openai", keep_recent_tokens=0, **place, **self._params
            )
        except CompactdError as error:
            _log.warning("The history is left as it is, since compactd failed: %s", error)
            return None
        for warning in result.warnings:
            _log.warning("%s [%s]", warning.message, warning.code)
        marks = summary.additional_kwargs | {_MARK: place | {"parent": result.checkpoint}}
        written = HumanMessage(result.summary, additional_kwargs=marks)
        # A summary never stands for a system prompt.
        prompts = [message for message in dropped if isinstance(message, SystemMessage)]
        return update | {"messages": [*removals, *prompts, written, *kept]}

    def _complete(self, request: CompletionRequest) -> Completion:
        reply = self.model.invoke([SystemMessage(request.system), HumanMessage(request.prompt)])
        stops = [str(reply.response_metadata.get(name)).lower() for name in _STOP_FIELDS]
        used = reply.usage_metadata
        return Completion(
            text=str(reply.text),
            stop_reason="length" if any(stop in _LENGTH_STOPS for stop in stops) else "stop",
            usage=Usage(input_tokens=used["input_tokens"], output_tokens=used["output_tokens"])
            if used
            else None,
        )


def _place(messages: Sequence[AnyMessage]) -> dict[str, Any] | None:
    """The session and checkpoint of the summary among `messages`."""
    return next((m.additional_kwargs[_MARK] for m in messages if _MARK in m.additional_kwargs), None)


def _as_openai(messages: Sequence[AnyMessage]) -> list[Json]:
    converted = []
    for message in messages:
        # OpenAI's format has no field for a failure.
        failure = (
            {"status": "error"} if isinstance(message, ToolMessage) and message.status == "error" else {}
        )
        converted += [item | failure for item in convert_to_openai_messages([message])]
    return converted


def _recall_tool(client: Client) -> BaseTool:
    @tool
    def recall(runtime: ToolRuntime[Any, Any], query: str = "", ref: str = "", offset: int = 0) -> str:
        """Search the messages that a summary replaced (query), or read one in full (ref). offset pages."""
        if not (place := _place(runtime.state["messages"])):
            return "Nothing has been summarised: the whole conversation is in the context."
        try:
            result = client.recall(query=None if ref else query, ref=ref or None, offset=offset, **place)
        except CompactdError as error:
            return f"Error: {error}"
        lines = [f"── {hit.ref} {hit.role}\n{hit.text}" for hit in result.hits] or ["Nothing matches."]
        if result.next_offset is not None:
            lines.append(f"There is more: use offset {result.next_offset}.")
        return "\n\n".join(lines)

    return recall
