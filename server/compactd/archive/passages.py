"""Archived messages as text to search and to read back. It is redacted here, as it leaves the archive."""

import re
from collections.abc import Iterable, Iterator

from compactd.conversation.model import Call, Message, UserMessage
from compactd.patterns import lazy_pattern
from compactd.redaction import redact
from compactd.text import head, one_line, to_json

# About a long paragraph. A line is parted only if it is longer than a hit can show.
PASSAGE_CHARS = 900
_LONGEST_LINE = 4_000
# Longer than any private key, whose lines redaction must see together.
_ENCODED_CHARS = 16_000
_ENCODED = lazy_pattern(rf"(?<![\w+/=\r\n])[\w+/=\r\n]{{{_ENCODED_CHARS},}}+", re.ASCII)
# Hosts put an MCP server's name before its tools'.
_RECALL_TOOL = lazy_pattern(r"recall|.*compactd\W*_*recall")


def source_of(call: Call | None) -> str:
    return head(one_line(named(call)), 160) if call else ""


def named(call: Call) -> str:
    """Its tool, and what it is about."""
    return redact(f"{call.name} {call.target}")


def is_recall(call: Call) -> bool:
    return bool(_RECALL_TOOL.fullmatch(call.name)) or call.command.startswith("compactd recall ")


def shown_text(*messages: Message) -> str:
    return redact("\n".join(map(full_text, messages)))


def opening_of(messages: Iterable[Message], chars: int) -> str:
    """The start of the first thing that the user says."""
    first = next((each for each in messages if isinstance(each, UserMessage) and each.text.strip()), None)
    return head(one_line(shown_text(first)), chars) if first else ""


def searched_text(message: Message, section: int, *, may_have_secrets: bool = True) -> tuple[str, bool]:
    """Of its text, which is section 0, or of one of its calls. And whether a secret was taken out."""
    original = _without_encoded(_call_text(message.calls[section - 1]) if section else message.text)
    text = redact(original) if may_have_secrets else original
    return text, text != original


def _without_encoded(section: str) -> str:
    """Without long stretches of base64, which hold no words. The message's ref still gives them."""

    def shown(run: re.Match[str]) -> str:
        # A list of hashes or names has the same characters, but no plus signs.
        is_encoded = run[0].count("+") > len(run[0]) // 500 or "\n" not in run[0].strip()
        before, line_end, _ = run[0][:60].rpartition("\n")
        return f"{before}{line_end}[{len(run[0]):,} encoded characters]\n" if is_encoded else run[0]

    return section if len(section) < _ENCODED_CHARS else _ENCODED.sub(shown, section)


def full_text(message: Message) -> str:
    """With its secrets, so only for comparing."""
    return "\n".join(filter(None, [message.text, *map(_call_text, message.calls)]))


def _call_text(call: Call) -> str:
    return "\n".join(
        [f"[call: {call.name}]", *(f"{name}: {_plain(v)}" for name, v in call.arguments.items())]
    )


def _plain(value: object) -> str:
    """Text as it is, even inside a list of edits, so that its lines can be found."""
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        return "".join(f"\n{key}: {_plain(field)}" for item in value for key, field in item.items())
    return value if isinstance(value, str) else to_json(value)


def pieces(text: str) -> Iterator[tuple[int, int]]:
    """Where each passage starts and ends. Together they are the whole text."""
    start = 0
    # The last one may be longer, so that no stray line is left to be a passage of its own.
    while len(text) - start > PASSAGE_CHARS * 4 // 3:
        early, soon = start + PASSAGE_CHARS // 2, start + PASSAGE_CHARS
        end = text.rfind("\n\n", early, soon) + 1 or text.rfind("\n", early, soon) + 1
        end = end or text.find("\n", soon, start + _LONGEST_LINE) + 1 or text.rfind("\n", start, early) + 1
        if not end and len(text) - start <= _LONGEST_LINE:
            break
        end = end or text.rfind(" ", soon, start + _LONGEST_LINE // 2) + 1 or start + _LONGEST_LINE // 2
        yield start, end
        start = end
    if start < len(text) or not text:
        yield start, len(text)
