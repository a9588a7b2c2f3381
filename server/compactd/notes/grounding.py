"""Removing quotations that the transcript does not contain, and files that are claimed to exist and
do not.
"""

import functools
import re
from collections.abc import Iterable, Iterator

from compactd.conversation.model import Message
from compactd.notes.task import FUTURE_FIELD
from compactd.patterns import lazy_pattern
from compactd.text import REDACTED, Json, strings

_SUFFIXES = (
    "py|pyi|[cm]?[jt]sx?|go|rs|java|kt|rb|php|cs|cpp|hpp|swift|sh|sql|md|json|ya?ml|toml|ini|txt|html|css|env"
)
_PATH = lazy_pattern(
    r"(?<![\w/.@~:*-])(?:"
    r"(?:~|\.{1,2})?/?(?:[\w.@-]++/)++[\w.@-]*\.[A-Za-z]\w{0,7}"  # With a folder and a suffix.
    r"|(?:~|\.{1,2})?(?:/[\w.@-]*\w){2,}"  # From a root.
    rf"|[\w.-]*\w\.(?:{_SUFFIXES})"
    r")(?![\w/(*]|\.\w)",
    re.ASCII,
)
_FILE_FIELD = lazy_pattern(r"(?:^|[_-])(?:file|path|filename)s?(?:$|[_-])", re.I)
_PROPOSES = lazy_pattern(
    r"\b(?:create|add|write|move|rename|extract|split|put|will|would|should|could|must|plan\w*|propos\w+|suggest\w*"
    r"|to be|yet|missing|no|not|never|instead of|rejected|e\.g)\b",
    re.I,
)
# Libraries are named like this: Node.js, three.js, Next.js.
_PRODUCT = lazy_pattern(r"[A-Za-z][A-Za-z0-9]*\.(?:js|ts|py|rs|sh|go)")
_CLAIMS_FILE = lazy_pattern(
    r"\b(?:edited|created|modified|changed|wrote|updated|deleted|read|in|file)\s+`?$", re.I
)
_QUOTATION = lazy_pattern(
    r"\"([^\"\n]+)\"|“([^”\n]+)”|«([^»\n]+)»|「([^」\n]+)」|(?<!\w)['‘]([^\n]+?)['’](?!\w)"
)
_USER = lazy_pattern(
    r"\b(?:user|usuari[oa]|utilisateur|(?:be)?nutzer|пользовател\w+)\b|用户|ユーザー|사용자", re.I
)
_SAYING = lazy_pattern(
    r"\b(?:sa(?:id|ys?)|ask\w*|t(?:old|ells)|wr(?:ote|ites)|request\w*|stat\w+|insist\w*|instruct\w*|approv\w+"
    r"|words|quote\w*|repl\w+|confirm\w*|dijo|pidió|dit|sagte)\b|[:：]\s*$|说|言|말",
    re.I,
)
_QUOTE_FIELD = lazy_pattern(r"quote|verbatim|user.?(?:said|words)", re.I)
_ELLIPSIS = lazy_pattern(r"\.{3}|…|" + re.escape(REDACTED))
_SENTENCE_END = lazy_pattern(r"[.!?。]\s+|\n")
_LONG_QUOTATION_WORDS = 4
_REMOVED = object()


class Grounds:
    """`others` is whatever else the model was shown, or may have been shown before."""

    def __init__(self, messages: Iterable[Message], user_texts: Iterable[str], others: Json) -> None:
        self._all = "\n".join(
            [*_texts(messages), *strings(others), *(user_texts := list(user_texts))]
        ).lower()
        self._user_letters = _letters("\n".join(user_texts))
        self.removed: list[str] = []

    def grounded(self, value: Json) -> Json:
        kept = self._value(value, "")
        return "" if kept is _REMOVED else kept

    def _value(self, value: Json, field: str) -> Json:
        if isinstance(value, list):
            return [kept for item in value if (kept := self._entry(item, field)) is not _REMOVED]
        if isinstance(value, dict):
            fields = {key: self._value(item, key) for key, item in value.items() if self._has_key(key)}
            return {key: "" if item is _REMOVED else item for key, item in fields.items()}
        return self._text(value, field) if isinstance(value, str) else value

    def _entry(self, entry: Json, field: str) -> Json:
        """An entry that rests on an invented quotation goes whole."""
        parts = entry.items() if isinstance(entry, dict) else [(field, entry)]
        for key, text in parts:
            if isinstance(text, str) and (quotation := self._invented_quotation(text, key)):
                self.removed.append(quotation[0])
                return _REMOVED
        return self._value(entry, field)

    def _has_key(self, key: str) -> bool:
        return not _PATH.fullmatch(key) or self._text(key, "") is not _REMOVED

    def _text(self, text: str, field: str) -> Json:
        while quotation := self._invented_quotation(text, field):
            self.removed.append(quotation[0])
            starts = [end.end() for end in _SENTENCE_END.finditer(text, 0, quotation.start())]
            end = _SENTENCE_END.search(text, max(quotation.end() - 1, 0))
            text = (text[: starts[-1] if starts else 0] + (text[end.end() :] if end else "")).strip()
        is_path = _PATH.fullmatch(text) or (_FILE_FIELD.search(field) and re.fullmatch(r"\S*/[^\s:*]*", text))
        is_product = _PRODUCT.fullmatch(text) and not _FILE_FIELD.search(field)
        if is_path and not (is_product or FUTURE_FIELD.search(field) or self._has_path(text)):
            self.removed.append(text)
            return _REMOVED
        return text if FUTURE_FIELD.search(field) else _PATH.sub(self._known_path, text)

    def _known_path(self, found: re.Match[str]) -> str:
        if self._has_path(found[0]) or not _is_claimed(found):
            return found[0]
        self.removed.append(found[0])
        return "[unverified path removed]"

    def _has_path(self, path: str) -> bool:
        """Models join a folder and a file that were named apart, and write `a.ts/b.ts` for two files."""
        path = path.lower().removeprefix("./").removeprefix("~").rstrip("/")
        if self._names(path):
            return True
        cuts = [slash.start() for slash in re.finditer("/", path)][-8:]
        return any(cut and path[:cut] in self._all and self._names(path[cut + 1 :]) for cut in cuts)

    def _names(self, path: str) -> bool:
        return any(spelling in self._all for spelling in (path, path.replace("/", "\\"), *_imports_of(path)))

    def _invented_quotation(self, text: str, field: str) -> re.Match[str] | None:
        if _QUOTE_FIELD.search(field) and text.strip() and not _is_within(text, self._all_letters):
            return re.match(r".*", text, re.S)
        for found in _QUOTATION.finditer(text):
            words, before = found[found.lastindex or 0], text[max(0, found.start() - 60) : found.start()]
            if _USER.search(before) and _SAYING.search(before):
                # A short quotation may be a name that the user referred to in other words.
                is_long = len(words.split()) > 2 or not words.isascii()
                invented = not _is_within(words, self._user_letters if is_long else self._all_letters)
            else:
                invented = len(words.split()) >= _LONG_QUOTATION_WORDS and not _is_within(
                    words, self._all_letters
                )
            if invented:
                return found
        return None

    @functools.cached_property
    def _all_letters(self) -> str:
        return _letters(self._all)


def _is_claimed(found: re.Match[str]) -> bool:
    """Whether its sentence speaks of it as a file that there is."""
    text = found.string
    start = max((end.end() for end in _SENTENCE_END.finditer(text, 0, found.start())), default=0)
    end = _SENTENCE_END.search(text, found.end())
    before = text[start : found.start()]
    if _PROPOSES.search(f"{before} {text[found.end() : end.start() if end else None]}"):
        return False
    return not _PRODUCT.fullmatch(found[0]) or (
        found[0].islower() and _CLAIMS_FILE.search(before) is not None
    )


def _imports_of(path: str) -> tuple[str, ...]:
    """How code names a source file. A model that has read an import knows the file."""
    stem, _, suffix = path.rpartition(".")
    if suffix == "py":
        module = stem.replace("/", ".")
        return f"from {module} import", f".{module} import", f"import {module}\n"
    return (f"/{stem}.js", f'/{stem}"', f"/{stem}'") if suffix in ("ts", "tsx", "js", "jsx") else ()


def _texts(messages: Iterable[Message]) -> Iterator[str]:
    for message in messages:
        yield message.text
        for call in message.calls:
            yield from (*strings(call.arguments), *call.reads, *call.writes)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.lower())


def _is_within(quotation: str, letters: str) -> bool:
    """Case, spacing and punctuation may differ, and an ellipsis may stand for anything."""
    return all(_letters(part) in letters for part in _ELLIPSIS.split(quotation))
