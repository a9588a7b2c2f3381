"""A summary that stands for messages which compactd never saw."""

import re

from compactd.conversation.markers import without_own_framing
from compactd.patterns import lazy_pattern
from compactd.summary.facts.events import Event
from compactd.summary.facts.model import Facts, FileUse, Said, put

LABEL = "## Earlier summary (not the user's words; the other sections are newer)"
_OWN_LABEL = lazy_pattern(r"^## Earlier summary \(not the user's words;.*", re.M)
_FILE_LIST = lazy_pattern(r"^<(read|modified)-files>\r?\n([^<]*)</\1-files>", re.M)
_QUOTING = lazy_pattern(r"^> ?", re.M)


def see(facts: Facts, event: Event) -> None:
    """A compactor folds its earlier summary into its next, so only the latest is kept."""
    summary = event.message.text
    for access, paths in _FILE_LIST.findall(summary):
        for path in filter(None, map(str.strip, paths.splitlines())):
            use = facts.files.get(path, FileUse())
            use = (
                use._replace(read=event.position)
                if access == "read"
                else use._replace(written=event.position)
            )
            put(facts.files, path, use)
    text = without_own_framing(_FILE_LIST.sub("", summary))
    if _OWN_LABEL.search(text):
        text = _QUOTING.sub("", _OWN_LABEL.sub("", text))
    facts.earlier = Said(*event.where, text.strip())
