"""Making a summary. `summarise` takes messages; `compose` takes their facts, which a caller may have kept."""

import math
from collections.abc import Collection, Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from compactd.api.results import Pin
from compactd.conversation.markers import recall_line
from compactd.conversation.model import Message
from compactd.conversation.refs import Cited, ref_text
from compactd.spec.locations import BUILT_IN
from compactd.spec.resolve import bundled_spec
from compactd.summary.budget import CHARS_PER_TOKEN, Budget
from compactd.summary.facts.earlier_summary import LABEL as EARLIER_LABEL
from compactd.summary.facts.extraction import after, patterns_of
from compactd.summary.facts.model import Facts
from compactd.summary.fitting.fill import capped
from compactd.summary.fitting.layout import Assembled, Layout, Placed, assemble
from compactd.summary.fitting.room import Room
from compactd.summary.fitting.section import Section
from compactd.summary.importance import Importance
from compactd.summary.inputs import ModelNotes, Observations
from compactd.summary.instructions.dropping import without_dropped
from compactd.summary.sections.base import Viewpoint
from compactd.summary.sections.earlier_summary import Earlier
from compactd.summary.sections.pins import LABEL as PINS_LABEL
from compactd.summary.sections.pins import Pins
from compactd.summary.sources import Sections, built_in_names
from compactd.text import one_line
from compactd.tokens.counting import Meter

RECALL_HINT = "the `recall` tool or `compactd recall QUERY`"
_FAILURE_NOTICE = (
    "Note: the summarising model failed, so this is a mechanical fallback. It lacks the model's account of "
    "the newest messages."
)
_CONTINUED = "Turns up to [{}] are from an earlier conversation, which this one continues."
_EARLIER_SUMMARY_SHARE = 3
# Beside a model's notes, detail mostly says things twice.
_TARGET_SHARE_WITH_NOTES = 0.62
# What stands in for a spec that has nothing to show, or for its model.
_STAND_INS = ("now", "instructions", "user-messages", "story", "commands", "file-awareness")


class Composed(Struct, frozen=True):
    text: str
    # What became of each section that had anything to show, and what makes each extract's artifact.
    placed: dict[str, Placed]
    sections: Sections


def summarise(
    messages: Iterable[Message],
    budget: Budget | None = None,
    notes: ModelNotes | None = None,
    observations: Observations | None = None,
) -> str:
    """The budget holds the spec, by default the built-in one. Refs are the messages' numbers."""
    budget = budget or Budget(bundled_spec(BUILT_IN))
    cited = (Cited(ref_text(number), message) for number, message in enumerate(messages, 1))
    facts = after(Facts(), cited, patterns_of(budget.resolved.spec))
    importance = Importance(facts.requests[-1].text if facts.requests else "")
    viewpoint = Viewpoint(facts, facts, importance, notes or ModelNotes(), observations or Observations())
    return compose(viewpoint, budget, Meter()).text


def compose(viewpoint: Viewpoint, budget: Budget, meter: Meter, recall_hint: str = RECALL_HINT) -> Composed:
    sections, notes = _sections(viewpoint, budget, meter), viewpoint.notes
    shown = sections.shown()
    thin = [replace(each, priority="low", stands_in=True) for each in shown if each.name in notes.thin]
    shown = [each for each in shown if each.name not in notes.thin]
    if not notes.hold_earlier_summary:
        shown = _with_earlier_summary(shown, sections, budget)
    # A summary that says nothing would erase the conversation.
    if notes.behind or thin or not shown:
        shown += [*_stand_ins(sections), *thin]
    turns = viewpoint.observations.continued_turns
    remarks = _CONTINUED.format(turns) * bool(turns), _FAILURE_NOTICE * notes.has_failed
    opening = filter(None, (one_line(sections.spec.reassemble.title), *remarks))
    layout = Layout(
        _with_pins(shown, viewpoint.observations.pins), [*opening], recall_line(one_line(recall_hint))
    )
    return Composed(*_within_budget(layout, sections, budget), sections)


def remainder(viewpoint: Viewpoint, budget: Budget, meter: Meter, present: Collection[str]) -> str:
    """The pins, and the sections that are not among those `present` in a context."""
    sections = _sections(viewpoint, budget, meter)
    shown = _with_pins(sections.shown(without=present), viewpoint.observations.pins)
    return _within_budget(Layout(shown), sections, budget).text if shown else ""


def _sections(viewpoint: Viewpoint, budget: Budget, meter: Meter) -> Sections:
    spec = budget.resolved.spec
    if dropped := viewpoint.observations.dropped:
        said, facts = without_dropped(viewpoint.latest.requests, dropped), viewpoint.facts
        viewpoint = replace(
            viewpoint,
            facts=replace(facts, requests=said[: len(facts.requests)]),
            latest=replace(viewpoint.latest, requests=said),
        )
    viewpoint = replace(
        viewpoint,
        sections=built_in_names(spec),
        is_supplement=spec.reassemble.supplement,
        room=budget.story_chars,
    )
    return Sections(spec, viewpoint, meter)


def _with_pins(sections: list[Section], pins: Sequence[Pin]) -> list[Section]:
    """They come after where the work stands, and before all else."""
    if not pins:
        return sections
    data = [{"text": pin.text, "byAgent": pin.by_agent, "ref": ""} for pin in pins]
    place = int(bool(sections) and sections[0].name == "now")
    pinned = Section("pins", data, Pins(), "critical", PINS_LABEL, render="markdown", is_pinned=True)
    return [*sections[:place], pinned, *sections[place:]]


def _with_earlier_summary(shown: list[Section], sections: Sections, budget: Budget) -> list[Section]:
    """It is the oldest part of the history, so it comes before the story."""
    view = Earlier(sections.viewpoint)
    section = Section("earlier-summary", view.data(), view, "high", EARLIER_LABEL, render="markdown")
    if not section.data:
        return shown
    if budget.limit is not None and sections.spec.reassemble.overflow != "fill":
        limit = sections.meter.plain(budget.limit // _EARLIER_SUMMARY_SHARE)
        section = capped(section, limit, sections.viewpoint.importance)
    names = [each.name for each in shown]
    later = (names.index(name) for name in ("story", "commands", "file-awareness") if name in names)
    place = next(later, len(names)) if "now" in names else 0
    return [*shown[:place], section, *shown[place:]]


def _stand_ins(sections: Sections) -> list[Section]:
    """The built-in sections that the spec lacks."""
    spec = bundled_spec(BUILT_IN).spec
    wanted = set(_STAND_INS) - sections.spec.extracts.keys()
    viewpoint = replace(sections.viewpoint, sections=sections.viewpoint.sections | wanted)
    shown = Sections(spec, viewpoint, sections.meter).shown(without=spec.extracts.keys() - wanted)
    return [replace(section, stands_in=True) for section in shown]


def _within_budget(layout: Layout, sections: Sections, budget: Budget) -> Assembled:
    meter, reassemble, viewpoint = sections.meter, sections.spec.reassemble, sections.viewpoint
    target, has_notes = budget.target, viewpoint.notes.tell_the_story
    if not (target or budget.length) and any(section.stands_in for section in layout.sections):
        target = bundled_spec(BUILT_IN).spec.reassemble.target
    if target and has_notes:
        target = int(target * _TARGET_SHARE_WITH_NOTES)
    limit = None if budget.limit is None else meter.plain(budget.limit)
    tokens = Room(limit, target=target, is_strict=has_notes or reassemble.supplement)
    if budget.length:
        return _within_length(layout, tokens, budget.length, viewpoint.importance)
    assembled = assemble(layout, tokens, reassemble.overflow, viewpoint.importance)
    if budget.ceiling is not None and meter(assembled.text) > budget.ceiling:
        return assemble(layout, tokens, "fill", viewpoint.importance)
    return assembled


def _within_length(layout: Layout, tokens: Room, length: Room, importance: Importance) -> Assembled:
    """Within a host's limit on characters or bytes. Tokens are counted only if they could be too many."""
    if tokens.target:
        # Code, and most scripts but the Latin, have far fewer characters to a token than English prose.
        own = length.measure
        length = Room(
            length.size,
            lambda text: max(own(text), tokens.measure(text) * CHARS_PER_TOKEN),
            tokens.target * CHARS_PER_TOKEN,
            tokens.is_strict,
        )
    assembled = assemble(layout, length, "fill", importance)
    # No token is shorter than a byte.
    if tokens.size is None or len(assembled.text.encode()) <= tokens.size or tokens.holds(assembled.text):
        return assembled
    # This measure gives whichever share of its room a text takes is larger.
    scale = (length.size or 0) / max(tokens.size, 1)
    both = length._replace(
        measure=lambda text: max(length.measure(text), math.ceil(tokens.measure(text) * scale))
    )
    return assemble(layout, both, "fill", importance)
