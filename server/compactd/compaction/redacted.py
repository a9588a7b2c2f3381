"""The door through which a request's and the archive's text goes into summaries, stubs and prompts.

Records themselves keep their secrets, since `rollback` and a trim hand them back to their host. Redacting is
the largest cost of a compaction, so it is done to each message only as that is taken.
"""

import functools
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import astuple, fields, replace

from compactd.conversation.model import ToolResult
from compactd.conversation.note import Note
from compactd.conversation.refs import Cited
from compactd.conversation.shell import parse_script
from compactd.redaction import redact, redact_json
from compactd.summary.instructions.choice import CHOICE
from compactd.text import strings

_T = TypeVar("_T")

# Any other field is redacted. Ids must go on matching, thinking is never shown, and a script is parsed anew.
_AS_THEY_ARE = frozenset({"id", "call_id", "job", "ends_job", "stops", "kind", "thinking", "script"})
_SHORT_CHARS = 300
_CONTAINERS = dict, list


class _RedactedWhenRead(ToolResult, dict=True):
    """Most of a conversation is the text of files that were read, at which no fact ever looks."""

    original: str = ""

    @functools.cached_property  # type: ignore[misc]
    def text(self) -> str:  # type: ignore[override]
        return redact(self.original)


def text(original: str) -> str:
    return redact(original)


def messages(originals: Iterable[Cited]) -> Iterator[Cited]:
    for ref, message in originals:
        if isinstance(message, ToolResult) and len(message.text) > _SHORT_CHARS:
            rest = astuple(value(replace(message, text="")))
            yield Cited(ref, _RedactedWhenRead(*rest, original=message.text))  # type: ignore[misc]
        else:
            yield Cited(ref, value(message))


def notes(stored: Mapping[str, Note]) -> dict[str, Note]:
    """The `redact` setting may have grown since a model wrote them. Its choice of instructions is no text."""
    return {
        name: note if name == CHOICE else note._replace(value=value(note.value))
        for name, note in stored.items()
    }


def value(original: _T) -> _T:
    """A message, a part of one, or JSON."""
    result: _T = _value(original)
    return result


def _value(original: Any, clean: Collection[str] = ()) -> Any:
    """`clean` has texts that are known to hold no secret."""
    kind: type = type(original)
    if isinstance(original, str):
        return original if original in clean else redact(original)
    if isinstance(original, _CONTAINERS):
        return redact_json(original)
    if isinstance(original, tuple):
        items = [_value(item, clean) for item in original]
        return tuple(items) if kind is tuple else kind(*items)
    if not isinstance(original, Struct):
        return original
    changes = {}
    for name in _quoted_fields(kind):
        if (old := getattr(original, name)) and (new := _value(old, clean)) != old:
            changes[name] = new
        elif name == "arguments":
            # A call's command and its changes mostly repeat these.
            clean = set(strings(old))
    if "command" in changes:
        changes["script"] = parse_script(changes["command"])
    return replace(original, **changes) if changes else original


@functools.cache
def _quoted_fields(kind: type) -> list[str]:
    return [
        each.name
        for each in fields(kind)
        if each.name not in _AS_THEY_ARE and each.type not in (int, bool, int | None)
    ]
