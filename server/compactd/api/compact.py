"""The params and results of `compact` and `preview`."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from compactd.api.base import Count, Size, Text, Wire, omitted_if_none
from compactd.api.params import (
    ModelReply,
    TrimParams,
)
from compactd.api.results import (
    CompletionRequest,
    Cost,
    Edits,
    SpecName,
    Status,
    Strategy,
)


class CompactParams(TrimParams):
    trim: Literal["first", "oldest", "tail"] | None = None
    """The client applies the result's edits. `first`, for a full context: only trim if that is enough, and
    otherwise do as `oldest`, which summarises the oldest part and trims the rest. `tail`, for a typed
    command: summarise all but the tail, and trim its large results."""
    spec: Text | None = None
    """A spec's name, or its path in the workspace."""
    focus: Text | None = None
    """What the user wants the summary to dwell on."""
    budget: Size | None = None
    """Overrides the spec's budget."""
    max_chars: Size | None = None
    """A limit in characters (UTF-16 units), for a host that has one.

    The summary fills it, and never passes it.
    """
    max_bytes: Size | None = None
    """The same in UTF-8 bytes, instead of `maxChars`."""
    host_keeps_user_bytes: Count = 0
    """The host itself keeps the newest typed messages, up to this many bytes, so the summary leaves
    them out.
    """
    skip_llm: bool = False
    """Ask no model."""
    reuse_preview: bool = False
    """Cut where this session's last `preview` did, if the tail stays short, so that no model is asked."""
    force: bool = False
    """Compact however little it gains, with a shorter tail if need be. For a host that cannot be told no."""
    recall_hint: Text | None = None
    """As the option of that name, for this summary alone."""
    count_in_stats: bool = True
    """False adds no line to the stats, for a request that is made only to archive its messages."""
    handoff: bool = False
    """The summary is for another conversation. This one's context stays, and the result has a `note`."""
    model_replies: list[ModelReply] | None = None
    """Lends `hostModel` without `host/complete`: empty at first, then the answer to each `modelRequest`."""

    @model_validator(mode="after")
    def _names_lent_model(self) -> Self:
        if self.model_replies is not None and self.host_model is None:
            raise ValueError("'modelReplies' needs 'hostModel'")
        return self


class Tokens(Wire):
    before: int
    """The history that the context holds now, with its summary."""
    summary: int
    """The new summary."""
    after: int
    """The new summary and the messages that stay."""
    budget: int | None
    """The limit on the summary, if there is one."""


class ExtractReport(Wire):
    name: Text
    """The extract's name."""
    tokens: int
    """What it takes in the summary."""
    status: Status
    """`kept`, `shrunk` or `dropped` by the budget; `empty`; `unused` by any source; `skipped` with no model;
    `stale` when it shows an earlier value; `failed` when it has none."""
    strategy: Literal["mechanical", "llm"]
    """How it is made."""
    data: Any = omitted_if_none()
    """The artifact. In `preview` only."""


class Files(Wire):
    read: list[Text] = Field(default_factory=list)
    """Files that were read and not modified."""
    modified: list[Text] = Field(default_factory=list)
    """Files that were modified."""


class ModelRequest(CompletionRequest):
    id: str
    """Goes into the reply."""


class CompactResult(Edits):
    summary: Text
    """The text that replaces the messages before `firstKeptIndex`. Empty for `noop` and `prune`."""
    first_kept_index: int
    """The first message that stays: an index into `messages`, or into the file's active branch."""
    first_kept_entry_id: Text | None = omitted_if_none()
    """The host's id for that message, where it has one."""
    checkpoint: str | None
    """The stored checkpoint. Null if none was stored."""
    session_id: Text | None
    """The session to name in `recall` and `rollback`."""
    strategy: Strategy
    """`mechanical`: no model was asked. `single`, `fold`: one call, or several. `fallback`: it failed.
    `prune`: the edits are enough, so every message stays, and so does any earlier summary."""
    reason: Text | None = omitted_if_none()
    """Why the result is `noop` or `fallback`."""
    spec: SpecName
    """The spec that was used."""
    tokens: Tokens
    """Sizes, with the safety margin."""
    extracts: list[ExtractReport] = Field(default_factory=list)
    """What became of each extract."""
    stand_ins: list[Text] = Field(default_factory=list)
    """The built-in sections that were added, because the spec had nothing to show or its model was
    not asked.
    """
    files: Files = Field(default_factory=Files)
    """The files of the whole lineage."""
    instructions: int = 0
    """How many of the user's standing instructions were in force for the summary."""
    usage: Cost = Field(default_factory=Cost)
    """The model calls of this request."""
    note: Text | None = omitted_if_none()
    """With `handoff`: the summary, marked so that a conversation which receives it continues this one."""
    model_request: ModelRequest | None = omitted_if_none()
    """With `modelReplies`: ask the model this, add its reply to them and send the request again. Until then
    the result is `noop`, and nothing is written."""


class WillCompact(Wire):
    session_id: Text
    """The conversation."""
    spec: SpecName
    """The spec that will be used."""
    tokens_before: int
    """The size of the history."""


class DidCompact(Wire):
    session_id: Text
    """The conversation."""
    checkpoint: str | None
    """The stored checkpoint."""
    strategy: Strategy
    """As in the result of `compact`."""
    spec: SpecName
    """The spec that was used."""
    tokens: Tokens
    """As in the result of `compact`."""
