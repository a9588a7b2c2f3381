"""Qwen Code's SessionStart and UserPromptSubmit hooks. The second runs before every request.

SessionStart runs after a compaction too, but an automatic one does not wait for it, and its text goes into
the system prompt, where quoted output would pass for orders.
"""

from pathlib import Path
from typing import Any

from compactd.conversation.loose import as_text
from compactd.hosts.hook import Hook, HookEvent, Occasion
from compactd.hosts.occurrences import forget_notice
from compactd.hosts.reading.ending import ending_of, last_entry
from compactd.patterns import lazy_pattern

_COMPACTED_MARK = b'"subtype":"chat_compression"'
_HOOKS_TEXT = lazy_pattern(rb'"hookContext":.*')


class QwenHook(Hook):
    def event(self, given: dict[str, Any]) -> HookEvent | None:
        if given.get("source") == "compact" or given.get("agent_id"):
            return None
        ending = ending_of(Path(as_text(given.get("transcript_path"))))
        compaction = as_text(last_entry(ending, _COMPACTED_MARK).get("uuid"))
        if "source" not in given:
            return (
                self.event_for(Occasion.COMPACTED, given)._replace(occurrence=compaction)
                if compaction
                else None
            )
        # A resume loses the start text, and any other that came with a tool's result.
        event = self.event_for(Occasion.START, given)
        if compaction and not _holds_our_text(ending.rpartition(_COMPACTED_MARK)[2]):
            forget_notice("qwen", event.session, compaction)
        return event


def _holds_our_text(lines: bytes) -> bool:
    from compactd.conversation.markers import is_own_summary

    return any(is_own_summary(text.decode(errors="replace")) for text in _HOOKS_TEXT.findall(lines))


HOOK = QwenHook()
