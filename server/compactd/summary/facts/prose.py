"""A text as passages that can each be quoted or left out: paragraphs, list items and short code.

No sentence is cut or reworded. Only Markdown's marks go.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from itertools import accumulate
from typing import Literal, NamedTuple

from compactd.patterns import lazy_pattern

Shape = Literal["prose", "item", "code"]

LEAD_SEPARATOR = " > "
_HEADING = lazy_pattern(r"#{1,6} +(.*)|\*\*([^*]{2,80})\*\*:?$")
_TITLE = lazy_pattern(r"#{1,6} ")
_ITEM = lazy_pattern(r"(?:[-*+•] +|(\d{1,3}[.)] +))(.*)")
# Code is matched only so that it can be put back as it was.
_BOLD = lazy_pattern(r"(`[^`]{1,400}`)|\*\*")
_LINK = lazy_pattern(r"(`[^`]{1,400}`)|\[([^\]\n]{1,200})\]\((?!https?:)[^)\n]{1,400}\)")
_SENTENCE_END = lazy_pattern(r"([.!?](?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)(?<!^\d\.)) +(?=[^a-z])|([。！？])")
# A line of a tag or of an app's directive, or one with no word.
_MARKUP = lazy_pattern(r"</?[\w-]+[^>]*>$|::[\w-]+\{|\W*$")
_EMPTY_HEADING = lazy_pattern(
    r"(?:(?:\w+ )?summary|overview|changes(?: made)?|what (?:I did|changed|was done)|done|notes?|details"
    r"|key changes|results?|here(?:['’]s| is| are) .*)\W*",
    re.I,
)
_LEAD_CHARS, _PASSAGE_CHARS, _LONGEST, _SHORT_ITEM_CHARS = 90, 220, 700, 70
_CODE_LINE_CHARS, _CODE_CHARS = 10, 280


class Paragraph(NamedTuple):
    text: str
    # The heading and the words that introduce it. Without them, an item may say the opposite of its meaning.
    lead: str
    shape: Shape
    # Consecutive for passages with nothing left out between them.
    number: int
    # Whether more stood under its lead, before it and after it.
    follows: bool = False
    precedes: bool = False


def paragraphs(
    text: str, is_filler: Callable[[str], object] = lambda _: False, code_chars: int = _CODE_CHARS
) -> list[Paragraph]:
    """Without the sentences of its paragraphs that are filler."""
    reader = _Reader(is_filler, code_chars)
    # The only heading of its level, if it opens the text, is its title.
    if (title := _TITLE.match(text)) and f"\n{title[0]}" not in text:
        reader.title_level = len(title[0]) - 1
    for line in text.split("\n"):
        if stripped := line.strip():
            reader.read(stripped, is_indented=line.startswith(("  ", "\t")))
        else:
            reader.is_in_paragraph = False
    reader.end_code()
    if not any(reader.numbers):
        return reader.found
    spans = defaultdict[str, list[int]](list)
    for lead, numbers in reader.numbers.items():
        for outer in accumulate(lead.split(LEAD_SEPARATOR), lambda a, b: f"{a}{LEAD_SEPARATOR}{b}"):
            spans[outer] += numbers[:1] + numbers[-1:]
    ends = {lead: (min(span), max(span)) for lead, span in spans.items() if lead and span}
    return [
        each._replace(follows=first < each.number, precedes=last > each.number)
        for each in reader.found
        for first, last in [ends.get(each.lead, (each.number, each.number))]
    ]


def sentences_of(text: str) -> list[str]:
    return _SENTENCE_END.sub(_broken, text).rstrip("\n").split("\n")


def _broken(end: re.Match[str]) -> str:
    return f"{end[1] or end[2]}\n"


class _Reader:
    def __init__(self, is_filler: Callable[[str], object], code_chars: int) -> None:
        self._is_filler, self._code_chars, self._number = is_filler, code_chars, 0
        self.found: list[Paragraph] = []
        # From the outside in: a `#` heading, a line in bold or one that ends in a colon, and a list item.
        self._heading = self._introduction = self._parent = ""
        self._has_introduced = self.is_in_paragraph = False
        # By level, the `#` headings that are open; and by lead, all that stood under it, quotable or not.
        self._outline: dict[int, str] = {}
        self.title_level = 1
        self.numbers = defaultdict[str, list[int]](list)
        # The fence that is open, and the lines inside it.
        self._fence = ""
        self._code: list[str] = []

    def read(self, line: str, is_indented: bool) -> None:
        goes_on, self.is_in_paragraph = self.is_in_paragraph, False
        if self._fence:
            if line.startswith(self._fence):
                self.end_code()
            else:
                self._code.append(line)
        elif line.startswith(("```", "~~~")):
            self._fence = line[: len(line) - len(line.lstrip("`~"))]
        elif line[0] == "|":
            self._row(line)
        elif heading := _HEADING.fullmatch(line):
            title = _plain(heading[1] or heading[2] or "").rstrip(":")
            title = "" if len(title) > _PASSAGE_CHARS or _EMPTY_HEADING.fullmatch(title) else title
            self._introduction = title if heading[2] else ""
            if not heading[2]:
                self._open(title, level=len(line) - len(line.lstrip("#")))
            self._parent, self._has_introduced = "", False
        elif item := _ITEM.fullmatch(line):
            self._item(_plain((item[1] or "") + item[2]), is_indented)
        elif is_indented and self._parent:
            self._item(_plain(line), is_indented)
        elif not _MARKUP.match(line):
            self._paragraph(_plain(line), goes_on)

    def end_code(self) -> None:
        code, self._code, self._fence = self._code, [], ""
        if code and sum(len(line) + _CODE_LINE_CHARS for line in code) <= self._code_chars:
            self._add(f"`{' ⏎ '.join(code)}`", "code", self._parent)
        elif 2 * sum(
            line[0].isalpha() and line.count(" ") > 5 and line[-1] not in ";{}," for line in code
        ) > len(code):
            # A draft, such as a commit message.
            self._grouped(sentences_of(" ".join(code)), "code", self._parent)
        elif code:
            self._next(self._parent)

    def _open(self, title: str, level: int) -> None:
        """Under "Rejected", the heading "Use Redis" says the opposite. A document's title adds nothing."""
        self._outline = {n: text for n, text in self._outline.items() if self.title_level < n < level}
        self._outline[level] = title
        self._heading = LEAD_SEPARATOR.join(filter(None, self._outline.values()))

    def _item(self, text: str, is_nested: bool) -> None:
        if not is_nested:
            self._parent = text.rstrip(":") if len(text) <= _LEAD_CHARS else ""
        if is_nested or not (text.endswith(":") and self._parent):
            parts = sentences_of(text) if len(text) > _PASSAGE_CHARS else [text]
            self._grouped(parts, "item", self._parent if is_nested else "")

    def _row(self, line: str) -> None:
        if line.strip("|-: "):
            self._add(" | ".join(map(str.strip, _plain(line).strip("|").split("|"))), "item")
        elif self.found and " | " in self.found[-1].text:
            # The row before this rule was the table's head.
            self.numbers[self.found[-1].lead].pop()
            self._introduction = self.found.pop().text

    def _paragraph(self, text: str, goes_on: bool) -> None:
        if self._has_introduced and not goes_on:
            self._introduction = ""
        self._parent, self.is_in_paragraph = "", True
        *before, last = sentences_of(text)
        if not (last.endswith((":", "：")) and len(last) <= _PASSAGE_CHARS):
            self._grouped([*before, last], "prose")
            return
        self._grouped(before, "prose")
        is_empty = self._is_filler(last) or _EMPTY_HEADING.fullmatch(last)
        # It may well introduce nothing that is shown, as when a call follows.
        if not is_empty and last.count(" ") > 5:
            self._add(last, "prose")
        self._introduction, self._has_introduced = "" if is_empty else last[:-1], False

    def _grouped(self, sentences: list[str], shape: Shape, parent: str = "") -> None:
        group = ""
        for sentence in sentences:
            is_left_out = shape == "prose" and self._is_filler(sentence)
            is_question = sentence.endswith(("?", "？"))
            if is_left_out or is_question or len(group) + len(sentence) > _PASSAGE_CHARS:
                self._add(group, shape, parent)
                group = ""
            self._number += bool(is_left_out)
            group = "" if is_left_out else f"{group} {sentence}".lstrip()
        self._add(group, shape, parent)

    def _next(self, parent: str) -> str:
        """Count one more passage, and give its lead."""
        self._number, self._has_introduced = self._number + 1, True
        lead = LEAD_SEPARATOR.join(filter(None, (self._heading, parent or self._introduction)))
        self.numbers[lead].append(self._number)
        return lead

    def _add(self, text: str, shape: Shape, parent: str = "") -> None:
        if not text:
            return
        lead = self._next(parent)
        if self.found and self.found[-1].text.rstrip(":：") == (parent or self._introduction):
            # What introduced this has now become its lead.
            self.numbers[self.found.pop().lead].pop()
        last = self.found[-1] if self.found else None
        # Half of a short list would pass for all of it.
        is_short_item = shape == "item" and len(text) <= _SHORT_ITEM_CHARS and " | " not in text
        if (
            last
            and is_short_item
            and (last.lead, last.shape, last.number + 1) == (lead, shape, self._number)
            and len(last.text) + len(text) <= _PASSAGE_CHARS
        ):
            self._number -= 1
            self.numbers[lead].pop()
            self.found[-1] = last._replace(
                text=f"{last.text}{' ' if last.text[-1] in '.:,;' else '; '}{text}"
            )
        elif len(text) <= _LONGEST:
            self.found.append(Paragraph(text, lead, shape, self._number))


def _plain(text: str) -> str:
    text = _LINK.sub(lambda found: found[1] or found[2], text) if "](" in text else text
    if "**" not in text:
        return text
    return _BOLD.sub(lambda found: found[1] or "", text) if "`" in text else text.replace("**", "")
