"""Guesses at the slip behind a syntax error, likeliest first. Each comes with the edits that undo it."""

import itertools
import re
from collections.abc import Iterator

from compactd.patterns import lazy_pattern
from compactd.spec.lines import YamlLine, YamlLines
from compactd.spec.problem import Fix, Problem, Replacement, Span
from compactd.spec.quoting import PAIR, missing_block_mark, missing_quotes, missing_quotes_in_flow
from compactd.spec.shape import ALL_KEYS
from compactd.text import head

# Spaces that are pasted from web pages or typed by an input method, and that YAML takes for letters.
ODD_SPACES = "\xa0\u2002\u2003\u2007\u2009\u202f\u3000"

_INDENT = lazy_pattern(f"[ \t{ODD_SPACES}]*")
_NO_COLON = lazy_pattern(r" *+(?:- ++)?(?P<key>\w[\w.-]*+)(?P<gap>\s*+[:=：;]\s*+|\s*+)(?P<rest>.*)")
_NO_SPACE_AFTER_DASH = lazy_pattern(r" *+(-)\w")
_LINES_LOOKED_AT = 200
_LINES_BLAMED = 3


def likely_slips(lines: YamlLines, suspect: YamlLine, stopped: YamlLine) -> Iterator[Problem]:
    """The parser stopped on the line `stopped`, in something that began on the line `suspect`."""
    both = list(dict.fromkeys([suspect, stopped]))
    for line in both:
        yield from _not_spaces(lines, line)
        if line.text.startswith("```"):
            message = "This is a fence from Markdown, and no part of the YAML."
            yield _slip("syntax", message, line.content, "Remove the fence", Replacement(line.content, ""))
    yield from _missing_punctuation(suspect)
    yield from missing_quotes_in_flow(lines, suspect)
    yield from missing_quotes(lines, suspect)
    for line in both[1:]:
        yield from _missing_punctuation(line)
        yield from missing_quotes(lines, line)
    yield from missing_block_mark(lines, suspect)
    # The parser may notice only lines later, past a comment or a long value.
    earlier = _earlier(lines, stopped)
    for line in earlier[:_LINES_BLAMED]:
        yield from _missing_punctuation(line)
    for line in _earlier(lines, suspect)[:_LINES_BLAMED]:
        yield from missing_quotes_in_flow(lines, line)
    keys = [line for line in earlier if PAIR.fullmatch(line.text)]
    if keys and not PAIR.fullmatch(stopped.text):
        yield from missing_quotes(lines, keys[0])
    deeper = itertools.takewhile(lambda line: line.indent > stopped.indent, keys)
    first_sibling = min(deeper, key=lambda line: line.indent, default=stopped)
    for moved in dict.fromkeys([stopped, *keys[:1], first_sibling]):
        yield from _misaligned(lines, moved, stopped)


def _earlier(lines: YamlLines, line: YamlLine) -> list[YamlLine]:
    """The nearest first."""
    near = (lines[number] for number in reversed(range(max(0, line.number - _LINES_LOOKED_AT), line.number)))
    return [other for other in near if not other.is_blank]


def _slip(code: str, message: str, span: Span, title: str, *edits: Replacement) -> Problem:
    return Problem(code, message, span, fix=Fix(title, edits))


def _indentation(line: YamlLine) -> Span:
    found = _INDENT.match(line.text)
    assert found
    return line.span(found)


def _not_spaces(lines: YamlLines, line: YamlLine) -> Iterator[Problem]:
    span = _indentation(line)
    if not (odd := span.of(lines.text).strip(" ")):
        return
    what = "a tab" if odd[0] == "\t" else f"U+{ord(odd[0]):04X}, which only looks like a space"
    message = f"YAML indents with plain spaces, and this is {what}."
    # A later line that starts with a plain space may be inside a block of text, where anything goes.
    later = (lines[number] for number in range(line.number + 1, len(lines)))
    spans = [span, *(_indentation(other) for other in later if other.text[:1] in ("\t", *ODD_SPACES))]
    for width in (2, 4, 8, 6) if "\t" in odd else (2,):
        wide = [each.of(lines.text).replace("\u3000", "  ").expandtabs(width) for each in spans]
        edits = (Replacement(each, " " * len(text)) for each, text in zip(spans, wide, strict=True))
        yield _slip("indentation", message, span, "Indent with spaces", *edits)


def _missing_punctuation(line: YamlLine) -> Iterator[Problem]:
    if dash := _NO_SPACE_AFTER_DASH.match(line.text):
        span = line.span(dash, 1)
        yield _slip(
            "syntax", "A list's '-' needs a space after it.", span, "Add the space", Replacement(span, "- ")
        )
    found = _NO_COLON.fullmatch(line.text)
    if (
        found
        and not re.search(r":[ \t]", found["gap"])
        and not PAIR.fullmatch(line.text)
        and (found["key"] in ALL_KEYS or found["rest"][:1] in ("", "#", "{"))
    ):
        key, gap = line.span(found, "key"), line.span(found, "gap")
        message = f"'{head(found['key'], 40)}' needs {'a colon and a space' if found['rest'] else 'a colon'}."
        if odd := next((char for char in found["gap"] if char in ODD_SPACES), None):
            message += f" U+{ord(odd):04X} only looks like a space."
        edit = Replacement(gap, ": " if found["rest"] else ":")
        yield _slip("missing-colon", message, key, "Add the colon", edit)


def _misaligned(lines: YamlLines, line: YamlLine, stopped: YamlLine) -> Iterator[Problem]:
    pair = PAIR.fullmatch(line.text)
    if not pair:
        return
    near = range(max(0, line.number - _LINES_LOOKED_AT), min(len(lines), stopped.number + 2))
    keys = filter(None, (PAIR.fullmatch(lines[number].text) for number in near if number != line.number))
    is_item = line.text.lstrip().startswith("- ")
    columns = {key.string.index("-") if is_item else key.start("key") for key in keys if _fits(key, is_item)}
    # Between two levels, a line with a value more likely belongs to the deeper one.
    lean = -1 if pair["value"] else 1
    for column in sorted(columns - {line.indent}, key=lambda c: (abs(c - line.indent), lean * c))[:2]:
        message = f"This line is indented by {line.indent}, and the lines that it belongs with by {column}."
        edit = Replacement(Span(line.start, line.start + line.indent), " " * column)
        yield _slip("indentation", message, line.span(pair, "key"), f"Indent by {column}", edit)


def _fits(pair: re.Match[str], is_item: bool) -> bool:
    return not is_item or pair.string.lstrip().startswith("- ")
