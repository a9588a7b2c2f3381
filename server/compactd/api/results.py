"""What the results of several methods share."""

from typing import Any, Literal

from pydantic import Field

from compactd.api.base import Text, Wire, omitted_if_none

Strategy = Literal["mechanical", "single", "fold", "fallback", "prune", "noop"]
Status = Literal["kept", "shrunk", "dropped", "empty", "unused", "skipped", "stale", "failed"]


class Notice(Wire):
    code: str
    """A stable name for the kind of fault."""
    message: Text
    """What happened, for the user."""


class Result(Wire):
    warnings: list[Notice] = Field(default_factory=list)
    """Faults that did not stop the request."""


class SpecName(Wire):
    name: Text
    """The spec's name."""
    path: Text | None
    """Its file, relative to the workspace. Null for a bundled spec."""


class Cost(Wire):
    input_tokens: int = 0
    """Tokens that the model read."""
    output_tokens: int = 0
    """Tokens that the model wrote."""
    requests: int = 0
    """How many calls were made."""


class CompletionRequest(Wire):
    system: Text
    """The system prompt."""
    prompt: Text
    """The one user message."""
    max_tokens: int
    """The most that the reply may take."""
    reply_schema: dict[str, Any] = Field(alias="schema")
    """The JSON Schema of the reply. The prompt describes it too, so a host may ignore it."""
    model: Text | None = omitted_if_none()
    """The `id` of the `hostModel`."""
    follow_up: bool = Field(default=False, exclude_if=lambda value: not value)
    """Send `prompt` after the conversation, under its own system prompt. Only with `seesConversation`.
    After an error, the server asks again with the transcript in the prompt."""


class MessageEdit(Wire):
    index: int
    """The message to change, counted as `firstKeptIndex` is."""
    entry_id: Text | None = omitted_if_none()
    """The host's id for it."""
    ref: str
    """Gives the original through `recall`."""


class Edit(MessageEdit):
    call_id: Text
    """The call whose result is replaced, for messages that hold several results."""
    text: Text
    """The result's new content, in place of its text and its images. Nothing else in the message changes."""


class CallEdit(MessageEdit):
    call_id: Text
    """The call to change. Its name, its id and its signature stay."""
    arguments: dict[str, Any]
    """All of its new arguments. They have the same keys and types, and only long strings are shorter."""


class AttachmentEdit(MessageEdit):
    old: Text | None = omitted_if_none()
    """The attached text to replace. Absent: remove the message's images, and add `text` after its own."""
    text: Text
    """What stands for the attachment."""


class Edits(Result):
    edits: list[Edit] = Field(default_factory=list)
    """Tool results to shorten."""
    call_edits: list[CallEdit] = Field(default_factory=list)
    """Calls to shorten."""
    attachment_edits: list[AttachmentEdit] = Field(default_factory=list)
    """Images and attached files to take out of messages that are no tool results."""
    thinking_edits: list[MessageEdit] = Field(default_factory=list)
    """Messages whose thinking blocks must go, since the provider signed them for the history as it was.
    A message that holds nothing else goes whole."""
    notice: Text = ""
    """One line for the user on what was done. Empty if nothing was."""


class Pin(Wire):
    id: str
    """What `remove` takes."""
    text: Text
    """What summaries show, with secrets redacted."""
    scope: Literal["session", "project"]
    """Whether it holds for one conversation and its forks, or for all."""
    by_agent: bool = False
    """The agent made it, and not the user."""
