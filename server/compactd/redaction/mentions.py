"""Passwords that stand near a word for one, in a sentence of any language or in a script that fills a form.

Nothing says which word is the value, so it must look made up, and like nothing else that people write.
"""

from collections.abc import Iterable, Iterator

from compactd.redaction import looks
from compactd.redaction.page import Page, Span, compiled

# Stems, in lower case.
_IN_LATIN_SCRIPT = (
    *("passw", "passph", "passord", "kennwort", "wachtwoord", "mot de passe", "contrase", "senha"),
    *("heslo", "adgangskode", "salasana", "jelsz", "parola", "kata sandi"),
)
# `Page.lowered` has `?` for each letter beyond ASCII.
_WITH_ACCENTS = ("has?o", "l?senord", "?ifre", "m?t kh?u")
_IN_OTHER_SCRIPTS = (
    "密码|密碼|口令|パスワード|비밀번호|암호|[Пп]арол|[Κκ]ωδικ|كلمة (?:ال)?(?:مرور|سر)|رمز|סיסמ|पासवर्ड|รหัสผ่าน"
)
_ONE_LETTER_OF_EACH = "密令ワ밀암лωمסवผ"
# These only suggest one, so the word must have a symbol too, or be offered as a value.
_OF_LOGGING_IN = (
    "log in",
    "logging in",
    "sign in",
    "sudo",
    "creds",
    "pwd",
    "encrypted",
    "getconnection",
    "wifi",
)
HINTS = frozenset((*_IN_LATIN_SCRIPT, *_WITH_ACCENTS, *_OF_LOGGING_IN))
_OFFERED = r"""(?:\b(?:use|try) | / |, ["'])\Z"""
_BEFORE_CHARS, _AFTER_CHARS = 50, 90
# A word between spaces or quotes. A bracket, a slash or `=` in it makes it code, a path or an assignment.
_WORD = r"""(?x) (?<![!#-&(-+\--9;-_a-~])
    (?P<word> [\w!@#$%^&*+~.-]{5,63} [\w!@#$%^&*+~] ) (?= [.,;:?)]{0,2}+ (?![!#-&(-_a-~]) | \{ )"""
# What follows these is whose password it is, or where.
_OF_OR_AT = r"""(?xi) \b(?: for | of | on | in | at | from | under | since | than | use?r(?:name)? | account
    | branch | f\?r | pour | para | voor ) :? [ ] ["'`]? \Z | [在于] \Z"""
_ORDINARY = r"""(?x)
    # A ticket, a commit, a ref, an address, a selector or option, a measure
    [A-Z]{2,10}-\d+ | [\da-f]{7,64} | m\d{9} | [\w.+-]+@[\w-]+\.[\w.]+ | [!#.$@&*-].* | \d.*
    # A name in code, a file, a package's version, and the word itself
    | [a-z]+[._-][\w.-]* | [A-Z\d_]+ | (?:[A-Za-z]{2,}+\d?)+ | [A-Za-z_.@-]+[!*+]*
    | [\w-]+\.[a-z]{1,5} | .*@\^?\d+\.\d.* | (?i:.*password.*)"""


def spans(page: Page) -> Iterator[Span]:
    for word, before, span in _words_near(page, _mentions(page)):
        if _is_made_up(word, before):
            yield span
    for word, before, span in _words_near(page, page.places_of(_OF_LOGGING_IN)):
        if (compiled("[!#$%&*@]").search(word) or compiled(_OFFERED).search(before)) and _is_made_up(
            word, before
        ):
            yield span


def _words_near(page: Page, positions: Iterable[int]) -> Iterator[tuple[str, str, Span]]:
    """On the same line, each once and with the text just before it."""
    done = 0
    for position in sorted(positions):
        start, end = max(done, position - _BEFORE_CHARS), position + _AFTER_CHARS
        start = page.text.rfind("\n", start, position) + 1 or start
        if (done := page.text.find("\n", position, end)) < 0:
            done = end
        for found in compiled(_WORD).finditer(page.text, start, done + 70):
            if found.start() < done:
                yield found["word"], page.text[max(0, found.start() - 12) : found.start()], found.span()


def _mentions(page: Page) -> Iterator[int]:
    is_ascii = page.text.isascii()
    yield from page.places_of(_IN_LATIN_SCRIPT if is_ascii else (*_IN_LATIN_SCRIPT, *_WITH_ACCENTS))
    if not is_ascii and any(letter in page.text for letter in _ONE_LETTER_OF_EACH):
        yield from (found.start() for found in compiled(_IN_OTHER_SCRIPTS).finditer(page.text))


def _is_made_up(word: str, before: str) -> bool:
    if compiled(_OF_OR_AT).search(before) or not looks.is_chosen(word):
        return False
    if word.isalnum() and word.islower() and before.endswith((" with ", " using ")):
        return False
    is_noise = len(word) >= 10 and not word.islower() and looks.is_random(word)
    return is_noise or not compiled(_ORDINARY).fullmatch(word)
