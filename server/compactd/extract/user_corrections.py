"""Human messages that correct the agent or set a rule."""

import re

from compactd.assemble.view import EntryPath, indented
from compactd.extract.base import Event, Extractor
from compactd.redaction import redact
from compactd.text import Json
from compactd.transcript.model import Role

_CORRECTION = re.compile(
    r"\b(?:no|wrong|not what|instead|actually|don['’]?t|do not|stop|should be|prefer|always|never)\b", re.I
)


class UserCorrections(Extractor):
    roles = (Role.USER,)

    def __init__(self) -> None:
        self._by_ref: dict[str, Json] = {}

    def see(self, event: Event) -> None:
        message = event.message
        if _CORRECTION.search(message.text):
            entry = {"timestamp": message.timestamp, "text": redact(message.text), "ref": event.ref}
            self._by_ref[event.ref] = entry

    def data(self) -> Json:
        return list(self._by_ref.values())

    def line(self, path: EntryPath, value: Json) -> str:
        return f"- {indented(value['text'])}"
