"""A Pydantic AI capability that compacts with compactd. Needs the `pydantic-ai` extra."""

import logging
import os
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from pydantic_ai import FunctionToolset, RunContext, Tool
from pydantic_ai import messages as m
from pydantic_ai.capabilities import AbstractCapability, CompactionRequest, CompactionResult
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model
from pydantic_ai.usage import RequestUsage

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

_log = logging.getLogger("compactd.pydantic_ai")
# The handler's name, and the key under which a summary's metadata holds its place.
_NAME = "compactd"


class Compactd(Adapter, AbstractCapability[Any]):
    """Compacts when Pydantic AI asks: past a `CompactionThreshold`, on request, or after an overflow.

    The run's own model writes the spec's model extracts, unless `skip_llm` is set or its window is unknown:
    neither its profile nor `context_window` gives it. The agent gains a `recall` tool.
    """

    def __init__(
        self,
        *,
        workspace: str | os.PathLike[str] = ".",
        spec: str | None = None,
        budget: int | None = None,
        keep_recent_tokens: int | None = None,
        context_window: int | None = None,
        skip_llm: bool = False,
        command: Sequence[str] | None = None,
        timeout: float = TIMEOUT_SECONDS,
    ) -> None:
        super().__init__()
        # The request that is being answered always stays, and 0 would tell compactd to summarise it too.
        keep = 1 if keep_recent_tokens == 0 else keep_recent_tokens
        params = {"spec": spec, "budget": budget, "keep_recent_tokens": keep, "skip_llm": skip_llm}
        self._compactor = Compactor(_log, workspace, command, timeout, **params)
        self._window = context_window
        self._tools = FunctionToolset([Tool(self._recall, name="recall", description=RECALL_DESCRIPTION)])

    @classmethod
    def get_serialization_name(cls) -> None:
        """It cannot be named in an agent spec."""

    def get_toolset(self) -> FunctionToolset[Any]:
        return self._tools

    async def compact_history(
        self, ctx: RunContext[Any], request: CompactionRequest
    ) -> CompactionResult | None:
        history, model = request.messages, request.conversation_request.model
        window = self._window or model.context_window
        start, summary = _last_summary(history)
        if summary and not summary.content:
            # Only the provider can read its own compaction, so a summary in its place would lose it.
            return None
        result = await self._compactor.compact(
            [_as_anthropic(message) for message in history[start:]],
            Writer(window, partial(_complete, model)) if window else None,
            format="anthropic",
            context_window=window,
            focus=request.focus,
            previous_summary=summary and summary.content,
            **_place(ctx, summary) or {"session_id": ctx.conversation_id, "parent": None},
        )
        if not result or (cut := start + result.first_kept_index) >= len(history):
            return None
        part = m.CompactionPart(result.summary, metadata={_NAME: place_of(result)})
        # A summary never stands for a system prompt.
        prompts = [
            prompt
            for message in history[:cut]
            for prompt in message.parts
            if isinstance(prompt, m.SystemPromptPart) and prompt.scope == "conversation"
        ]
        return CompactionResult(
            messages=[m.ModelRequest([*prompts, part]), *history[cut:]],
            part=part,
            handler=_NAME,
            kept_from=1,
            usage=RequestUsage(
                input_tokens=result.usage.input_tokens, output_tokens=result.usage.output_tokens
            ),
        )

    async def _recall(
        self, ctx: RunContext[Any], query: str = "", ref: str = "", offset: int = 0, around: int = 0
    ) -> str:
        return await self._compactor.recall(
            _place(ctx, _last_summary(ctx.messages)[1]), query, ref, around, offset
        )


def _last_summary(history: Sequence[m.ModelMessage]) -> tuple[int, m.CompactionPart | None]:
    """The part, and the position of its message. Nothing before it is sent to the model."""
    for position in reversed(range(len(history))):
        for part in reversed(history[position].parts):
            if isinstance(part, m.CompactionPart):
                return position, part
    return 0, None


def _place(ctx: RunContext[Any], summary: m.CompactionPart | None) -> Place | None:
    """Another capability's summary has none, and nor has one that came back from a browser."""
    if not summary:
        return None
    return (summary.metadata or {}).get(_NAME) or {"session_id": ctx.conversation_id}


async def _complete(model: Model, request: CompletionRequest) -> Completion:
    asked = m.ModelRequest([m.SystemPromptPart(request.system), m.UserPromptPart(request.prompt)])
    reply = await model_request(model, [asked], model_settings={"max_tokens": request.max_tokens})
    return Completion(
        text=reply.text or "",
        stop_reason="length" if reply.finish_reason == "length" else "stop",
        usage=Usage(input_tokens=reply.usage.input_tokens, output_tokens=reply.usage.output_tokens),
    )


def _as_anthropic(message: m.ModelMessage) -> Json:
    """In that format too a message may hold results and the user's words, so positions stay the same."""
    role = "user" if isinstance(message, m.ModelRequest) else "assistant"
    return {"role": role, "content": [block for part in message.parts for block in _blocks(part)]}


def _blocks(part: m.ModelRequestPart | m.ModelResponsePart) -> Iterator[Json]:
    match part:
        case m.UserPromptPart():
            yield from _content([part.content] if isinstance(part.content, str) else part.content)
        case m.TextPart() | m.FilePart():
            yield from _content([part.content])
        case m.SpeechPart():
            yield from _content([part.transcript or ""])
        case m.ThinkingPart():
            yield {"type": "thinking", "thinking": part.content}
        case m.BaseToolCallPart():
            call = {"id": part.tool_call_id, "name": part.tool_name, "input": part.args_as_dict()}
            yield {"type": "tool_use"} | call
        case m.BaseToolReturnPart():
            yield {
                "type": "tool_result" if isinstance(part, m.ToolReturnPart) else "mcp_tool_result",
                "tool_use_id": part.tool_call_id,
                "content": list(_content([part.model_response_str(wrap_if_error=False), *part.files])),
                "is_error": part.outcome != "success",
            }
        case m.SystemPromptPart() | m.CompactionPart():
            pass
        case _:
            # The framework's own words are archived, and never read as the user's.
            yield {"type": "pydantic-ai", "part": part}


def _content(items: Sequence[m.UserContent]) -> Iterator[Json]:
    for item in items:
        if isinstance(item, str | m.TextContent):
            yield {"type": "text", "text": item if isinstance(item, str) else item.content}
        elif m.is_multi_modal_content(item):
            is_image = isinstance(item, m.ImageUrl) or (isinstance(item, m.BinaryContent) and item.is_image)
            yield {"type": "image" if is_image else "attachment", "source": item}
            kind = item.media_type if isinstance(item, m.BinaryContent) else None
            note = attachment_note(getattr(item, "url", None), getattr(item, "file_id", None), kind)
            yield {"type": "text", "text": note}
