"""Guesses at a syntax error that quotes would mend. Each begins with how far the author's value runs."""

import itertools
import re
from collections.abc import Iterator

from compactd.patterns import lazy_pattern
from compactd.spec.lines import YamlLine, YamlLines
from compactd.spec.problem import Fix, Problem, Replacement, Span, insertion
from compactd.spec.scalars import in_quotes
from compactd.spec.shape import ALL_KEYS, TEXT_KEYS
from compactd.text import head, one_line

QUOTE_IT = "Put the value in quotes"
PAIR = lazy_pattern(r" *+(?:- ++)?(?P<key>[\w.-]++):(?:[ \t]++|$)(?P<value>.*)")
# To YAML, ` #12` begins a comment too. People who mean a comment put a space after the sign.
COMMENT = lazy_pattern(r"(?<![ \t])[ \t]++#++(?:[ \t][^\r\n]*+)?\Z")

_FLOW_START = lazy_pattern(r" *+(?:- ++)?(?:(?P<key>[\w.-]++):[ \t]++)?\[?[ \t]*+(?:\{|(?<=\[))")
_FLOW_KEY = lazy_pattern(r"[{,](?:\s++|#[^\r\n]*+)*+(?P<key>\w++):\s++")
_UNSAFE_IN_FLOW = lazy_pattern(r":(?:\s|$)|\s#|[{}\[\]]|^[*&!|>%@`#]")
_UNCLOSED = lazy_pattern(r"""'(?:[^']|'')*+|"(?:[^"\\]|\\.)*+""", re.S)
_CLOSED = lazy_pattern(r"""'(?:[^']|'')*+'|"[^"\\]*+\"""")


def missing_quotes(lines: YamlLines, line: YamlLine) -> Iterator[Problem]:
    """In block style, a value runs over the lines that are indented under its key."""
    pair = PAIR.fullmatch(line.text)
    if not pair or pair["key"] not in TEXT_KEYS or pair["value"][:1] in ("", "#"):
        return
    start, last = line.span(pair, "value").start, lines.last_under(line, pair.start("key"))
    if last != line and re.fullmatch(r"[|>][-+\d]*(?:\s+#.*)?\s*", pair["value"]):
        return
    for number in range(line.number + 1, last.number + 1):
        so_far, later = lines.text[start : lines[number].start], PAIR.fullmatch(lines[number].text)
        # A key that is indented too far is no part of the value.
        if later and later["key"] in ALL_KEYS and not _is_open(so_far):
            last = lines.above(lines[number]) or line
            break
    if last.number + 1 < len(lines) and lines[last.number + 1].text.strip() in ("}", "}[]"):
        last = lines[last.number + 1]
    yield _mended(pair["key"], COMMENT.sub("", lines.text[start : last.end]).rstrip(), start)


def missing_block_mark(lines: YamlLines, line: YamlLine) -> Iterator[Problem]:
    """A value that begins on the line after its key."""
    holder: YamlLine | None = line
    while holder and holder.indent >= line.indent:
        holder = lines.above(holder)
    pair = PAIR.fullmatch(holder.text) if holder else None
    if holder and pair and pair["key"] in TEXT_KEYS and pair["value"][:1] in ("", "#"):
        key = holder.span(pair, "key")
        message = f"YAML reads the lines under '{pair['key']}' as keys or a list. Write |- after its colon."
        yield Problem("syntax", message, key, fix=as_block(key))


def as_block(key: Span) -> Fix:
    return Fix("Make it a block of text", (insertion(key.end + 1, " |-"),))


def missing_quotes_in_flow(lines: YamlLines, line: YamlLine) -> Iterator[Problem]:
    """In `{ key: value }`, a value runs to the next known key, less the brackets that it did not open."""
    if not (opening := _FLOW_START.match(line.text)) or opening["key"] in TEXT_KEYS:
        return
    end = lines.last_under(line, line.indent).end
    keys: list[re.Match[str]] = []
    for found in _FLOW_KEY.finditer(lines.text, line.start + opening.end() - 1, end):
        # A shape's own fields may have any name.
        shape = lines.text[keys[-1].end() : found.end()] if keys and keys[-1]["key"] == "format" else ""
        if found["key"] in ALL_KEYS and not _is_open(shape):
            keys.append(found)
    for key, following in itertools.zip_longest(keys, keys[1:]):
        value = _without_closers(lines.text[key.end() : following.start() if following else end])
        is_quoted = value[:1] in ("'", '"')
        is_suspect = not _CLOSED.fullmatch(value) if is_quoted else _UNSAFE_IN_FLOW.search(value)
        if key["key"] in TEXT_KEYS and is_suspect:
            yield _mended(key["key"], value, key.end())


def _is_open(value: str) -> bool:
    return value.count("{") > value.count("}")


def _without_closers(value: str) -> str:
    value = COMMENT.sub("", value.rstrip()).rstrip(", \t\r\n")
    unopened = sum(map(value.count, "}]")) - sum(map(value.count, "{["))
    while unopened > 0 and value.endswith(("}", "]")):
        value, unopened = COMMENT.sub("", value[:-1].rstrip()).rstrip(", \t\r\n"), unopened - 1
    return value


def _mended(key: str, value: str, start: int) -> Problem:
    span = Span(start, start + len(value))
    if value[:1] in ("'", '"'):
        return _broken_quotes(value, span)
    mended = in_quotes(value)
    if not re.search(r":(?:\s|$)", value):
        if not value[:1].isalnum():
            what = f"starts with {value[:1]!r}"
        else:
            what = "has ' #'" if " #" in value else "has brackets"
        code, cause = "syntax", f"A value that {what} needs quotes"
    elif key == "format":
        code, cause = "unquoted-colon", "YAML reads a shape's ': ' as its own. Put the shape in quotes"
    else:
        code, cause = "unquoted-colon", "YAML reads this ':' as the end of a key. Put the value in quotes"
    return Problem(
        code, f"{cause}: {_example(mended)}", span, fix=Fix(QUOTE_IT, (Replacement(span, mended),))
    )


def _broken_quotes(value: str, span: Span) -> Problem:
    quote = value[0]
    if _UNCLOSED.fullmatch(value):
        fix = Fix("Close the quote", (insertion(span.end, quote),))
        return Problem("unclosed-quote", "This quote is never closed.", span, fix=fix)
    value = value[: value.rindex(quote) + 1] if re.search(rf"{quote}\s+#[^{quote}]*$", value) else value
    span = Span(span.start, span.start + len(value))
    mended = in_quotes(value[1:-1] if value.endswith(quote) else value)
    if quote == '"' and "\\" in value:
        message = f"In double quotes, a backslash starts an escape. Use single quotes: {_example(mended)}"
    else:
        message = f"The quotes end before the value does. Write: {_example(mended)}"
    return Problem("syntax", message, span, fix=Fix("Mend the quotes", (Replacement(span, mended),)))


def _example(mended: str) -> str:
    return head(one_line(mended), 120)
