"""An input filter for the OpenAI Agents SDK that compacts with compactd. Needs the `openai-agents` extra.

The SDK hands a filter the whole history before every model call, and says nothing of whose it is. So a
summary is remembered under a hash of the items that it replaced, and stands in for them when they come again.
"""

import hashlib
import json
import logging
import os
from collections.abc import Sequence
from contextvars import ContextVar
from functools import partial
from typing import Any, NamedTuple

from agents import Agent, FunctionTool, Model, ModelSettings, RunConfig, Runner, function_tool
from agents.run import CallModelData, ModelInputData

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
from compactd.memo import Memo
from compactd.text import Json, strings

_log = logging.getLogger("compactd.openai_agents")
# A run's tools start from the task that called its filter, and so see what the filter set.
_place: ContextVar[Place | None] = ContextVar("compactd_place", default=None)

_SUMMARIES_KEPT = 1_024
_ATTACHMENTS = ("input_image", "input_file", "input_audio")
# Against providers' own counts, a token for every four characters was nearly always too few.
_BYTES_PER_TOKEN = 3
# About what providers charge for one large image.
_ATTACHMENT_TOKENS = 1_500


class _Summary(NamedTuple):
    # How many items it replaces.
    length: int
    text: str
    place: Place


class Compactd(Adapter):
    """Pass it as `RunConfig.call_model_input_filter`, and give the agent its `recall`.

    It compacts once the input fills `fraction` of `context_window`. Sessions and results keep the whole
    history. `model` writes the spec's model extracts; without it, the summary is mechanical.
    """

    def __init__(
        self,
        model: str | Model | None = None,
        *,
        context_window: int,
        fraction: float = 0.8,
        workspace: str | os.PathLike[str] = ".",
        spec: str | None = None,
        budget: int | None = None,
        keep_recent_tokens: int | None = None,
        command: Sequence[str] | None = None,
        timeout: float = TIMEOUT_SECONDS,
    ) -> None:
        if context_window < 1 or not 0 < fraction <= 1:
            raise ValueError("context_window must be positive, and fraction above 0 and at most 1")
        # The input that is being answered always stays, and 0 would tell compactd to summarise it too.
        keep = 1 if keep_recent_tokens == 0 else keep_recent_tokens
        params = {
            "spec": spec,
            "budget": budget,
            "keep_recent_tokens": keep,
            "context_window": context_window,
        }
        self._compactor = Compactor(_log, workspace, command, timeout, **params)
        self._writer = Writer(context_window, partial(_complete, model)) if model else None
        self._limit = context_window * fraction
        self._summaries: Memo[bytes, _Summary] = Memo(_SUMMARIES_KEPT)
        self.recall: FunctionTool = function_tool(
            self._recall, name_override="recall", description_override=RECALL_DESCRIPTION, strict_mode=False
        )

    async def __call__(self, call: CallModelData[Any]) -> ModelInputData:
        history, instructions = call.model_data.input, call.model_data.instructions
        hashes = _running_hashes(history)
        summary = next(filter(None, map(self._summaries.get, reversed(hashes[:-1]))), None)
        is_full = _tokens([instructions, *_shown(history, summary)]) > self._limit
        if is_full and (newer := await self._compact(history, summary)):
            summary = self._summaries[hashes[newer.length - 1]] = newer
        _place.set(summary.place if summary else None)
        return ModelInputData(_shown(history, summary), instructions)

    async def _compact(self, history: list[Json], last: _Summary | None) -> _Summary | None:
        start = last.length if last else 0
        # Only the provider can read its own compaction, so a summary in its place would lose it.
        if any(item.get("type") == "compaction" for item in history[start:]):
            return None
        result = await self._compactor.compact(
            [_with_notes(item) for item in history[start:]],
            self._writer,
            format="openai",
            previous_summary=last.text if last else None,
            **last.place if last else {"parent": None},
        )
        if not result or not 0 < start + result.first_kept_index < len(history):
            return None
        return _Summary(start + result.first_kept_index, result.summary, place_of(result))

    async def _recall(self, query: str = "", ref: str = "", offset: int = 0, around: int = 0) -> str:
        return await self._compactor.recall(_place.get(), query, ref, around, offset)


def _running_hashes(history: list[Json]) -> list[bytes]:
    """For each item, a hash of it and all before it."""
    hashes, hashed = [], hashlib.sha256()
    for item in history:
        hashed.update(json.dumps(item, sort_keys=True, default=repr).encode())
        hashes.append(hashed.digest())
    return hashes


def _shown(history: list[Json], summary: _Summary | None) -> list[Json]:
    if not summary:
        return history
    # A summary never stands for a system prompt.
    prompts = [item for item in history[: summary.length] if item.get("role") in ("system", "developer")]
    return [*prompts, {"role": "user", "content": summary.text}, *history[summary.length :]]


def _tokens(value: Json) -> float:
    if isinstance(value, dict) and value.get("type") in _ATTACHMENTS:
        return _ATTACHMENT_TOKENS
    if isinstance(value, dict):
        return sum(_tokens(part) for name, part in value.items() if name != "encrypted_content")
    if isinstance(value, list):
        return sum(map(_tokens, value))
    return sum(len(text.encode(errors="replace")) for text in strings(value)) / _BYTES_PER_TOKEN


def _with_notes(item: Json) -> Json:
    field = "output" if "output" in item else "content"
    if not isinstance(parts := item.get(field), list):
        return item
    names = ("filename", "file_url", "image_url", "file_id")
    notes = [
        {"type": "input_text", "text": attachment_note(*map(part.get, names))}
        for part in parts
        if isinstance(part, dict) and part.get("type") in _ATTACHMENTS
    ]
    return item | {field: [*parts, *notes]}


async def _complete(model: str | Model, request: CompletionRequest) -> Completion:
    settings = ModelSettings(max_tokens=request.max_tokens)
    writer = Agent[None]("compactd", instructions=request.system, model=model, model_settings=settings)
    # This run cannot see whether the agent's own has tracing off, and a trace would carry the conversation.
    result = await Runner.run(writer, request.prompt, run_config=RunConfig(tracing_disabled=True))
    used = result.context_wrapper.usage
    return Completion(
        text=str(result.final_output),
        stop_reason="length" if used.output_tokens >= request.max_tokens else "stop",
        usage=Usage(input_tokens=used.input_tokens, output_tokens=used.output_tokens),
    )
