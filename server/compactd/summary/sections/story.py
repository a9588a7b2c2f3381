"""`story`: excerpts of what came of each request, for a summary that has no model's notes.

`ranking` orders the excerpts by what they add, and the budget takes as many as fit. They are shown in the
order in which they happened, so a reader sees which is later.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from compactd.patterns import lazy_pattern
from compactd.summary.facts.model import Run, Said
from compactd.summary.facts.output import GAP
from compactd.summary.facts.passages import Passage
from compactd.summary.facts.plans import CHECKBOX, PLAN_TITLE, PROPOSAL, READ, STATUSES
from compactd.summary.facts.prose import LEAD_SEPARATOR
from compactd.summary.fitting.view import EntryPath, Step, Tier, indented
from compactd.summary.importance import Importance
from compactd.summary.instructions import without
from compactd.summary.sections.base import FactView, Viewpoint
from compactd.summary.sections.commands import old_failures
from compactd.summary.sections.evidence import (
    briefer,
    call_text,
    edit_text,
    in_passing,
    result_text,
    step_text,
)
from compactd.summary.sections.excerpts import Excerpt, excerpts, joined
from compactd.summary.sections.now import last_reply, last_steps
from compactd.summary.sections.ranking import Line, ranked, terms_of
from compactd.summary.sections.state import plans_in_use
from compactd.summary.sections.user_messages import host_has_message, kept_by_host
from compactd.text import Json, head, one_line

# However long the user's words are, the story gets this much: essential, then useful.
_TIER_CHARS = (600, 5_000)
# Room that is left over is not spent on lines that add less than this for each character.
_LEAST_RATE, _SHORT_STORY_CHARS = 0.0015, 3_000
_LONG_REPLY_CHARS, _REACTION_CHARS, _DEFINITIONS_TOGETHER, _SHORTEST_SKILL = 1_500, 250, 3, 300
# The share of its worth that a word keeps once the last reply has it, or the host's summary.
_SAID_SHARE, _SUMMARISED_SHARE = 0.7, 0.15
# These three are for text in lower case.
_CONFIRMS = lazy_pattern(r"that['’]?s it|that (?:worked|fixed|did it)|(?:it|now) works|works now|\bperfect\b")
_REJECTS = lazy_pattern(r"^\W*(?:no|nope|nah?|wrong)\b|not it\b|\bstill\b|did(?:n['’]t| not) (?:work|help)")
_UNDOES = lazy_pattern(r"\b(?:undid|undo|revert)")
_ADVISES = lazy_pattern(r"\b[Tt]ry ")
_order = attrgetter("position")
_PLAN_PART = lazy_pattern(r"\n(?=#{1,4} )")


class Story(FactView):
    gives_way = True

    def data(self) -> Json:
        viewpoint = self.viewpoint
        found = [*_actions(viewpoint)]
        if not viewpoint.notes.tell_the_story:
            credits = _credits(viewpoint)
            found += [
                *_replies(viewpoint, credits),
                *_remarks(viewpoint, credits),
                *_documents(viewpoint),
                *_evidence(viewpoint),
            ]
        in_now = [*last_steps(viewpoint), last_reply(viewpoint)] if "now" in viewpoint.sections else []
        # Of an edit, `now` gives only the file.
        told = {
            each.position for each in in_now if isinstance(each, Said) or (each and each.nature != "file")
        }
        found = sorted((each for each in found if each.position not in told), key=_order)
        # Of lines that are alike, the last is the one to show.
        found = sorted({(each.passage.lead, each.passage.text): each for each in found}.values(), key=_order)
        least_rate = _LEAST_RATE if sum(len(each.passage.text) for each in found) > _SHORT_STORY_CHARS else 0
        order = [*ranked([*_weighed(found, viewpoint)], viewpoint.room, _known(viewpoint), least_rate)]
        openings = _openings(viewpoint, {found[index].turn for index in order})
        return [
            found[index].entry(rank) | openings.get(found[index].turn, {})
            for index, rank in sorted((index, rank) for rank, index in enumerate(order))
        ]

    def steps(self, data: Json, importance: Importance) -> Iterator[Step]:
        chars = 0
        for index, entry in sorted(enumerate(data), key=lambda pair: pair[1]["rank"]):
            tier, chars = Tier(sum(chars >= size for size in _TIER_CHARS)), chars + len(entry["text"])
            yield Step((index,), entry, tier, -entry["rank"], is_optional=True)

    def line(self, path: EntryPath, value: Json) -> str:
        # An excerpt may need the mark of a gap.
        return f" {value['text']} …" if "speaker" in value else f"- {value['text']}"

    def headings(self, path: EntryPath, value: Json) -> Iterator[str]:
        yield _title(value)
        if "speaker" in value:
            # The turn keeps apart the speakers and leads that read alike.
            yield f"{value['turn']} {value['speaker']}:"
        if "lead" in value:
            yield from (f"{value['turn']} {part}:" for part in value["lead"].split(LEAD_SEPARATOR, 1))

    def markdown(self, data: Json) -> str:
        lines = []
        for _, of_turn in groupby(data, key=lambda entry: entry["turn"]):
            entries, told = list(of_turn), []
            for speaker, said in groupby(entries, key=lambda entry: entry.get("speaker")):
                if speaker:
                    told.append(f"{indented(speaker)}: {joined(list(said))}")
                else:
                    told += (indented(entry["text"]) for entry in said)
            title = _title(entries[0])
            lines += [f"{title} {told[0]}"] if len(told) == 1 else [title, *(f"- {line}" for line in told)]
        return "\n".join(lines)


def _title(entry: Json) -> str:
    opening = f' "{entry["request"]}"' if "request" in entry else ""
    return f"After [{entry['turn']}]{opening}:" if entry["turn"] else "At the start:"


def _openings(viewpoint: Viewpoint, turns: set[int]) -> dict[int, dict[str, str]]:
    """For the requests that the summary shows nowhere else, so that their numbers would mean nothing."""
    listed = viewpoint.instructions_by_turn if "instructions" in viewpoint.sections else {}
    unshown, has_section = kept_by_host(viewpoint), "user-messages" in viewpoint.sections
    rests = {
        each.turn: without(each.text, listed.get(each.turn, ()))[:_REACTION_CHARS]
        for each in viewpoint.facts.requests
        if each.turn in turns
        if each.turn in unshown or not has_section or host_has_message(viewpoint, each.text, each.turn)
    }
    return {turn: {"request": head(one_line(rest), 40)} for turn, rest in rests.items() if rest}


def _replies(viewpoint: Viewpoint, credits: dict[int, float]) -> Iterator[Excerpt]:
    for reply in viewpoint.facts.replies:
        # A short reply has no more to read.
        where = f" ({reply.ref})" if len(reply.text) > _LONG_REPLY_CHARS else ""
        if reply.source:
            # The assistant has mostly passed on what mattered in it.
            yield from excerpts(reply, reply.source + where, 0.35)
            continue
        credit, is_plan = credits[reply.turn], PLAN_TITLE.match(reply.text)
        for rank, each in enumerate(excerpts(reply, f"Replied{where}", credit)):
            text = each.passage.text
            if credit > 1 and _ADVISES.search(f"{each.passage.lead} {text}"):
                # Advice that worked is the remedy, and no edit shows it.
                each.weight *= 10
            elif is_plan and text[0].isdigit():
                each.weight *= 5
            elif rank == 0:
                # It opens with the plain answer.
                each.weight, each.is_answer = 1.5 * each.weight, text.count(" ") > 3
            yield each


def _credits(viewpoint: Viewpoint) -> dict[int, float]:
    """For each turn in which something was said."""
    requests, said = viewpoint.latest.requests, (*viewpoint.facts.replies, *viewpoint.facts.remarks)
    return {
        turn: _credit(requests[turn].text[:_REACTION_CHARS].lower() if turn < len(requests) else "")
        for turn in {each.turn for each in said}
    }


def _credit(reaction: str) -> float:
    """An explanation that the user's next words bear out is a finding. One that they reject was a guess."""
    if _UNDOES.search(reaction):
        return 0.1
    return 1.8 if _CONFIRMS.search(reaction) else 0.45 if _REJECTS.search(reaction) else 1


def _remarks(viewpoint: Viewpoint, credits: dict[int, float]) -> Iterator[Excerpt]:
    facts = viewpoint.facts
    replied = {reply.turn for reply in facts.replies if not reply.source}
    for remark in facts.remarks:
        # A reply says what came of the thinking aloud before it. The first remark may answer the user.
        is_first = remark.turn and remark.position <= facts.requests[remark.turn - 1].position + 2
        weight = (0.9 if remark.turn in replied and not is_first else 1) * min(credits[remark.turn], 1)
        yield from excerpts(remark, "Said", weight * (1.5 if remark.follows_failure else 1))


def _documents(viewpoint: Viewpoint) -> Iterator[Excerpt]:
    facts, task = viewpoint.facts, viewpoint.task
    for path, plan in plans_in_use(viewpoint):
        place = "" if path == PROPOSAL else f" in {viewpoint.paths.short(path)}"
        yield from _plan_excerpts(plan, f"The plan{place} ({plan.ref})")
    # A host that writes its own summary loads the skills again itself.
    for skill in [*facts.skills.values()][-1:] if task and not viewpoint.is_supplement else ():
        if skill.turn >= task[0].turn - 1 and len(skill.text) > _SHORTEST_SKILL:
            yield from excerpts(skill, f"The skill {skill.source} says ({skill.ref})", 0.8)


def _actions(viewpoint: Viewpoint) -> Iterator[Excerpt]:
    """Where no other section has them, they come first: a refund must not be made twice."""
    for action in () if "commands" in viewpoint.sections else viewpoint.facts.actions.values():
        yield Excerpt(*action[:3], Passage(step_text(action, viewpoint.paths)), 100, is_answer=True)


def _plan_excerpts(plan: Said, speaker: str) -> Iterator[Excerpt]:
    """Its parts that are ticked off are left out, and the next that are not count for most."""
    unfinished = 0
    for number, part in enumerate(_PLAN_PART.split(plan.text)):
        marks = [STATUSES[mark] for mark, _ in CHECKBOX.findall(part)] if "] " in part else []
        # Agents seldom tick the last box, such as a test by hand.
        if 2 * marks.count("done") <= len(marks):
            weight = max(0.35, 1.4 - 0.35 * unfinished) if marks else 0.6 if plan.source == READ else 0.9
            unfinished += bool(marks)
            for each in excerpts(plan._replace(text=part), speaker, weight):
                each.passage = each.passage._replace(number=1_000 * number + each.passage.number)
                yield each


def _evidence(viewpoint: Viewpoint) -> Iterator[Excerpt]:
    facts, paths = viewpoint.facts, viewpoint.paths
    for path, edits in facts.edits.items():
        weight = 0.35 if "test" in path.rpartition("/")[2].lower() else 0.7
        for edit in () if path in facts.plans or paths.is_scratch(path) else edits:
            size = len(edit.new) + 1 if edit.is_short else _DEFINITIONS_TOGETHER
            for start in range(0, max(len(edit.new), 1), size):
                text = edit_text(edit, edit.new[start : start + size], paths)
                tilt = 1.3 if edit.follows_failure else 0.5 if "`import " in text or not edit.new else 1
                # A value that changed says more than a scrap of logic.
                tilt *= 0.7 if " ⏎ " in text else 1
                yield Excerpt(*edit[:3], Passage(text), weight * tilt)
    # A failure is told only with what came next, or it would seem to stand.
    mended = [(each.step, each.later) for each in viewpoint.latest.failures.values() if each.later]
    for failure, later in (*mended, *old_failures(viewpoint)):
        if failure.nature == "run" and failure.lines and failure.position <= facts.events.position:
            lesson = _lesson(failure, later, viewpoint, (failure, later) in mended)
            yield Excerpt(*failure[:3], Passage(lesson), 0.7)
    for step in facts.lookups.values():
        if step.lines:
            yield Excerpt(*step[:3], Passage(step_text(step, paths)), 0.45)


def _lesson(failure: Run, later: Run, viewpoint: Viewpoint, is_same: bool) -> str:
    paths = viewpoint.paths
    failure, later = in_passing(failure, paths), in_passing(later, paths)
    again = "a later run" if is_same and later.call == failure.call else f"later, {call_text(later, paths)}"
    last = [GAP] * (len(later.lines) > 1) + [head(line, 80) for line in later.lines[-1:]]
    result = result_text(later._replace(lines=tuple(last)), paths)
    return f"{step_text(briefer(failure), paths)}; {again} → {result}"


def _known(viewpoint: Viewpoint) -> dict[str, float]:
    reply = last_reply(viewpoint) if "now" in viewpoint.sections else None
    known = dict.fromkeys(terms_of(reply.text if reply else ""), _SAID_SHARE)
    if viewpoint.is_supplement:
        known |= dict.fromkeys(viewpoint.host_terms, _SUMMARISED_SHARE)
    return known


def _weighed(found: Sequence[Excerpt], viewpoint: Viewpoint) -> Iterator[Line]:
    """Recent lines, and those that bear on the task, count for more; but a host's summary has those."""
    requests, end = viewpoint.facts.requests, max(viewpoint.facts.events.position, 1)
    is_level = viewpoint.is_supplement and not viewpoint.observations.host_summary.is_current
    in_hand = viewpoint.task[0].position if viewpoint.task else end
    for turn, of_turn in groupby(found, key=lambda each: each.turn):
        asked = terms_of(requests[turn - 1].text[:_REACTION_CHARS] if turn else "").keys()
        for each in of_turn:
            text, weight = each.passage.text, each.weight
            if not is_level:
                recency = 0.6 + 0.8 * viewpoint.importance(each.position - 1, end, text)
                weight *= recency * (1.3 if each.position > in_hand else 1)
            # The remarks of one turn are one source, and so are its edits.
            source = each.position if each.speaker not in ("Said", "") else -2 * turn - bool(each.speaker)
            own_worth = 0.8 if each.is_answer else 0.01
            yield Line(
                text, weight, source, len(each.passage.lead) // 2, own_worth, bool(each.speaker), asked
            )
