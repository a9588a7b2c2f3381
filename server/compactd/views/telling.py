"""Facts as lines of text, each with a weight: how likely a reader is to need a line of its kind.

The weights were set by reading summaries, and checked with the exam in docs/measurements.md.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from compactd.assemble.view import indented
from compactd.extract.changes import PROSE
from compactd.extract.facts import Action, Edit, Fact, PlanDocument, Remark, Reply, Run
from compactd.extract.output import ENDING
from compactd.extract.plans import CHECKBOX, STATUSES
from compactd.text import Json, common_start, plural
from compactd.views.paths import Paths
from compactd.views.prose import LEAD_SEPARATOR, Passage, passages

# These six are matched against lower case, which is twice as quick as ignoring case.
_EXPLAINS = re.compile(
    r"\b(?:because|caus(?:e[sd]?|ing)|since|so that|due to|instead|rather than|turns out|the (?:issue"
    r"|problem|bug|fix|reason)"
    r"|decid\w+|chose|revert\w*|no longer|doesn['’]t|does not|isn['’]t|can['’]?(?:no)?t|only|must"
    r"|never|still|not yet"
    r"|remain\w*|outstanding|follow-up|recommend\w*|left|skipp\w+|pre-?existing|unrelated|default)\b"
)
_GUESSES = re.compile(
    r"\b(?:might|maybe|perhaps|probably|could be|i (?:think|suspect|wonder)|likely|i bet|seems?|if it"
    r"|potential)\b"
)
_OFFERS = re.compile(
    r"(?:if you(?:['’]d)? (?:want|like)|let me know|say the word|want me|would you like|shall i"
    r"|ready (?:to|for))"
)
_INSTRUCTS = re.compile(
    r"(?:now,? )?(?:try|run (?:it|this)|test it|you (?:can|could|should)|can you|to test|please)\b"
)
_TRY = re.compile(r"(?:^|[.;?!] )try ")
_WEIGHS_OPTIONS = re.compile(r"\b(?:options|alternatives?|pros|cons)\b(?: approach)?(?::|$)")
_TEST_FILE = re.compile(r"(?:^|[/_.-])(?:tests?|spec)[/_.-]")
_TRIVIAL_LINE = re.compile(
    r"(?://|\*|import|from|use|using|#include|export \{|export \*|\} from)\b|[-*] \[[ xX]\]|\W*$"
    r"|\"[\w./-]+\"$"
)
_VALUE = re.compile(r"[=:(,] ?(?:[-\"']?[\d#]|true|false|True|False|null|None)|\d\.\d")
_PLAN_PART = re.compile(r"\n(?=#{1,4} )")
_LONGEST_DOCUMENT = 80_000
_WORD_EDGE = re.compile(r"(?<=[\s(,])")
_SHAPE_WEIGHTS = {"prose": 1.0, "item": 0.9, "code": 0.5, "announcement": 0.35}
_CONTEXT_WORDS, _LONG_LINE = 3, 70
_FEW_FILES, _MOST_FILES, _MOST_NAMES, _VALUES_PER_LINE = 2, 6, 6, 8


class Told(NamedTuple):
    fact: Fact
    text: str
    weight: float
    # For words: who said them, and under what heading.
    speaker: str = ""
    lead: str = ""
    is_item: bool = False
    # It opens a reply, where the plain answer is: "Yes, it is ready."
    is_answer: bool = False


def told_words(
    fact: Fact, text: str, speaker: str, weight: float, *, is_last: bool = False
) -> Iterator[Told]:
    """A question or an offer has been answered since, unless this `is_last`."""
    found = _weighed_passages(text, is_last, is_past=not is_last and not isinstance(fact, PlanDocument))
    if not found and isinstance(fact, Reply) and len(text) < 200 and not passages(text):
        whole = Passage(" ".join(text.split()), "", "prose")
        found = ((whole, _worth(whole, is_last)),)
    is_own_reply = isinstance(fact, Reply) and not fact.speaker
    for rank, (passage, worth) in enumerate(found):
        if worth:
            own = weight * worth * (1.4 if rank == 0 and not isinstance(fact, Remark) else 1)
            is_item = passage.shape in ("item", "code")
            yield Told(fact, passage.text, own, speaker, passage.lead, is_item, rank == 0 and is_own_reply)


@functools.lru_cache(maxsize=2_048)
def _weighed_passages(text: str, is_last: bool, is_past: bool) -> tuple[tuple[Passage, float], ...]:
    """Each compaction tells the same replies again."""
    return tuple((passage, _worth(passage, is_last)) for passage in passages(text, is_past))


def _worth(passage: Passage, is_last: bool) -> float:
    text, lead, shape = passage.text.lower(), passage.lead.lower(), _SHAPE_WEIGHTS[passage.shape]
    if text.endswith(("?", "？")) or _OFFERS.match(text):
        return shape * (4 if is_last else 0)
    if _INSTRUCTS.match(text) or _INSTRUCTS.match(lead):
        return shape * (1 if is_last else 0.35)
    if _WEIGHS_OPTIONS.search(lead) or _WEIGHS_OPTIONS.match(text):
        return shape * (1 if is_last else 0.5)
    return shape * (0.6 if _GUESSES.search(text) else 1.5 if _EXPLAINS.search(text) else 1)


def is_advice(told: Told) -> bool:
    """Whether it asks the user to try something."""
    text = told.text.lower()
    return bool(_INSTRUCTS.match(text) or _INSTRUCTS.match(told.lead.lower()) or _TRY.search(text))


def told_plan(document: PlanDocument, speaker: str) -> Iterator[Told]:
    """Its parts that are ticked off are left out, and the next that are not count for most."""
    unfinished = 0
    for part in _PLAN_PART.split(document.text[:_LONGEST_DOCUMENT]):
        marks = [STATUSES[mark] for mark, _ in CHECKBOX.findall(part)]
        # Agents seldom tick the last box, such as a test by hand.
        if 2 * marks.count("done") > len(marks):
            continue
        weight = max(0.5, 1.6 - 0.3 * unfinished) if marks else 0.85
        unfinished += bool(marks)
        yield from told_words(document, part, speaker, weight * (1 if document.is_own else 0.6))


def told_edits(edits: Sequence[Edit], paths: Paths, last_turn: int) -> Iterator[Told]:
    """For each request: which files changed, the values that still stand, and what came and went in
    the code.
    """
    # The keys and names that later edits set or removed, each with its file.
    settled: set[tuple[str, str]] = set()
    for _, of_turn in groupby(reversed(edits), key=lambda edit: edit.turn):
        by_file: defaultdict[str, list[Edit]] = defaultdict(list)
        for edit in of_turn:
            by_file[paths.short(edit.path)].append(edit)
        untold = len(by_file) > _FEW_FILES
        for name, newest_first in by_file.items():
            standing = [edit for edit in newest_first if edit.superseded_by is None]
            is_test = _TEST_FILE.search(paths.relative(newest_first[0].path))
            weight = 0.5 if is_test and not any(edit.is_whole_file for edit in standing) else 1
            lines = [
                *_told_values(name, standing, settled),
                *_told_lines(name, standing, last_turn),
                *_told_names(name, standing, settled),
            ]
            untold |= not lines
            yield from (told._replace(weight=weight * told.weight) for told in lines)
        if untold:
            yield Told(edit, f"Changed {listed([*by_file][::-1])}", 0.6)


def _told_values(name: str, newest_first: Sequence[Edit], settled: set[tuple[str, str]]) -> Iterator[Told]:
    values = []
    for edit in newest_first:
        for key, value, before in edit.values:
            if (edit.path, key) not in settled:
                values.append(f"{key} = {value}" + f" (was {before})" * bool(before))
            settled.add((edit.path, key))
    for start in range(0, len(values), _VALUES_PER_LINE):
        yield Told(
            newest_first[0], f"{name} now has {', '.join(values[start : start + _VALUES_PER_LINE])}", 1.4
        )


def _told_lines(name: str, edits: Sequence[Edit], last_turn: int) -> Iterator[Told]:
    for edit in edits:
        if not edit.values and (change := _short_change(edit)):
            if edit.follows_failure:
                yield Told(edit, f"{name}: {change}", 1.3)
            elif _VALUE.search(change) and "⏎" not in change:
                yield Told(edit, f"{name}: {change}", 1.1)
            elif edit.path.endswith(PROSE) or edit.turn >= last_turn - 1:
                # Any other line of code is a scrap, unless the work on it may still be going on.
                yield Told(edit, f"{name}: {change}", 0.75 if edit.path.endswith(PROSE) else 0.45)
        elif _EXPLAINS.search(edit.comment.lower()) and not _TEST_FILE.search(edit.path):
            yield Told(edit, f'{name}, new comment: "{edit.comment}"', 0.8 if edit.is_whole_file else 0.6)


def _told_names(name: str, newest_first: Sequence[Edit], settled: set[tuple[str, str]]) -> Iterator[Told]:
    changed: dict[str, list[str]] = {"added": [], "removed": []}
    for edit in newest_first:
        for verb, names in (("added", edit.defined), ("removed", edit.undefined)):
            changed[verb] += [each for each in names if (edit.path, each) not in settled]
            settled.update((edit.path, each) for each in names)
    # A name that both came and went in one request has most often only moved.
    come = " ".join(text for edit in newest_first for text in (*edit.defined, *edit.added))
    changed["removed"] = [each for each in changed["removed"] if each not in come]
    # A file that is written whole may have had them before.
    verbs = {"added": "defines" if any(edit.is_whole_file for edit in newest_first) else "added"}
    clauses = [
        f"{verbs.get(verb, verb)} {', '.join(names[:_MOST_NAMES])}"
        for verb, names in changed.items()
        if names
    ]
    if clauses:
        yield Told(newest_first[0], f"{name}: {'; '.join(clauses)}", 1.2)


def action_text(action: Action) -> str:
    return f"{'Failed' if action.failed else 'Did'}: `{action.action}`" + (
        f" → {action.says}" if action.says else ""
    )


def has_news(run: Run) -> bool:
    """Checks and failures are told apart, and the last line of a long output is seldom its news."""
    return bool(run.says) and not (run.says.startswith(ENDING) or run.is_check or run.failed)


def run_text(run: Run, paths: Paths) -> str:
    command = paths.in_command(" ".join(run.command.split()))
    return f"`{command}` → {outcome_text(run.label, paths.in_text(run.says))}"


def outcome_text(label: str, says: str) -> str:
    """Its own words where it had any. "ran" is a command whose exit code says nothing of its work."""
    if label in ("ok", "ran"):
        return says or ("exit 0" if label == "ok" else "no error printed")
    return f"{says} ({label})" if says else label


def joined(entries: Sequence[Json]) -> str:
    """Passages of one speaker as running text. Each heading is given once, with its parts below it."""
    lines, heading = [], ""
    for lead, under in groupby(entries, key=lambda entry: entry.get("lead", "")):
        text = ""
        for entry in under:
            is_ended = text.endswith((".", "!", "?", ":", "。"))
            text += (" " if is_ended else "; " if entry.get("isItem") else ". ") * bool(text) + entry["text"]
        # What a last colon introduced was left out.
        text = f"{text[:-1]} …" if text.endswith(":") else text
        outer, _, inner = lead.partition(LEAD_SEPARATOR)
        if outer and outer == heading:
            lines.append(f"  {inner}: {text}" if inner else f"  {text}")
        else:
            lines.append(f"{lead}: {text}" if lead else text)
        heading = outer
    return indented("\n".join(lines))


def listed(names: Sequence[str], most: int = _MOST_FILES) -> str:
    if len(names) <= most + 1:
        return ", ".join(names)
    return f"{', '.join(names[-most:])} and {plural(len(names) - most, 'other file')}"


def _short_change(edit: Edit) -> str:
    removed, added = (
        [line for line in lines if not _TRIVIAL_LINE.match(line)] for lines in (edit.removed, edit.added)
    )
    if len(removed) == len(added) == 1:
        old, new = _without_common_ends(removed[0], added[0])
        return f"`{old}` → `{new}`"
    if added:
        return f"{'now' if removed else 'wrote' if edit.is_whole_file else 'added'} `{' ⏎ '.join(added)}`"
    # Several lines that go have most often moved.
    return f"removed `{removed[0]}`" if len(removed) == 1 else ""


def _without_common_ends(old: str, new: str) -> tuple[str, str]:
    """The new line keeps a few words on either side of the change, and the old one none before it."""
    before, after = _WORD_EDGE.split(old), _WORD_EDGE.split(new)
    start = common_start(before, after)
    end = common_start(before[start:][::-1], after[start:][::-1])
    if len(new) <= _LONG_LINE // 2:
        return old, new

    def part(words: list[str], context: int) -> str:
        first, last = max(0, start - context), min(len(words), len(words) - end + context)
        return "…" * (first > 0) + "".join(words[first:last]).strip() + "…" * (last < len(words))

    return part(before, 1), new if len(new) <= _LONG_LINE else part(after, _CONTEXT_WORDS)
