"""What clients send: their options, their models, and the params that methods share."""

from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from compactd.api.base import Count, Size, Text, Wire


class Input(Wire):
    model_config = ConfigDict(strict=True, extra="allow")

    @model_validator(mode="before")
    @classmethod
    def _null_means_absent(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {key: item for key, item in value.items() if item is not None or key == "parent"}


class HostModel(Input):
    """A model that the client calls on the server's behalf, by answering `host/complete`."""

    context_window: Size
    """The model's window, in tokens."""
    max_output_tokens: Size | None = None
    """The longest reply that it can give."""
    id: Text | None = None
    """A name for it, passed back in `host/complete`."""
    sees_conversation: bool = False
    """The client can put a request after the conversation, which the provider has cached. See `followUp`."""


class Usage(Input):
    input_tokens: Count = 0
    """Tokens that the model read."""
    output_tokens: Count = 0
    """Tokens that the model wrote."""


class Completion(Input):
    """The client's answer to `host/complete`."""

    text: Text = ""
    """The reply, without thinking."""
    stop_reason: Text = "stop"
    """`stop`, `length` or `error`."""
    error_message: Text = ""
    """The provider's message, when `stopReason` is `error`."""
    usage: Usage | None = None
    """What the call cost."""


class ModelReply(Completion):
    """The client's answer to a `modelRequest`."""

    id: Text
    """The `id` of the request."""


class DirectModel(Input):
    """A model that the server calls over HTTP."""

    api: Literal["openai", "anthropic", "gemini", "ollama"]
    """The protocol that the endpoint speaks."""
    id: Text = Field(min_length=1)
    """The provider's name for the model."""
    context_window: Size
    """The model's window, in tokens."""
    base_url: Text | None = None
    """The endpoint. By default, the provider's own."""
    api_key_env: Text | None = None
    """The environment variable that holds the key. By default, the provider's usual one."""
    max_output_tokens: Size | None = None
    """The longest reply that it can give."""


class Options(Input):
    """The `initializationOptions` of `initialize`."""

    host_model: HostModel | None = None
    """The client answers `host/complete`."""
    model: DirectModel | None = None
    """Call a model directly."""
    settings: dict[str, Any] = Field(default_factory=dict)
    """Settings that override those in files."""
    project_settings: bool = True
    """False keeps the project's settings files unread, for a project that the client does not trust."""
    recall_hint: Text | None = None
    """How the agent reaches `recall`, in words that follow "use" in each summary's last line."""


class Params(Input):
    cwd: Text | None = None
    """A folder in the workspace, from which relative paths start.

    By default, the `rootUri` of `initialize`.
    """
    settings: dict[str, Any] = Field(default_factory=dict)
    """Settings for this request alone."""
    work_done_token: int | Text | None = None
    """Asks for `$/progress` notifications under this token."""


class LineageParams(Params):
    session_id: Text | None = None
    """The conversation. By default, the transcript's own id; with neither, the request stands alone."""
    parent: Text | None = None
    """A checkpoint of any session. Absent: this session's latest. Null: none."""

    @property
    def has_parent(self) -> bool:
        return "parent" in self.model_fields_set


class ConversationParams(LineageParams):
    messages: list[Any] | None = None
    """The host's own messages: the whole history, or only what is new since the parent."""
    transcript_path: Text | None = None
    """The host's transcript file, instead of `messages`."""
    source_path: Text | None = None
    """The file that `messages` came from. `forget` reads it for what is not archived yet."""
    format: Text | None = None
    """A host's name as `compactd install` takes it, or `openai` or `anthropic`. By default, recognised."""
    previous_summary: Text | None = None
    """The summary that the context starts with. Another compactor's is carried forward."""
    keep_recent_tokens: Count | None = None
    """How much of the end stays as it is. 0 means that the host has chosen the cut."""
    usual_tail_tokens: Size | None = None
    """Takes the place of that setting's built-in value, for a host whose own tail is shorter."""
    context_window: Size | None = None
    """The window of the conversation's model. No summary takes more than a quarter of it."""
    host_model: HostModel | None = None
    """The model that answers `host/complete` for this request."""
    deadline_ms: Count = 180_000
    """How long model calls may take in all."""
    live_entry_ids: list[Text] | None = Field(default=None, min_length=1)
    """The ids of the messages that the context holds, for a file that its host is still writing. The last is
    waited for, and what follows it is ignored. A cut falls at one of them."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.messages is None) == (self.transcript_path is None):
            raise ValueError("give either 'messages' or 'transcriptPath'")
        return self


class ContextParams(ConversationParams):
    used_tokens: Count | None = None
    """The size of the context, as the provider last reported it."""
    system_tokens: Count = 0
    """The size of the system prompt, where the messages do not hold it."""
    tool_tokens: Count = 0
    """The size of the tool definitions."""
    reapply: bool = False
    """The messages come whole, whatever the context shows. The server counts the session's earlier edits as
    made, and gives them again with any new ones. They stay the same from one trim to the next."""


class TrimParams(ContextParams):
    cannot_trim: list[Literal["calls", "attachments", "thinking"]] = Field(default_factory=list)
    """The kinds of edit that the host does not allow, or makes by itself. They are left out."""
    keep_from_index: Count | None = None
    """The message at which the tail starts, for a host that chooses that, instead of `keepRecentTokens`."""
