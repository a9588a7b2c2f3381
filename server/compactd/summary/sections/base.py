"""What every section is made from."""

import functools
from itertools import groupby

from msgspec import Struct, field

from compactd.summary.facts.model import Facts, Request
from compactd.summary.facts.speech import is_bare
from compactd.summary.fitting.view import View
from compactd.summary.importance import Importance
from compactd.summary.inputs import ModelNotes, Observations
from compactd.summary.instructions import Instruction, in_force
from compactd.summary.sections.pastes import is_brief, without_pastes
from compactd.summary.sections.paths import Paths
from compactd.summary.sections.ranking import terms_of
from compactd.text import Json

WHOLE_TASK_CHARS = 2_000
_TASK_MESSAGES, _PICK_CHARS, _SURE_WEIGHT = 4, 20, 0.9
# A text with this share of its words in the host's summary adds nothing to it.
_KNOWN_SHARE = 0.85


class Viewpoint(Struct, frozen=True, dict=True):
    # The facts of the messages that are summarised; and with those of the messages that stay in the context.
    # The two are one when nothing stays.
    facts: Facts
    latest: Facts
    importance: Importance
    notes: ModelNotes = field(default_factory=ModelNotes)
    observations: Observations = field(default_factory=Observations)
    # The names of the summary's sections, so that none repeats another.
    sections: frozenset[str] = frozenset()
    # It goes beside the host's own summary.
    is_supplement: bool = False
    # Messages that `latest` knows nothing of have followed.
    is_past: bool = False
    # About how many characters the summary may have.
    room: int = 24_000

    @property
    def has_tail(self) -> bool:
        return self.latest.events.position > self.facts.events.position

    @functools.cached_property
    def instructions(self) -> list[Instruction]:
        return in_force(self.facts.requests, self.notes.choice, self.observations.dropped)

    @functools.cached_property
    def instructions_by_turn(self) -> dict[int, list[Instruction]]:
        """Those for their own section. A doubtful one stays in a short task, which reads better whole."""
        is_whole = "now" in self.sections and not self.is_supplement
        typed = {each.turn: without_pastes(each.text, each.ref) for each in self.task if is_whole}
        short = {
            turn
            for turn, text in typed.items()
            if len(text) <= WHOLE_TASK_CHARS * (3 if is_brief(text) else 1)
        }
        listed = (each for each in self.instructions if each.weight >= _SURE_WEIGHT or each.turn not in short)
        return {turn: [*own] for turn, own in groupby(listed, key=lambda each: each.turn)}

    @functools.cached_property
    def task(self) -> list[Request]:
        """The last request that stands by itself, and the messages after it, if they are summarised."""
        task: list[Request] = []
        standing_alone = 0
        for request in () if self.is_past else reversed(self.latest.requests):
            text = request.text.strip()
            leans = request.is_answer or is_bare(text) or (bool(request.picks) and len(text) <= _PICK_CHARS)
            if leans and standing_alone and text.startswith("/"):
                # A command to the host ends what came before it.
                break
            task.insert(0, request)
            standing_alone += not leans
            # What is said while the assistant works adds to the request before.
            if not leans and (not request.interrupts or standing_alone == _TASK_MESSAGES - 1):
                break
        task = task if len(task) <= _TASK_MESSAGES else [task[0], *task[1 - _TASK_MESSAGES :]]
        return [request for request in task if request.position <= self.facts.events.position]

    @property
    def is_task_told(self) -> bool:
        """By the host's summary; or by a model's notes, once the assistant has answered it."""
        since = self.task[-1].position if self.task else 0
        is_answered = any(each.position > since and not each.source for each in self.latest.replies[-1:])
        return self.is_supplement or (self.notes.tell_the_story and is_answered)

    @functools.cached_property
    def paths(self) -> Paths:
        return Paths.of(self.facts)

    @functools.cached_property
    def host_terms(self) -> dict[str, float]:
        return terms_of(self.observations.host_summary.text)

    def host_tells(self, text: str, turn: int, is_usual: bool = False) -> bool:
        """Whether the host's own summary has this already.

        Claude Code runs a hook before it writes that summary down. It is then taken to have what the one
        before it had, and of the turns since, what such summaries usually have.
        """
        host = self.observations.host_summary
        if not self.is_supplement:
            return False
        if not host.is_current and turn > self.facts.events.turn - host.turns_since:
            return is_usual
        terms, told = terms_of(text) if host.text else {}, self.host_terms
        known = sum([value for term, value in terms.items() if term in told])
        return bool(host.text) and known >= _KNOWN_SHARE * sum(terms.values())


class FactView(View):
    """One built-in extract of one summary."""

    # The sections that say all that this one would. Beside them, it is left out of a Markdown summary.
    repeated_by: tuple[str, ...] = ()

    def __init__(self, viewpoint: Viewpoint) -> None:
        self.viewpoint = viewpoint

    def data(self) -> Json:
        """The artifact."""
        raise NotImplementedError

    def shown(self, data: Json) -> Json:
        """What of the artifact goes into Markdown."""
        return data
