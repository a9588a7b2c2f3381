"""Taking what is forgotten out of texts and records."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from msgspec.structs import replace

from compactd.archive.forgetting.editing import edited, emptied, words_of
from compactd.archive.forgetting.fingerprint import Searchable, Span
from compactd.archive.forgetting.rules import ForgetRule, signs_of
from compactd.archive.model import FORGOTTEN, erased_hash
from compactd.conversation.markers import holds_mark
from compactd.conversation.model import Record, Role
from compactd.conversation.summaries import in_its_part
from compactd.hosts.load import converted
from compactd.memo import Memo
from compactd.patterns import lazy_pattern
from compactd.text import Json

# How summaries and stubs show that they have cut a text.
_CUT = lazy_pattern(r"\[… \d+ characters cut[^\]\n]{0,20}\]|…|\.\.\.")
# Any conversation may hold an "ok". To be a copy, equal records need a time or company, and this much text.
_TIMED_COPY_CHARS, _UNTIMED_COPY_CHARS = 12, 40
_REMEMBERED_RECORDS = 50_000


class Sieve:
    """The rules of one generation."""

    def __init__(self, rules: Mapping[int, ForgetRule]) -> None:
        self.rules = rules
        self.generation = max(rules, default=0)
        self.before = max((rule.before for rule in rules.values()), default=0)
        self._texts = [each for rule in rules.values() for each in rule.texts]
        self._quotes = [each for rule in rules.values() for each in rule.quotes]
        self._summaries = [each for rule in rules.values() for each in rule.summaries]
        self._anywhere = {each for rule in rules.values() for each in rule.anywhere}
        self._in_copies = {each for rule in rules.values() for each in rule.in_copies}
        self._by_session: defaultdict[str, set[int]] = defaultdict(set)
        for rule in rules.values():
            for session, hashes in rule.by_session.items():
                self._by_session[session].update(hashes)
        # A host sends its history after every turn. By digest and by part: what each record became, if
        # anything.
        self._seen: Memo[tuple[int, bool, bool], Record | bool] = Memo(_REMEMBERED_RECORDS)

    def text(self, text: str) -> str:
        """For what was written first hand."""
        return _without(text, lambda part: Searchable(part).spans(self._texts)) if self._texts else text

    def summary(self, text: str) -> str:
        """For what was written about other text, and may have cut it."""
        if not text or not self.rules:
            return text
        if self._summaries and Searchable(text).may_hold(self._summaries):
            return FORGOTTEN
        return _without(self.text(text), self._remnants)

    def raw(self, record: Record) -> Json:
        """The same object if it holds no forgotten text."""
        if record.has(Role.SUMMARY):
            changed = edited(record.raw, self.summary)
        elif self._texts and Searchable("\0".join(words_of(record.raw))).may_hold(self._texts):
            changed = edited(record.raw, self.text)
        else:
            return record.raw
        return record.raw if changed == record.raw else changed

    def records(self, format_name: str, records: list[Record], sessions: Collection[str]) -> list[Record]:
        """`sessions` are the request's own, and those that it descends from."""
        if not self.rules:
            return records
        erased = self._erased(records, sessions)
        first = min(erased, default=len(records))
        # A host's summary that follows an erased message may say it in other words.
        erased.update(n for n in range(first, len(records)) if records[n].has(Role.SUMMARY))
        keys = [(record.identity.digest, record.is_preamble, n in erased) for n, record in enumerate(records)]
        outcomes = [self._seen.get(key) for key in keys]
        raws = {
            n: emptied(record.raw) if n in erased else self.raw(record)
            for n, record in enumerate(records)
            if outcomes[n] is None
        }
        changed = {n for n, raw in raws.items() if raw is not records[n].raw}
        # A reader needs a record's neighbours.
        again = converted(format_name, [raws.get(n, r.raw) for n, r in enumerate(records)]) if changed else []
        for n in raws:
            self._seen[keys[n]] = outcomes[n] = again[n] if n in changed else False
        return [
            self._in_place_of(record, outcome, n in erased) if isinstance(outcome, Record) else record
            for n, (record, outcome) in enumerate(zip(records, outcomes, strict=True))
        ]

    def _in_place_of(self, record: Record, outcome: Record, is_erased: bool) -> Record:
        messages = in_its_part(outcome, record.is_preamble).messages
        record = replace(
            record, raw=outcome.raw, messages=messages, pruned=record.shown if is_erased else record.pruned
        )
        if not is_erased or record.is_preamble:
            return record
        digest, name, _ = identity = record.identity
        return replace(record, identity=identity._replace(digest=erased_hash(digest), name=erased_hash(name)))

    def _erased(self, records: Sequence[Record], sessions: Collection[str]) -> set[int]:
        own = set[int]().union(*(self._by_session.get(session, ()) for session in sessions))
        if not (own or self._anywhere or self._in_copies):
            return set()
        signs = {n: signs_of(record) for n, record in enumerate(records) if not record.is_preamble}
        erased = {n for n, each in signs.items() if not self._anywhere.isdisjoint(each.of_equals)}
        # Hosts number calls anew, and users repeat themselves. Only a time, or coming first, rules out
        # chance.
        is_leading = True
        for n, each in signs.items():
            is_known = each.digest in own or each.name in own
            is_leading = is_leading and (is_known or n in erased or records[n].unseen)
            if is_known and (is_leading or each.timestamp):
                erased.add(n)
        for is_equal, run in groupby(signs, key=lambda n: not self._in_copies.isdisjoint(signs[n].of_equals)):
            positions = list(run)
            if is_equal and _is_copy([records[n] for n in positions]):
                erased.update(positions)
        # A stub has the gist of its original, and nothing of its hashes but the name.
        for n in signs.keys() - erased:
            if any(map(holds_mark, records[n].messages)):
                erased.update([n] * any(signs[n].name in known for known in self._by_session.values()))
        return erased

    def _remnants(self, text: str) -> Iterator[Span]:
        searchable = Searchable(text)
        for start, end in searchable.spans(self._quotes):
            # How far the quotation goes is not known, so its lines go.
            yield text.rfind("\n", 0, start) + 1, (text.find("\n", end) + 1 or len(text) + 1) - 1
        for rule in self.rules.values():
            # A summary may have indented it.
            reach = rule.characters * 5 // 4
            for start, end in searchable.spans(rule.heads):
                if (cut := _CUT.search(text, end)) and cut.start() - start <= reach:
                    yield start, cut.start()
            for start, end in searchable.spans(rule.tails):
                cuts = [cut.end() for cut in _CUT.finditer(text, 0, start)]
                if cuts and end - cuts[-1] <= reach:
                    yield cuts[-1], end


def _is_copy(run: Sequence[Record]) -> bool:
    messages = [message for record in run for message in record.messages]
    chars = sum(len(m.text) + sum(len(call.id + call.target) for call in m.calls) for m in messages)
    if any(record.timestamp for record in run):
        return chars >= _TIMED_COPY_CHARS
    return len(run) > 1 and chars >= _UNTIMED_COPY_CHARS


def _without(text: str, spans_in: Callable[[str], Iterable[Span]]) -> str:
    """The marks that are already there are not searched, so doing it twice changes nothing."""
    parts = []
    for part in text.split(FORGOTTEN):
        position = 0
        for start, end in sorted(spans_in(part)):
            if start >= position:
                parts.append(part[position:start])
            position = max(position, end)
        parts.append(part[position:])
    return FORGOTTEN.join(parts)
