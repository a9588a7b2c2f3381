"""What a rollout says of its last compaction. It is found from the file's end, without reading the rest."""

import mmap
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from compactd.conversation.loose import as_list, as_mapping, as_text, parsed_object
from compactd.conversation.markers import is_own_summary
from compactd.hosts.codex.user_text import split
from compactd.hosts.reading.content import read_content
from compactd.patterns import lazy_pattern

# Inside a JSON string the quotes would be escaped, so these match only the rollout's own fields.
_COMPACTED = (b'"type":"compacted"', b'"type": "compacted"')
_REPLY = lazy_pattern(rb'"role": ?"assistant"|"type": ?"(?:function|custom_tool)_call"')
_USED = lazy_pattern(rb'"last_token_usage": ?\{[^}]{0,400}?"total_tokens": ?(\d{1,9})')
_WINDOW = lazy_pattern(rb'"model_context_window": ?(\d{1,9})')
# Enough to reach back to an earlier compaction.
_RECENT_BYTES = 16 * 1024 * 1024


class LastCompaction(NamedTuple):
    # Codex wrote no summary and kept no message, as under `features.token_budget`.
    kept_nothing: bool
    # Whether the model has replied since, or compactd has added its text.
    is_followed: bool
    # The size of the context at each recent request, and the model's window. 0 if it does not say.
    used: list[int]
    window: int


def last_compaction(path: Path) -> LastCompaction | None:
    with (
        suppress(OSError, ValueError),
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        return _last_in(content)
    return None


def _last_in(content: mmap.mmap) -> LastCompaction | None:
    if (place := max(map(content.rfind, _COMPACTED))) < 0:
        return None
    start = content.rfind(b"\n", 0, place) + 1
    line, _, rest = content[start:].partition(b"\n")
    payload = as_mapping(parsed_object(line.decode(errors="replace")).get("payload"))
    history = list(map(as_mapping, as_list(payload.get("replacement_history"))))
    recent = max(0, start - _RECENT_BYTES)
    return LastCompaction(
        kept_nothing="window_id" in payload and not (payload.get("message") or any(map(_is_kept, history))),
        is_followed=bool(_REPLY.search(rest)) or is_own_summary(rest.decode(errors="replace")),
        used=[0, *map(int, _USED.findall(content, recent, start))],
        window=int(([0, *_WINDOW.findall(content, recent, start)])[-1]),
    )


def _is_kept(item: dict[str, Any]) -> bool:
    """A message of the user's, or a summary that OpenAI's servers wrote and encrypted."""
    texts = read_content(item.get("content")).texts if item.get("role") == "user" else ()
    said = (message for text in texts for message in split(text))
    return "compaction" in as_text(item.get("type")) or any(
        each.role == "user" and each.text for each in said
    )
