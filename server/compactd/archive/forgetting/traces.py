"""What erased messages have left in a file that many sessions add to, where nothing says who added what."""

from collections.abc import Collection, Iterable, Iterator

from msgspec import Struct

from compactd.archive.model import FORGOTTEN
from compactd.patterns import lazy_pattern
from compactd.text import Json, one_line, strings

_CUT = lazy_pattern(r"\[…[^\]]*\]|…")
# Shorter words are seldom anyone's own.
_WORD = lazy_pattern(r"\w{4,}|\d\w*")


class Traces(Struct, frozen=True):
    # Those of the erased messages. An entry that cites one may have been found in another message too.
    refs: Collection[str] = ()
    texts: Collection[str] = ()

    @classmethod
    def among(
        cls,
        values: Json,
        refs: Collection[str],
        erased: Iterable[str],
        withdrawn_notes: Collection[str],
        staying: Iterable[str],
    ) -> "Traces":
        """The texts in `values` that the erased messages account for, and no message that stays does.

        A quotation needs to be in a message that stays. A model's note needs its words to be.
        """
        citing = {_gist(entry) for entry in _entries(values) if entry["ref"] in refs}
        candidates = citing.union(_texts_without_refs(values))
        if not candidates:
            return cls()
        gone = "\n".join(one_line(text).lower() for text in erased)
        needs: dict[str, set[str]] = {}
        for text in candidates:
            longest = max(_CUT.split(one_line(text).lower()), key=len).strip()
            if longest and (text in citing or longest in gone):
                needs[text] = {longest}
            elif text in withdrawn_notes:
                needs[text] = {word for word in _WORD.findall(text.lower()) if word in gone}
        missing = set[str]().union(*needs.values())
        for text in staying:
            if not missing:
                break
            flat = one_line(text).lower()
            missing = {needed for needed in missing if needed not in flat}
        return cls(refs, {text for text, needed in needs.items() if needed & missing})

    def are_in(self, text: str) -> bool:
        return any(one_line(trace) in text for trace in self.texts)

    def without(self, value: Json) -> Json:
        """An entry of a list goes as a whole."""
        if isinstance(value, list):
            return [self.without(item) for item in value if not self._is_trace(item)]
        if isinstance(value, dict):
            return {key: self.without(item) for key, item in value.items() if key not in self.texts}
        return FORGOTTEN if self._is_trace(value) else value

    def _is_trace(self, entry: Json) -> bool:
        if _has_ref(entry):
            return entry["ref"] in self.refs and _gist(entry) in self.texts
        fields = entry.values() if isinstance(entry, dict) else [entry]
        return any(str(field) in self.texts for field in fields if not isinstance(field, list | dict))


def _has_ref(value: Json) -> bool:
    return isinstance(value, dict) and isinstance(value.get("ref"), str)


def _gist(entry: Json) -> str:
    """What it found in its message, as against how it labels that."""
    fields = {key: value for key, value in entry.items() if key != "ref"}
    return str(fields.get("text") or max(strings(fields), key=len, default=fields))


def _entries(value: Json) -> Iterator[Json]:
    if _has_ref(value):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _entries(item)


def _texts_without_refs(value: Json) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from [str(item)] if type(item) in (int, float) else _texts_without_refs(item)
    elif isinstance(value, dict) and not _has_ref(value):
        yield from (text for item in value.values() for text in _texts_without_refs(item))
    elif isinstance(value, str):
        yield value
