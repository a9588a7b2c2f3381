"""What a conversation holds that a summary ought to keep."""

import html
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from compactd import limits
from compactd.compaction import redacted
from compactd.conversation.cut import cut_points
from compactd.conversation.model import Message, Record, UserMessage
from compactd.conversation.refs import Cited
from compactd.errors import InputError
from compactd.spec.pattern import PatternError, compile_pattern
from compactd.summary.facts.extraction import after
from compactd.summary.facts.model import Facts
from compactd.summary.importance import Importance
from compactd.summary.sections.base import Viewpoint
from compactd.summary.sections.evidence import sequel
from compactd.summary.sections.file_awareness import FileAwareness
from compactd.text import head, one_line, strings

_COMPARED_LETTERS, _FEWEST_LETTERS = 60, 12
_RECENT_RUNS = 10


class Fact(NamedTuple):
    # How it reads in a report, and the letters by which it is found.
    label: str
    letters: str


class Truth(NamedTuple):
    user_messages: list[Fact]
    modified_files: list[Fact]
    open_errors: list[Fact]


def letters(text: str) -> str:
    """The same for any rendering of the same words: JSON, XML or Markdown."""
    return re.sub(r"[\W_]+", "", unescaped(text))


def unescaped(text: str) -> str:
    return html.unescape(re.sub(r"\\+(?:[ntr]|u003c)", " ", text))


def plain_text(records: Sequence[Record]) -> str:
    spoken = (message for record in records if not record.is_preamble for message in record.messages)
    return "\n".join(f"{message.text}\n{_arguments(message)}" for message in spoken)


def truth_of(records: Sequence[Record]) -> Truth:
    messages = [redacted.value(m) for record in records if not record.is_preamble for m in record.messages]
    said = [message.text for message in messages if isinstance(message, UserMessage)]
    cited = [Cited(str(position), message) for position, message in enumerate(messages)]
    facts = after(Facts(), cited)
    viewpoint = Viewpoint(facts, facts, Importance(""))
    paths = {path.rpartition("/")[2]: path for path in FileAwareness(viewpoint).data()["modified"]}
    runs = [*facts.runs.values()]
    errors = [run for run in runs[-_RECENT_RUNS:] if run.failed and not sequel(run, runs)]
    return Truth(
        [fact for fact in dict.fromkeys(map(_opening, said)) if len(fact.letters) >= _FEWEST_LETTERS],
        [Fact(path, letters(name)) for name, path in paths.items()],
        [Fact(_opening(e.call).label, _opening((e.lines or [e.call])[0]).letters) for e in errors],
    )


def expected_facts(records: Sequence[Record], patterns: Sequence[str], warnings: list[str]) -> list[str]:
    """Each different text in the conversation that one of the patterns matches."""
    text, facts = redacted.text(plain_text(records)) if patterns else "", list[str]()
    for pattern in patterns:
        try:
            found = [
                match[0] for match in compile_pattern(pattern).finditer(text, timeout=limits.PATTERN_SECONDS)
            ]
        except PatternError as error:
            raise InputError(f"--expect '{pattern}': {error}") from error
        except TimeoutError as error:
            raise InputError(f"--expect '{pattern}': it passed its time limit") from error
        if not any(found):
            warnings.append(f"--expect '{pattern}' matches nothing in the conversation")
        facts += filter(None, found)
    return list(dict.fromkeys(facts))


def parts(records: Sequence[Record], count: int) -> list[Sequence[Record]]:
    points = sorted(cut_points(records))
    ends = sorted({0, *(points[len(points) * n // count] for n in range(1, count) if points), len(records)})
    return [records[start:end] for start, end in pairwise(ends)]


def _opening(text: str) -> Fact:
    return Fact(head(one_line(text), 70), letters(text[:2_000])[:_COMPARED_LETTERS])


def _arguments(message: Message) -> str:
    return "\n".join(strings([call.arguments for call in message.calls]))
