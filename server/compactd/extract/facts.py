"""Everything that the mechanical extractors know about a conversation so far."""

import copy
from collections.abc import Iterable

from compactd.extract.base import Events, Extractor
from compactd.extract.commands import Commands
from compactd.extract.earlier_summary import EarlierSummary
from compactd.extract.error_observations import ErrorObservations
from compactd.extract.file_awareness import FileAwareness
from compactd.extract.match import Matches
from compactd.extract.plan import Plan
from compactd.extract.replies import Replies
from compactd.extract.symbols import Symbols
from compactd.extract.user_corrections import UserCorrections
from compactd.extract.user_messages import UserMessages
from compactd.spec.model import Match
from compactd.text import Json
from compactd.transcript.model import Role
from compactd.transcript.refs import Cited

BUILT_IN: dict[str, type[Extractor]] = {
    "user-messages": UserMessages,
    "user-corrections": UserCorrections,
    "file-awareness": FileAwareness,
    "symbols": Symbols,
    "error-observations": ErrorObservations,
    "commands": Commands,
    "plan": Plan,
    "replies": Replies,
}
EARLIER_SUMMARY = "earlier-summary"


class Facts:
    """A value: `after` leaves it as it is, so that previews and branches can share it."""

    def __init__(self, matches: Iterable[Match] = ()) -> None:
        self.extractors: dict[str | Match, Extractor] = {name: make() for name, make in BUILT_IN.items()}
        self.extractors[EARLIER_SUMMARY] = EarlierSummary()
        self.extractors.update({match: Matches(match) for match in matches})
        self._events = Events()

    def after(self, messages: Iterable[Cited]) -> "Facts":
        facts = copy.copy(self)
        facts.extractors = {key: extractor.fork() for key, extractor in self.extractors.items()}
        facts._events = self._events.fork()
        listeners = {role: [e.see for e in facts.extractors.values() if role in e.roles] for role in Role}
        for event in facts._events.read(messages):
            for see in listeners[event.message.role]:
                see(event)
        return facts

    def data(self, name: str) -> Json:
        return self.extractors[name].data()

    @property
    def user_texts(self) -> list[str]:
        return [entry["text"] for entry in self.extractors["user-messages"].data()]
