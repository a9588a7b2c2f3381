"""Secrets in a table's column, whose name is in the heading: Markdown, CSV, or what a database prints."""

from collections.abc import Callable, Iterator

from compactd.redaction import looks
from compactd.redaction.names import Holds, held_by
from compactd.redaction.page import Page, Span, compiled

_TESTS: dict[Holds, Callable[[str], bool]] = {
    Holds.PASSWORD: looks.is_chosen,
    Holds.SECRET: looks.is_token,
    Holds.TOKEN: looks.is_token,
    Holds.PERHAPS: looks.is_long_token,
    Holds.SELDOM: looks.is_long_token_but_no_id,
}
# The end of a secret's name, where a cell ends too.
_LAST_IN_CELL = r"""(?:ke[yn]|ssword|ecret)s?["*`]{0,2}(?: ?[|,;\t\r?]|  | ?$)"""
HINTS = frozenset(("key", "ken", "ssword", "ecret"))
_HEADING = r"""[\w "*`|│,;\t\r.#-]{1,400}"""
_BORDERS = (r"[|│]", r"\t", r"[ ]{2,}", ",", ";")
_RULE = r"[-+=|:─┼├┤ \r]++"


def spans(page: Page) -> Iterator[Span]:
    if "\n" not in page.text:
        return
    done = 0
    for start, end in page.lines_with(_LAST_IN_CELL, HINTS):
        if start < done or not compiled(_HEADING).fullmatch(page.text, start, end):
            continue
        # A tool that numbers the lines puts a tab after each number, so any of these may be the border.
        for border in _BORDERS:
            names = [page.text[a:b].replace(" ", "_") for a, b in _cells(page.text, start, end, border)]
            columns = {
                n: holds for n, name in enumerate(names) if len(name) < 30 and (holds := held_by(name))
            }
            if len(names) < 2 or not columns:
                continue
            for row in _rows(page, end, border, len(names)):
                done = row[-1][1]
                yield from (
                    row[n] for n, holds in columns.items() if _TESTS[holds](page.text[slice(*row[n])])
                )


def _rows(page: Page, end: int, border: str, width: int) -> Iterator[list[Span]]:
    while end < len(page.text):
        start, end = page.line_at(end + 1)
        if compiled(_RULE).fullmatch(page.text, start, end):
            continue
        if len(cells := _cells(page.text, start, end, border)) != width:
            return
        yield cells


def _cells(text: str, start: int, end: int, border: str) -> list[Span]:
    cells, padding = [], ' \t\r"`'
    borders = [found.span() for found in compiled(border).finditer(text, start, end)]
    for stop, following in (*borders, (end, end)):
        cell = text[start:stop]
        first = stop - len(cell.lstrip(padding))
        cells.append((first, first + len(cell.strip(padding))))
        start = following
    return cells
