"""Private keys that span lines.

A tool may put anything in front of a line: a number, a file's name, a diff mark, a quote. So the lines of a
key are found by themselves, as a series of base64 runs that are close together. A series is secret if a
private key's opening comes just before it or its closing just after, or if it begins as keys do. That also
covers a key that was cut short. Each run is replaced by itself, so the text keeps its lines.
"""

from collections.abc import Iterator

from compactd.redaction.looks import is_random
from compactd.redaction.page import Page, Span, compiled

_KIND = r"[A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?|OpenVPN Static key V1"
# PEM, OpenSSH, PGP, SSH2 and OpenVPN; then PuTTY.
_OPENING = rf"BEGIN (?:{_KIND}) ?----|Private-Lines: \d"
_CLOSING = rf"END (?:{_KIND}) ?----"
_HINTS = (
    "PRIVATE KEY",
    "Private-Lines",
    "Static key V1",
    "IBADANBg",
    "IBAAKC",
    "b3BlbnNzaC1rZXk",
    "CAQEE",
    "CAQAwBQ",
)
# How the base64 of a private key begins: PKCS #8, RSA, OpenSSH, EC and Ed25519.
_FIRST_RUN = r"MII...IBADANBg|MII...IBAAKC|b3BlbnNzaC1rZXktdjE|MH[cQ]CAQEE|MC4CAQAwBQ"
_OTHER_BLOCK = r"---- ?(?:BEGIN|END) |Private-Lines"
_RUN = r"(?<![\w.])[A-Za-z\d+/]{16,}+={0,2}"
# The short run that ends the key, and PGP's checksum.
_LAST_RUN = r"(?<![A-Za-z\d+/=])\+?((?:[A-Za-z\d+/=]{4}){1,4})(?=[\s\"',+\\]{0,12}$|[ ]-----)"
_LONGEST_GAP = 400
# Headers such as Proc-Type and Version come between the opening and the key.
_LINES_AFTER_OPENING, _LINES_BETWEEN = 7, 2


def spans(page: Page) -> Iterator[Span]:
    text = page.text
    if not any(hint in text for hint in _HINTS):
        return
    for series in _series(text):
        start, end = series[0][0], series[-1][1]
        before = text[max(0, start - _LONGEST_GAP) : start]
        after = text[end : end + _LONGEST_GAP]
        openings = list(compiled(_OPENING).finditer(before))
        is_opened = openings and _is_near(before[openings[-1].end() :].lstrip("-"), _LINES_AFTER_OPENING)
        closing = compiled(_CLOSING).search(after)
        if closing and _is_near(after[: closing.start()].rstrip("- "), _LINES_BETWEEN + 2):
            yield from series
            for last in compiled(_LAST_RUN).finditer(text, end, end + closing.start()):
                yield last.span(1)
        elif is_opened or compiled(_FIRST_RUN).match(text, start):
            yield from series


def _series(text: str) -> Iterator[list[Span]]:
    series: list[Span] = []
    for run in compiled(_RUN).finditer(text):
        if len(run[0]) < 64 and not is_random(run[0]):
            continue
        if series and not _is_near(text[series[-1][1] : run.start()], _LINES_BETWEEN):
            yield series
            series = []
        has_diff_mark = run[0].startswith("+") and len(run[0]) % 2 == 1
        series.append((run.start() + has_diff_mark, run.end()))
    if series:
        yield series


def _is_near(gap: str, lines: int) -> bool:
    return len(gap) <= _LONGEST_GAP and gap.count("\n") <= lines and not compiled(_OTHER_BLOCK).search(gap)
