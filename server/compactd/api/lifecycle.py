"""The params and results of the methods that watch and trim a context, or choose its spec."""

from typing import Any, Literal

from pydantic import Field

from compactd.api.base import Count, Size, Text, Wire, omitted_if_none
from compactd.api.params import (
    ConversationParams,
    Params,
    TrimParams,
)
from compactd.api.results import (
    Cost,
    Edits,
    Result,
)


class CacheParams(TrimParams):
    cache_cold: bool = False
    """The provider's prompt cache is known to be lost, so that pruning costs nothing now."""


class PlanParams(CacheParams):
    context_window: Size
    """The window of the conversation's model."""
    idle: bool = False
    """The agent is waiting for the user."""
    failed_attempts: Count = 0
    """How many compactions in a row have just failed in the host."""


class Allocation(Wire):
    window: int
    """The context window."""
    system: int
    """The system prompt, and whatever else the provider counts that the history does not explain."""
    tools: int
    """The tool definitions."""
    history: int
    """The messages, with their summary."""
    output: int
    """Room that is kept for the reply."""
    free: int
    """What is left."""


class PlanResult(Result):
    strategy: Literal["noop", "prune", "full", "mechanical"]
    """What to do now. `mechanical` is `compact` with `skipLlm`."""
    reason: Text
    """Why, with the numbers."""
    estimated_tokens_saved: int
    """What doing it would free."""
    allocation: Allocation
    """How the window is used."""
    used_tokens: int
    """The size of the context that the decision rests on."""
    prewarm: bool
    """A compaction is near: a `preview` now would spare the wait."""
    retry_after_ms: int | None = omitted_if_none()
    """The answer will change by itself after this long."""
    settings: dict[str, Any]
    """The settings in force."""


class PruneParams(CacheParams):
    gist: Literal["mechanical", "model"] = "mechanical"
    """Who writes the line that stands for each pruned output."""
    force: bool = False
    """Prune however little it gains. Pass it when `plan` has answered `prune`."""


class PruneResult(Edits):
    tokens_saved: int = 0
    """What the edits free."""
    tokens_before: int = 0
    """The size of the context without them."""
    tokens_after: int = 0
    """Its size with them."""
    session_id: Text | None = None
    """The session to name in `recall`."""
    usage: Cost = Field(default_factory=Cost)
    """The model calls of this request."""


class CheckCallParams(Params):
    name: Text
    """The tool that the agent is about to call."""
    arguments: dict[str, Any] = Field(default_factory=dict)
    """What it is about to pass."""


class CheckCallResult(Result):
    refusal: Text | None
    """What to tell the agent instead of running the call. Null: run it."""


class Share(Wire):
    name: Text
    """A kind of content, or a tool."""
    tokens: int
    """What it takes."""
    count: int
    """How many messages or calls that is."""


class LargeResult(Wire):
    source: Text
    """The call that gave it."""
    tokens: int
    """What it takes."""
    turn: int
    """How many messages the user had sent by then."""


class Breakdown(Wire):
    tokens: int
    """The sum of `kinds`."""
    kinds: list[Share]
    """Largest first, of `system`, `tool definitions`, `summary`, `user`, `assistant`, `thinking`,
    `tool calls`, `tool results`, `injected`, `images`, and `other` for what only the provider counts."""
    tools: list[Share]
    """Each tool's calls and results together, largest first."""
    largest: list[LargeResult]
    """The largest tool results."""


class Dropped(Breakdown):
    checkpoint: str | None
    """The compaction. Null if the host made it by itself."""
    timestamp: int | None
    """When, in milliseconds since the epoch."""
    messages: int
    """How many messages left the context."""
    summary_tokens: int
    """The size of the summary that took their place."""
    requests: list[Text]
    """The start of each of the user's messages among them, after its `[turn]`."""


class ContextResult(Breakdown, Result):
    window: int | None
    """The `contextWindow` of the request."""
    dropped: Dropped | None
    """What the last compaction took out of the context."""
    text: Text
    """All of this for the user to read, with bars, in 80 columns of a fixed-width font."""


class DialogueParams(ConversationParams):
    max_tokens: Size
    """The room for it."""


class DialogueResult(Result):
    text: Text
    """The latest messages, each in an element. Its refs can be recalled once `compact` has archived them."""
    tokens: int
    """Its size, with the safety margin."""
    is_whole: bool
    """It goes back to the first message."""
    user_bytes: int
    """The size of the user's newest messages that it has in full: `hostKeepsUserBytes`, for `compact`."""


class ReassembleResult(Result):
    text: Text
    """Artifacts that the context lacks. Empty when it lacks nothing."""


class UseSpecParams(Params):
    name: Text | None = None
    """The spec to use. Absent: change nothing."""
    once: bool = False
    """Use it for the next `compact` only."""


class UseSpecResult(Result):
    active: Text
    """The spec that the next `compact` will use."""
    available: list[Text]
    """The specs on disk and the bundled ones."""


class SessionEventParams(Params):
    event: Literal["start", "switch", "fork", "tree"]
    """All but `start` clear the one-shot override."""
    session_id: Text | None = None
    """The session that is now current."""
