"""One reader per host."""

from compactd.transcript.readers.anthropic import AnthropicReader
from compactd.transcript.readers.base import Context, Reader
from compactd.transcript.readers.claude_code import ClaudeCodeReader
from compactd.transcript.readers.codex import CodexReader
from compactd.transcript.readers.openai import OpenAIReader
from compactd.transcript.readers.opencode import OpenCodeReader
from compactd.transcript.readers.pi import PiReader

# In the order in which they are asked to recognise a transcript: those with the plainest marks first.
_IN_ORDER: tuple[Reader, ...] = (
    ClaudeCodeReader(),
    CodexReader(),
    OpenCodeReader(),
    AnthropicReader(),
    OpenAIReader(),
    PiReader(),
)
READERS = {reader.name: reader for reader in _IN_ORDER}

__all__ = ["READERS", "Context", "Reader"]
