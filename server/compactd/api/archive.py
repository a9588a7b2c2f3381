"""The params and results of the methods that read the archive, or change it."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from compactd.api.base import Count, Date, Size, Text, Wire, omitted_if_none
from compactd.api.params import (
    LineageParams,
    Params,
)
from compactd.api.results import (
    Pin,
    Result,
)


class RecallParams(LineageParams):
    session_id: Text | None = None
    """The conversation whose archive is searched. With the `project` scope it is optional."""
    query: Text | None = None
    """A question, or any other text. It is never query syntax."""
    ref: Text | None = None
    """A message to read in full, instead of `query`."""
    around: Count = 0
    """With `ref`: read this many messages before it and after it too. The long ones are shortened."""
    scope: Literal["branch", "project"] = "branch"
    """`project` searches every conversation of the workspace, in any host, compacted or not."""
    since: Date | None = None
    """Only messages from this ISO date or time on. With no offset, it is local time."""
    role: Literal["user", "assistant", "tool", "summary", "injected", "system"] | None = None
    """Only messages of this role. System prompts are found in no other way."""
    limit: Size | None = None
    """The most hits to give. By default, as many as fit a page of 2,500 tokens."""
    offset: Count = 0
    """How many hits, or pages of a `ref`, to skip."""
    images: bool = False
    """With `ref`: give the message's images too. Unlike its text, they cannot be redacted."""
    stubs: list[Text] | None = None
    """The stubs, or their refs, that the context shows. By default, those of the last `prune`."""

    @model_validator(mode="after")
    def _has_one_subject(self) -> Self:
        if (self.query is None) == (self.ref is None):
            raise ValueError("give either 'query' or 'ref'")
        if self.session_id is None and self.scope == "branch":
            raise ValueError("give a 'sessionId', or set 'scope' to 'project'")
        return self


class Hit(Wire):
    ref: str
    """The message's ref."""
    role: str
    """`user`, `assistant`, `tool`, `summary`, `injected` or `system`."""
    text: Text
    """The matching lines, whole, with their neighbours; or one page of a `ref`."""
    source: Text | None = omitted_if_none()
    """For tool output, the call that gave it."""
    session_id: Text | None = None
    """The conversation that it is from."""
    turn: int | None = None
    """How many messages the user had sent on its branch, up to and with it. A summary's `[n]` is the same."""
    timestamp: int | None = None
    """In milliseconds since the epoch: when it was written or, if the host does not say, archived."""
    repeats: int | None = omitted_if_none()
    """How many other messages say nearly the same, and are left out."""


class Image(Wire):
    mime_type: str
    """Such as `image/png`."""
    data: str
    """In base64."""


class RecallResult(Result):
    hits: list[Hit]
    """The best first. With `around`, in the conversation's order."""
    images: list[Image] | None = omitted_if_none()
    """With `images`, on a ref's first page."""
    next_offset: int | None = omitted_if_none()
    """The `offset` of the next page, if there is one."""
    text: Text = ""
    """The hits as a tool's answer to an agent, with how to read on."""


class SessionsParams(Params):
    session_id: Text | None = None
    """The conversation that asks, which `text` marks as such."""
    discover: bool = False
    """First read the workspace's conversations that were never compacted, as the `project` scope does."""


class SessionReport(Wire):
    session_id: Text
    """The conversation."""
    format: Text
    """The format of its newest messages."""
    updated: int
    """When it last changed, in milliseconds since the epoch."""
    compactions: int
    """How many checkpoints it has made."""
    messages: int
    """How many of its messages are archived."""
    size_bytes: int
    """What they take in the store, without the search index. Sessions that share messages each count them."""
    opening: Text
    """The start of the user's first message."""


class SessionsResult(Result):
    sessions: list[SessionReport]
    """The one that changed last comes first."""
    text: Text = ""
    """The latest of them, as a tool's answer to an agent."""


class PinParams(LineageParams):
    session_id: Text | None = None
    """The conversation that the pin is for. Absent: every conversation of the project."""
    text: Text | None = None
    """What every summary must hold. With neither this nor `remove`, the pins are only listed."""
    remove: Text | None = None
    """The id of a pin to remove."""
    by_agent: bool = False
    """The agent asks, and not the user. Summaries label the pin so."""
    context_window: Size | None = None
    """The window of the conversation's model, by which to tell whether the pins fit."""

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if self.text is not None and self.remove is not None:
            raise ValueError("give 'text' or 'remove', and not both")
        return self


class PinResult(Result):
    pins: list[Pin]
    """The pins in force afterwards, oldest first: the project's, and the session's if one is named."""


class ForgetParams(Params):
    text: Text | None = None
    """A text to erase wherever it stands, now and in later messages. Case and wrapping do not matter."""
    ref: Text | None = None
    """A message to erase."""
    session_id: Text | None = None
    """A conversation to erase."""
    before: Date | None = None
    """Erase the messages from before this ISO date or time. With no offset, it is local time."""
    confirm: bool = False
    """Erase what is found. Without it, nothing changes."""
    allow: bool = False
    """With `text`: stop erasing it from later messages. What is already erased stays so."""

    @model_validator(mode="after")
    def _has_one_subject(self) -> Self:
        if sum(each is not None for each in (self.text, self.ref, self.session_id, self.before)) != 1:
            raise ValueError("give exactly one of 'text', 'ref', 'sessionId' and 'before'")
        if self.allow and self.text is None:
            raise ValueError("'allow' needs a 'text'")
        return self


class ForgetResult(Result):
    matches: int
    """How many messages and pins match. If none does, how many summaries and files do."""
    removed: int
    """How many of them were erased: 0 without `confirm`."""
    samples: list[Hit] = Field(default_factory=list)
    """The first few of the messages. With `confirm` there are none."""
    sessions: list[Text] = Field(default_factory=list)
    """The conversations that hold a match."""
    files: list[Text] = Field(default_factory=list)
    """The files that change, beside the database."""
    text: Text = ""
    """All of this for the user to read, without how to confirm, which differs from client to client."""


class RollbackParams(Params):
    session_id: Text
    """The conversation."""
    checkpoint: Text | None = None
    """The compaction to take back. By default, the latest."""
    undo: bool = False
    """Put the compaction back in force instead."""
    unpruned: bool = False
    """Give the original output where the host had sent a stub."""


class RollbackResult(Result):
    messages: list[Any]
    """The messages that the compaction dropped, as the host sent them."""
    checkpoint: str
    """The compaction that was taken back."""
    parent: str | None
    """The checkpoint before it."""
    summary: Text
    """The summary that is in force now. Empty if there is none."""


class StatsParams(Params):
    session_id: Text | None = None
    """Only this session's compactions."""


class Trend(Wire):
    tokens: list[int]
    """The artifact's size at each compaction of the session that wrote it last, oldest first."""
    growing: bool
    """Whether the last three counts rise."""


class StoreSize(Wire):
    bytes: int = 0
    """The size of the database."""
    sessions: int = 0
    """How many sessions it holds."""
    checkpoints: int = 0
    """How many checkpoints it holds."""


class StatsResult(Result):
    compactions: list[dict[str, Any]]
    """The lines of the stats file for summaries, oldest first."""
    trims: list[dict[str, Any]] = Field(default_factory=list)
    """Those for trims that needed no summary."""
    trends: dict[str, Trend]
    """Each artifact's sizes, by name."""
    decisions: list[dict[str, Any]]
    """What `plan` would have done in shadow mode."""
    store: StoreSize
    """The archive's size."""


class CleanOrphansParams(Params):
    confirm: bool = False
    """Remove what is found."""


class CleanOrphansResult(Result):
    orphans: list[Text]
    """Artifacts that no spec names."""
    removed: list[Text]
    """Those of them that were removed."""
