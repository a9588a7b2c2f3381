"""A summary that stands for messages which compactd never saw."""

import re
from collections.abc import Iterator

from compactd.assemble.view import EntryPath, Step, Tier, ladder
from compactd.extract.base import Event, Extractor
from compactd.importance import Importance
from compactd.redaction import redact
from compactd.text import Json
from compactd.transcript.markers import without_own_framing
from compactd.transcript.model import Role

LABEL = "## Earlier summary (not the user's words; later sections are newer)"
_FILE_LIST = re.compile(r"^<(read|modified)-files>\r?\n([^<]*)</\1-files>", re.M)
_QUOTING = re.compile(r"^> ?", re.M)


def listed_files(summary: str) -> Iterator[tuple[str, str]]:
    """Each path in a summary's file lists, after `read` or `modified`."""
    for access, paths in _FILE_LIST.findall(summary):
        yield from ((access, path.strip()) for path in paths.splitlines() if path.strip())


class EarlierSummary(Extractor):
    roles = (Role.SUMMARY,)

    def __init__(self) -> None:
        self._entry: Json = None

    def see(self, event: Event) -> None:
        # A compactor folds its earlier summary into its next, so only the latest is kept.
        text = without_own_framing(_FILE_LIST.sub("", event.message.text))
        if LABEL in text:
            text = _QUOTING.sub("", text.replace(LABEL, ""))
        self._entry = {"text": redact(text.strip()), "ref": event.ref}

    def data(self) -> Json:
        return [self._entry] if self._entry and self._entry["text"] else []

    def steps(self, data: Json, importance: Importance) -> Iterator[Step]:
        lengths = (200, 500, 1_200, 2_400, 4_000, 6_000, 9_000, 14_000, 24_000, 60_000)
        rungs = [(length, Tier.ESSENTIAL if length <= 6_000 else Tier.USEFUL, -length) for length in lengths]
        return ladder((0,), data[0], rungs)

    def line(self, path: EntryPath, value: Json) -> str:
        return "\n".join(f"> {line}" for line in value["text"].splitlines() if line.strip())
