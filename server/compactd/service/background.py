"""What a model is shown of the history that its notes already stand for.

Notes that are only ever made from notes decay. So each refinement also gets the facts of the earlier
messages, which are worked out afresh from the archive.
"""

from dataclasses import dataclass, field

from compactd.extract.extraction import Extras
from compactd.service.lineage_facts import facts_of
from compactd.service.preparation import Prepared
from compactd.service.scope import Scope
from compactd.summarize.digest import digest

_TITLE = (
    "Exact excerpts from before the transcript. Use them to correct the previous notes, and to bring back "
    "what those have lost and still holds."
)


@dataclass
class Background:
    scope: Scope
    prepared: Prepared
    # What it has given, for checking the model's quotations against.
    shown: list[str] = field(default_factory=list)

    def __call__(self, room: int) -> str:
        prepared = self.prepared
        lineage = prepared.placement.lineage
        facts = (
            facts_of(self.scope, lineage, Extras.of(prepared.resolved.spec)) if lineage else prepared.facts
        )
        self.shown.append(text := digest(facts, "background", _TITLE, room, prepared.importance))
        return text
