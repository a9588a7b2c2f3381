"""The messages that answer a query, each with its passages and without its repeats."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from msgspec import Struct

from compactd.archive.passages import source_of
from compactd.archive.search.candidates import candidates, containing
from compactd.archive.search.index import Sort
from compactd.archive.search.library import Library
from compactd.archive.search.query import Query
from compactd.archive.search.read_back import ReadPassage, read_back
from compactd.archive.search.scoring import Scored, Scorer
from compactd.patterns import lazy_pattern

# It grows in steps, so that neighbouring pages come from one ranking.
_CANDIDATES = 48
# Past this share of their words in common, a passage only repeats another.
_ALIKE = 0.85
# What scores less than this share of the best has only a word or two in common with the query.
_WEAKEST = 0.15
_WORD, _WORD_WITHOUT_DIGITS = lazy_pattern(r"\w+"), lazy_pattern(r"[^\W\d]+")


class RankedMessage(Struct):
    # Of one message, the best first.
    passages: list[ReadPassage] = []
    # The refs of other messages that say nearly the same.
    repeats: set[str] = set()
    # For a call: the passage of its result that matches too.
    answer: ReadPassage | None = None


def matches(
    library: Library, query: Query, sorts: Collection[Sort], since: int | None, offset: int
) -> tuple[list[RankedMessage], Scorer]:
    """The best first. `offset` says how deep the reader has gone."""
    marks, wanted = library.marks(sorts, since), _CANDIDATES * (1 + 3 * offset // _CANDIDATES)
    found = candidates(library, marks, query, wanted, is_talk=Sort.USER in sorts and len(sorts) > 1)
    scorer = Scorer(query, found)
    scored = scorer.ranked(_passages(library, found.numbers))
    if not scored and (len(query.words) == 1 or not query.terms):
        passages = _passages(library, containing(library, marks, query, wanted))
        newest_first = sorted(passages, key=lambda each: each.at.order, reverse=True)
        scored = [Scored(1, frozenset(), each) for each in newest_first if query.text in each.text]
    return _gathered([each for each in scored if each.score >= _WEAKEST * scored[0].score]), scorer


def _passages(library: Library, numbers: Sequence[int]) -> list[ReadPassage]:
    """Segments share records, so a passage may come twice. The copy that knows its turn counts."""
    located = sorted(library.locate(numbers), key=lambda each: (each.turn is not None, each.shelf.created))
    return read_back(
        library.db, list({(each.place[:3], each.place.start): each for each in located}.values())
    )


def _gathered(scored: Sequence[Scored]) -> list[RankedMessage]:
    by_ref: dict[str, RankedMessage] = {}
    # By its result's ref.
    calls: dict[str, RankedMessage] = {}
    peers: defaultdict[object, list[tuple[set[str], RankedMessage]]] = defaultdict(list)
    for _, terms, passage in scored:
        is_result, answer = passage.sort is Sort.TOOL, passage.answer[0] if passage.answer else ""
        # Two runs of a command differ in their timings, and two readings of a file in their line numbers.
        words = set((_WORD_WITHOUT_DIGITS if is_result else _WORD).findall(passage.text))
        source = passage.call.target if passage.call and is_result else ""
        alike = peers[passage.at.shelf.session, passage.sort, source, terms]
        if twin := next((m for other, m in alike if len(words & other) > _ALIKE * len(words | other)), None):
            twin.repeats.update({passage.ref} - {twin.passages[0].ref})
        elif passage.ref in calls and not calls[passage.ref].answer:
            calls[passage.ref].answer = passage
            alike.append((words, calls[passage.ref]))
        elif answer not in by_ref or not _is_shown_by_source(passage):
            match = by_ref.setdefault(passage.ref, RankedMessage())
            match.passages.append(passage)
            alike.append((words, match))
            if answer and answer not in by_ref and len(match.passages) == 1:
                calls[answer] = match
    return list(by_ref.values())


def _is_shown_by_source(call: ReadPassage) -> bool:
    """Whether the heading of its result's hit says all that the call does."""
    source = source_of(call.call)
    return len(call.section) < 2 * len(source) + 20 and not source.endswith("…")
