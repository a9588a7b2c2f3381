"""Text that compactd leaves in a conversation, and recognises when it comes back."""

import orjson

from compactd.conversation.model import Message
from compactd.conversation.refs import REF
from compactd.patterns import lazy_pattern
from compactd.text import Json, plural, strings

SUMMARY_TITLE = "# Conversation summary"
_RECALL_START = "To search the removed messages, or read a ref such as"
_MARK_START = "[compactd "
# Hosts' files still hold stubs that say "shortened".
_MARK = lazy_pattern(rf"\[compactd (?:pruned|shortened) [^\];\n]{{1,40}}; recall ({REF.pattern})\b")


def recall_line(how: str) -> str:
    return f"{_RECALL_START} m123… in full, use {how}."


def is_own_summary(text: str) -> bool:
    return _RECALL_START in text


def end_of_own_summary(text: str) -> int:
    """Where the last line of a summary that the text holds ends. 0 if it holds none."""
    before, line, after = text.rpartition(_RECALL_START)
    return len(before + line + after.partition("\n")[0]) if line else 0


def without_own_framing(summary: str) -> str:
    lines = summary.split("\n")
    return "\n".join(line for line in lines if not line.startswith((SUMMARY_TITLE, _RECALL_START))).strip()


def stub_mark(what: str, ref: str) -> str:
    return f"[compactd pruned {what}; recall {ref} to read it all]"


def image_mark(images: int, ref: str) -> str:
    return (
        f"[compactd pruned {plural(images, 'image')}; recall {ref} to see {'it' if images == 1 else 'them'}]"
    )


def may_hold_mark(raw: Json) -> bool:
    """Many times quicker than looking through its strings."""
    try:
        return _MARK_START.encode() in orjson.dumps(raw)
    except TypeError:
        return True


def marked_refs(text: str) -> list[str]:
    return _MARK.findall(text) if _MARK_START in text else []


def refs_marked_in(message: Message) -> list[str]:
    """In its text and its calls. It may only be quoting them."""
    refs = marked_refs(message.text)
    for call in message.calls:
        for text in strings(call.arguments):
            refs += marked_refs(text)
    return refs


def holds_mark(message: Message) -> bool:
    return bool(refs_marked_in(message))
