"""A user's message as sentences, apart from what they pasted or quoted in it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from compactd.patterns import lazy_pattern

# What is marked as somebody else's text. An opening fence with no end takes the rest of the message.
_MARKED = lazy_pattern(
    r"^[ \t]*+(```|~~~).*?(?:^[ \t]*+\1[`~]*+[ \t\r]*+$|\Z)|```.*?```|\"\"\".*?\"\"\"|^[ \t]*+>[^\n]*"
    r"|^-{3,}+\r?\n.{0,20000}?\n-{3,}+\r?$",
    re.S | re.M,
)
_MARKS = ("```", "~~~", '"""', ">", "---")
_OPENING_TAG = lazy_pattern(r"^[ \t]*+<([A-Za-z][\w-]{0,40})(?:\s[^<>\n]{0,300})?>", re.M)
_CLOSING_TAG = lazy_pattern(r"</([A-Za-z][\w-]{0,40})>")
# Looking for this first, like the opening lookaheads below, only spares other text the alternatives.
_QUOTATION_MARK = lazy_pattern(r"[\"“„«「`'‘]")
_QUOTATION = lazy_pattern(
    r"(?=[\"“„«「`'‘])(?:"
    r'(?<!\w)"[^"]{1,4000}"|“[^“”]{1,4000}”|„[^„“”]{1,4000}[“”]|«[^«»]{1,4000}»'
    r"|「[^「」]{1,4000}」|`[^`\n]+`"
    r"|(?<!\w)['‘](?:[^'‘’\n]|(?<=\w)['’](?=\w)){1,600}['’](?!\w))"
)
_MACHINE_LINE = lazy_pattern(
    r"\s*(?:[$#%❯➜⎿│┃├└╭╰⏺●✓✗✘×+|{}\]]|//|/\*|@@|-{3}|={3}|\[?\d{1,4}[-/:]\d\d[-/:]\d|at \S+ \(|File \""
    r"|\[?(?:ERROR|WARN|WARNING|INFO|DEBUG|FAIL|FAILED|FATAL|npm)\b|\w*(?:[Ee]rror|Exception|[Ww]arning|hint)"
    r"(?:\[\w+\]| \w+\d)?:|\S+:\d+[:)]|\d+\s*[|→])"
    r"|\[[\w.:-]+\] \w|.*[{}]\s*$|.*\);\s*$|.*['\"],\s*$"
)
_MAIL_HEADER = lazy_pattern(r"(?:from|subject|von|betreff|de|asunto|objet|от|тема|发件人|件名)\s?[:：]", re.I)
# Words with which people hand over somebody else's text.
_REPORTS = lazy_pattern(
    r"\b(?:sa(?:ys?|id)|wr(?:ote|ites)|reads|sent|replied|got|getting|prints?|pasted?|pasting|forward(?:ed|ing)"
    r"|fwd|copied|found|here(?:['’]s| is| are)|below|following|this|e-?mail|message|readme|docs?|page|article"
    r"|ticket|issue|comments?|review|output|logs?|error|translate|summari[sz]e|proofread"
    r"|dice|dijo|escribió|correo|mensaje|esto|este|diz|disse|dit|écrit|voici|ceci|sagt|schreibt|schrieb|steht"
    r"|hier|folgende\w*|ecco|пиш[еу]т|написа\w+|письмо|вот)\b"
    r"|说|写道|如下|以下|邮件|这[是段个]|書いて|メール|次の|다음|메일",
    re.I,
)
_SPEAKS = lazy_pattern(
    r"\b(?:sa(?:ys?|id)|wr(?:ote|ites)|reads|replied|dice|dijo|escribió|diz|dit|écrit|sagt|schreibt|schrieb"
    r"|пиш[еу]т|написа\w+|(?:translate|proofread|summari[sz]e|rephrase)\b[^:\n]{0,40})\s?:"
    r"|(?:说|写道)[:：]",
    re.I,
)
# The user's own rules may follow a colon too.
_OWN = lazy_pattern(
    r"\b(?:i(?: (?:already|just))? (?:said|wrote)|(?:my|our|ground|house|some|few|these|following|the) "
    r"(?:\w+ )?(?:rules|conventions|constraints|preferences|requirements)|remember|in mind|from now on"
    r"|reglas|regras|règles|regeln|regole|правила)\b|规则|ルール|규칙",
    re.I,
)
_POINTS = lazy_pattern(
    r"\b(?:below|following|pasted?|pasting|here(?:['’]s| is)|abajo|siguiente|unten|ci-dessous|ниже)\b"
    r"|\b(?:this|esto|ceci|это)\.$|以下|下面",
    re.I,
)
# How a user takes up their own words again, in a last paragraph.
_RESUMES = lazy_pattern(
    r"(?:also|and|oh|btw|by the way|anyway|one more|can you|could you|please fix|fix|y|por cierto"
    r"|und|übrigens|et|au fait|и|кстати)\b|另外|对了|あと|ちなみに",
    re.I,
)
_LABEL = lazy_pattern(r"\w+(?: \w+){0,2}:?\s*", re.ASCII)
_INDENT = lazy_pattern(r"(?:  |\t)\s*+(?![-*•] |\d{1,2}[.)] )")
_ITEM = lazy_pattern(r"\s*(?:[-*•]|\d{1,2}[.)])\s+")
_END = lazy_pattern(
    r"(?=[.!?।؟。！？\0])(?:"
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\bz\.B)(?<!\b\w)[.!?।؟]+[)\]]?(?=\s)|[。！？]+|\0(?=\s))"
)
_CLAUSE_END = lazy_pattern(r"[;；]|[,，、](?!\d)")
_FOUR_LETTERS = lazy_pattern(r"(?:[\W\d_]*+[^\W\d_]){4}")

_LONGEST_SENTENCE = 400
# Few people type more. Of a longer message, only the first and last paragraphs are taken as typed.
_TYPED_CHARS = 2_500
# Of a longer one, the middle is a paste beyond doubt.
_READ_CHARS = 24_000
_WRAPPED_LINE, _PASTED_LINES = 60, 3
# What stands in place of a marked paste.
_BLOCK = "\0"


class Sentence(NamedTuple):
    # Exactly as in the message.
    text: str
    # Nothing marks it as a paste, but it stands where pastes do. Only a model can tell.
    may_be_pasted: bool = False
    # The sentence that introduces the list of which it is an item.
    lead: str = ""


def typed_sentences(message: str) -> list[str]:
    return [sentence.text for sentence in sentences(message) if not sentence.may_be_pasted]


def sentences(message: str) -> Iterator[Sentence]:
    lines, lead = list(_lines(_without_marked(message))), ""
    for line, may_be_pasted in _prose(lines):
        item = _ITEM.match(line)
        lead = lead if item else ""
        for text in _split(line[item.end() if item else 0 :]):
            # All the rest of the line is theirs too.
            if (":" in text or "：" in text) and text[-1] not in ":：":
                may_be_pasted |= bool(_SPEAKS.search(text)) and not _is_own(text)
            yield Sentence(text, may_be_pasted or _is_mostly_quoted(text), lead)
            lead = text if text.endswith((":", "：")) and not item else lead


def _without_marked(message: str) -> str:
    message = message.removeprefix("\ufeff")
    if any(mark in message for mark in _MARKS):
        message = _without_elements(_MARKED.sub(f"\n{_BLOCK}\n", message))
    if len(message) > _READ_CHARS:
        # The braces make the two lines that are cut look like code.
        message = f"{message[: _READ_CHARS // 2]}{{\n}}{message[-_READ_CHARS // 2 :]}"
    return _QUOTATION.sub(lambda found: f"\n{_BLOCK}\n" if "\n" in found[0] else found[0], message)


def _without_elements(message: str) -> str:
    last_closed, parts, start = {tag[1]: tag.start() for tag in _CLOSING_TAG.finditer(message)}, [], 0
    for tag in _OPENING_TAG.finditer(message) if last_closed else ():
        if start <= tag.start() < last_closed.get(tag[1], 0):
            parts.append(message[start : tag.start()])
            start = message.index(closing := f"</{tag[1]}>", tag.start()) + len(closing)
    return f"\n{_BLOCK}\n".join([*parts, message[start:]])


def _prose(lines: list[str]) -> Iterator[tuple[str, bool]]:
    """The lines that no program wrote, and whether each may be pasted."""
    filled = [place for place, line in enumerate(lines) if line.strip()]
    breaks = [place for place, line in enumerate(lines) if not line.strip(f"{_BLOCK} \t\r")]
    first_break, last_break = (breaks[0], breaks[-1]) if breaks else (1, len(lines) - 2)
    is_long = sum(len(line) for line in lines if not _MACHINE_LINE.match(line)) > _TYPED_CHARS
    indented = {place for place in filled if place and _INDENT.match(lines[place])}
    # A terminal indents all of a copied text but its first line.
    is_copied = len(indented) > 1 and sum(lines[n][0] == " " for n in filled) >= max(3, 0.7 * len(filled))
    # Once somebody else's prose has begun, nothing says where it ends.
    is_announced = has_begun = is_mail = follows_log = False
    for place, line in enumerate(lines[: filled[-1] + 1] if filled else ()):
        if not line.strip():
            follows_log = False
        elif line == _BLOCK or _MACHINE_LINE.match(line):
            is_layout = line.startswith(("#", "-", "="))
            is_announced &= has_begun or is_layout
            follows_log = line != _BLOCK and not is_layout
        else:
            is_mail |= bool(_MAIL_HEADER.match(line))
            if place == last_break + 1 and has_begun and _RESUMES.match(line):
                is_announced = False
            has_begun = is_announced or is_mail
            is_inside = (is_long and first_break <= place <= last_break) or len(line) > _TYPED_CHARS
            is_output = place in indented or (follows_log and place < filled[-1] and lines[place + 1].strip())
            is_label = place < filled[-1] and _LABEL.fullmatch(line) and _MACHINE_LINE.match(lines[place + 1])
            yield line, bool(has_begun or is_inside or is_copied or is_output or is_label)
            is_announced |= _announces(line, sum(other > place for other in filled[-_PASTED_LINES:]))


def _announces(line: str, lines_left: int) -> bool:
    has_colon = line.rstrip().endswith((":", "："))
    if not has_colon and lines_left < _PASTED_LINES:
        return False
    last = _END.split(line.strip().rstrip(".?!。？") + ".")[-1]
    return bool((_REPORTS if has_colon else _POINTS).search(last)) and not _is_own(last)


def _is_own(lead: str) -> bool:
    return bool(_OWN.search(lead)) and not re.search(r"(?i)\b(?:their|his|her|rules from)\b", lead)


def _lines(message: str) -> Iterator[str]:
    """A sentence that was wrapped by hand stays one line."""
    held: list[str] = []
    for line in message.split("\n"):
        last = held[-1].rstrip() if held else ""
        goes_on = (
            len(last) >= _WRAPPED_LINE and (last[-1].isalpha() or last[-1] == ",") and line[:1].islower()
        )
        if held and not (goes_on and not _MACHINE_LINE.match(last) and not _MACHINE_LINE.match(line)):
            yield "\n".join(held)
            held = []
        held.append(line)
    yield "\n".join(held)


def _split(line: str) -> Iterator[str]:
    """Never within a quotation, whose sentences would then pass for the user's."""
    masked = _QUOTATION.sub(_mask, line)
    start = 0
    for end in [*(found.end() for found in _END.finditer(masked)), len(line)]:
        while end - start > _LONGEST_SENTENCE:
            clauses = [
                found.end() for found in _CLAUSE_END.finditer(masked, start, start + _LONGEST_SENTENCE)
            ]
            cut = clauses[-1] if clauses else masked.rfind(" ", start + 1, start + _LONGEST_SENTENCE)
            if cut <= start:
                break
            yield from _with_words(line[start:cut])
            start = cut
        if end - start <= _LONGEST_SENTENCE:
            yield from _with_words(line[start:end])
        start = end


def _mask(quotation: re.Match[str]) -> str:
    return "_" * (len(quotation[0]) - 1) + ("\0" if quotation[0][-2] in ".!?" else "_")


def _with_words(text: str) -> list[str]:
    """A lone word, path or command is no sentence."""
    text = text.strip()
    return (
        [text] if _FOUR_LETTERS.match(text) and (" " in text or not text.isascii() or text[-1] == ":") else []
    )


def unquoted(sentence: str) -> str:
    """The user's own part of it."""
    return _QUOTATION.sub(" `` ", sentence) if _QUOTATION_MARK.search(sentence) else sentence


def _is_mostly_quoted(sentence: str) -> bool:
    quotations = [found[0] for found in _QUOTATION.finditer(sentence) if found[0][0] != "`"]
    has_statement = any(len(each.split()) > 4 for each in quotations)
    return sum(map(len, quotations)) > (0.4 if has_statement else 0.7) * len(sentence)
