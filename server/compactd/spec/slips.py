"""Guesses at the slip behind a syntax error, likeliest first. Each comes with the edits that undo it."""

import itertools
import re
from collections.abc import Iterator

from compactd.spec.lines import Line, Lines
from compactd.spec.problem import Edit, Fix, Problem, Span, insertion
from compactd.spec.scalars import quoted
from compactd.spec.shape import ALL_KEYS, TEXT_KEYS
from compactd.text import head, one_line

# Spaces that are pasted from web pages or typed by an input method, and that YAML takes for letters.
ODD_SPACES = "\xa0\u2002\u2003\u2007\u2009\u202f\u3000"

_INDENT = re.compile(f"[ \t{ODD_SPACES}]*")
_PAIR = re.compile(r" *+(?:- ++)?(?P<key>[\w.-]++):(?:[ \t]++|$)(?P<value>.*)")
_NO_COLON = re.compile(r" *+(?:- ++)?(?P<key>\w[\w.-]*+)(?P<gap>\s*+[:=：;]\s*+|\s*+)(?P<rest>.*)")
_NO_SPACE_AFTER_DASH = re.compile(r" *+(-)\w")
_COMMENT = re.compile(r"(?<=\s)#")
_FLOW_START = re.compile(r" *+(?:- ++)?(?:(?P<key>[\w.-]++):[ \t]++)?\[?[ \t]*+\{")
_FLOW_KEY = re.compile(r"[{,][ \t]*+(?P<key>\w++):[ \t]++")
_COMMENT_AFTER_FLOW = re.compile(r"(?<=[}\]])\s++#.*")
_UNSAFE_IN_FLOW = re.compile(r":(?:\s|$)|[{}\[\]]|^[*&!|>%@`]")
_LINES_LOOKED_AT = 200


def likely_slips(lines: Lines, suspect: Line, stopped: Line) -> Iterator[Problem]:
    """The parser stopped on the line `stopped`, in something that began on the line `suspect`."""
    both = list(dict.fromkeys([suspect, stopped]))
    for line in both:
        yield from _not_spaces(lines, line)
        if line.text.startswith("```"):
            message = "This is a fence from Markdown, and no part of the YAML."
            yield _slip("syntax", message, line.content, "Remove the fence", Edit(line.content, ""))
    yield from _missing_punctuation(suspect)
    yield from _missing_quotes_in_flow(suspect)
    yield from _missing_quotes(lines, suspect)
    pair = _PAIR.fullmatch(stopped.text)
    if "{" in suspect.text or not (pair and pair["key"] in ALL_KEYS):
        yield from _missing_quotes(lines, suspect, over_lines=True)
    for line in both[1:]:
        yield from _missing_punctuation(line)
        yield from _missing_quotes(lines, line)
    for moved in filter(None, (stopped, lines.above(stopped))):
        yield from _misaligned(lines, moved)


def _slip(code: str, message: str, span: Span, title: str, *edits: Edit) -> Problem:
    return Problem(code, message, span, fix=Fix(title, edits))


def _indentation(line: Line) -> Span:
    found = _INDENT.match(line.text)
    assert found
    return line.span(found)


def _not_spaces(lines: Lines, line: Line) -> Iterator[Problem]:
    span = _indentation(line)
    if not (odd := span.of(lines.text).strip(" ")):
        return
    what = "a tab" if odd[0] == "\t" else f"U+{ord(odd[0]):04X}, which only looks like a space"
    message = f"YAML indents with plain spaces, and this is {what}."
    # A later line that starts with a plain space may be inside a block of text, where anything goes.
    later = (lines[number] for number in range(line.number + 1, len(lines)))
    spans = [span, *(_indentation(other) for other in later if other.text[:1] in ("\t", *ODD_SPACES))]
    for width in (2, 4, 8) if "\t" in odd else (2,):
        wide = [each.of(lines.text).replace("\u3000", "  ").expandtabs(width) for each in spans]
        edits = (Edit(each, " " * len(text)) for each, text in zip(spans, wide, strict=True))
        yield _slip("indentation", message, span, "Indent with spaces", *edits)


def _missing_punctuation(line: Line) -> Iterator[Problem]:
    if dash := _NO_SPACE_AFTER_DASH.match(line.text):
        span = line.span(dash, 1)
        yield _slip("syntax", "A list's '-' needs a space after it.", span, "Add the space", Edit(span, "- "))
    found = _NO_COLON.fullmatch(line.text)
    if (
        found
        and not re.search(r":[ \t]", found["gap"])
        and not _PAIR.fullmatch(line.text)
        and (found["key"] in ALL_KEYS or not found["rest"])
    ):
        key, gap = line.span(found, "key"), line.span(found, "gap")
        message = f"'{head(found['key'], 40)}' needs {'a colon and a space' if found['rest'] else 'a colon'}."
        if odd := next((char for char in found["gap"] if char in ODD_SPACES), None):
            message += f" U+{ord(odd):04X} only looks like a space."
        edit = Edit(gap, ": " if found["rest"] else ":")
        yield _slip("missing-colon", message, key, "Add the colon", edit)


def _missing_quotes(lines: Lines, line: Line, over_lines: bool = False) -> Iterator[Problem]:
    pair = _PAIR.fullmatch(line.text)
    if not pair or pair["key"] not in TEXT_KEYS or pair["value"][:1] in ("", "#"):
        return
    key, start = pair["key"], line.span(pair, "value").start
    last = lines.last_under(line, pair.start("key")) if over_lines else line
    if over_lines and (last == line or pair["value"][0] in "|>\"'"):
        return
    if over_lines and last.number + 1 < len(lines) and lines[last.number + 1].text.strip() == "}":
        last = lines[last.number + 1]
    value = lines.text[start : last.end].rstrip()
    if value[:1] in ("'", '"'):
        yield from _broken_quotes(value, Span(start, start + len(value)))
        return
    value = _COMMENT.split(value, 1)[0].rstrip() if last == line else value
    yield _unquoted(key, one_line(value) if over_lines else value, Span(start, start + len(value)))


def _missing_quotes_in_flow(line: Line) -> Iterator[Problem]:
    """In `{ key: value }`, a value runs to the next known key, less the brackets that it did not open."""
    if not (opening := _FLOW_START.match(line.text)) or opening["key"] in TEXT_KEYS:
        return
    text = _COMMENT_AFTER_FLOW.sub("", line.text)
    keys = [found for found in _FLOW_KEY.finditer(text, opening.end() - 1) if found["key"] in ALL_KEYS]
    for key, following in itertools.zip_longest(keys, keys[1:]):
        value = text[key.end() : following.start() if following else None].rstrip(", \t")
        unopened = sum(map(value.count, "}]")) - sum(map(value.count, "{["))
        while unopened > 0 and value.endswith(("}", "]")):
            value, unopened = value[:-1].rstrip(", \t"), unopened - 1
        if key["key"] in TEXT_KEYS and value[:1] not in ("", "'", '"') and _UNSAFE_IN_FLOW.search(value):
            start = line.start + key.end()
            yield _unquoted(key["key"], value, Span(start, start + len(value)))


def _unquoted(key: str, value: str, span: Span) -> Problem:
    mended = quoted(value)
    example = head(mended, 120)
    if not re.search(r":(?:\s|$)", value):
        what = f"starts with {value[:1]!r}" if not value[:1].isalnum() else "has brackets"
        code, message = "syntax", f"A value that {what} needs quotes: {example}"
    elif key == "format":
        code, message = (
            "unquoted-colon",
            f"YAML reads a shape's ': ' as its own. Put the shape in quotes: {example}",
        )
    else:
        code, message = (
            "unquoted-colon",
            f"YAML reads this ':' as the end of a key. Put the value in quotes: {example}",
        )
    return _slip(code, message, span, "Put the value in quotes", Edit(span, mended))


def _broken_quotes(value: str, span: Span) -> Iterator[Problem]:
    quote = value[0]
    if quote not in value[1:]:
        fix = insertion(span.end, quote)
        yield _slip("unclosed-quote", "This quote is never closed.", span, "Close the quote", fix)
        return
    value = value[: value.rindex(quote) + 1] if re.search(rf"{quote}\s+#[^{quote}]*$", value) else value
    span = Span(span.start, span.start + len(value))
    mended = quoted(value[1:-1] if value.endswith(quote) else value)
    if quote == '"' and "\\" in value:
        message = f"In double quotes, a backslash starts an escape. Use single quotes: {head(mended, 120)}"
    else:
        message = f"The quotes end before the value does. Write: {head(mended, 120)}"
    yield _slip("syntax", message, span, "Mend the quotes", Edit(span, mended))


def _misaligned(lines: Lines, line: Line) -> Iterator[Problem]:
    pair = _PAIR.fullmatch(line.text)
    if not pair:
        return
    near = range(max(0, line.number - _LINES_LOOKED_AT), min(len(lines), line.number + 2))
    keys = filter(None, (_PAIR.fullmatch(lines[number].text) for number in near if number != line.number))
    is_item = line.text.lstrip().startswith("- ")
    columns = {key.string.index("-") if is_item else key.start("key") for key in keys if _fits(key, is_item)}
    # Between two levels, a line with a value more likely belongs to the deeper one.
    lean = -1 if pair["value"] else 1
    for column in sorted(columns - {line.indent}, key=lambda c: (abs(c - line.indent), lean * c))[:2]:
        message = f"This line is indented by {line.indent}, and the lines that it belongs with by {column}."
        edit = Edit(Span(line.start, line.start + line.indent), " " * column)
        yield _slip("indentation", message, line.span(pair, "key"), f"Indent by {column}", edit)


def _fits(pair: re.Match[str], is_item: bool) -> bool:
    return not is_item or pair.string.lstrip().startswith("- ")
