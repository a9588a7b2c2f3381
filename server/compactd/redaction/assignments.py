"""Values that are given a secret's name, in configuration, code, commands and prose.

How sure the name is (`names`), and how plainly the value is given to it (`forms`), decide how much the value
must look like a secret (`looks`).
"""

from collections.abc import Callable

from compactd.redaction import looks
from compactd.redaction.forms import LONG_BARE, REST_OF_NAME, Assignment, Given, assignment_at, how_given
from compactd.redaction.names import ENDINGS, STEMS, Holds, held_by
from compactd.redaction.page import Page, Span, compiled

_TESTS: dict[Holds, tuple[Callable[[str], bool], ...]] = {
    # As data; perhaps as code; in passing.
    Holds.PASSWORD: (looks.is_literal, looks.is_chosen, looks.is_token),
    Holds.SECRET: (looks.is_chosen, looks.is_chosen, looks.is_token),
    Holds.TOKEN: (looks.is_token, looks.is_token, looks.is_long_token),
    Holds.PERHAPS: (looks.is_long_token, looks.is_long_token, looks.is_long_token_but_no_id),
    Holds.SELDOM: (looks.is_long_token_but_no_id,) * 3,
}

_NAMES = {f"(?x){stem}{REST_OF_NAME}": hints for stem, hints in STEMS.items()}
HINTS = frozenset(hint for hints in STEMS.values() for hint in hints)
_NAME_CHARS = "abcdefghijklmnopqrstuvwxyz0123456789_.-"
_LONGEST_NAME = 60
_FEW_WORDS = r"(?:[A-Z]?[a-z]{2,9}+(?![a-z])|[\W_]){0,4}+"
_SETTER = r"(?:\A|\.)(?:set|with|[a-z]*(?:[Pp]assword|[Kk]ey|[Tt]oken|[Ss]ecret)\Z)"
_EXPRESSION = r"""(?x) [&*!@({\[]*
    (?P<variable> [A-Za-z_$][\w$]*+ (?: (?:\??\.|->|::) [A-Za-z_\#]\w*+ )*+ )
    (?P<operator> !?[(\[<{] | [=!]==? | (?<=[a-z])=(?=[A-Za-z]) )?"""


def spans(page: Page) -> list[Span]:
    name_ends = {end for name, hints in _NAMES.items() for _, end in page.matches(name, hints)}
    secrets: list[Span] = []
    done = 0
    for name_end in sorted(name_ends):
        if name_end <= done:
            continue
        name_start = _name_start(page.lowered, name_end)
        holds = held_by(page.text[name_start:name_end])
        if not holds or not (found := assignment_at(page.text, name_start, name_end)):
            continue
        is_long = not found.quote and found.end - found.start >= LONG_BARE
        if _is_secret(found, holds):
            rest = compiled(r"[\w+/=.~%-]+").match(page.text, found.end) if is_long else None
            done = rest.end() if rest else found.end
            secrets.append((found.start, done))
        elif is_long:
            done = found.end
    return secrets


def _name_start(lowered: str, end: int) -> int:
    earliest = max(0, end - _LONGEST_NAME)
    # `key` says little without the word before it, as in "API key".
    return earliest + len(lowered[earliest:end].removesuffix(" key").rstrip(_NAME_CHARS))


def _is_secret(found: Assignment, holds: Holds) -> bool:
    value = found.value
    if found.form == "scheme":
        return looks.is_token(value) or value.endswith("=")
    # Most of what follows such a name is a word or an identifier, which only a password can be.
    if holds is not Holds.PASSWORD and compiled(_FEW_WORDS).fullmatch(value):
        return False
    if found.form == "second":
        return found.name.lower().endswith(("auth", "credential", "credentials")) and looks.is_chosen(value)
    if found.form == "argument" and not _takes_argument(found):
        return False
    given = how_given(found)
    if not found.quote and _is_code(found, given):
        return False
    return _TESTS[_in_context(holds, found, given)][given](value) and not _is_label(found)


def _in_context(holds: Holds, found: Assignment, given: Given) -> Holds:
    if found.form == "described" and holds is not Holds.PASSWORD:
        return Holds.SELDOM
    if found.name == "key" and found.before.endswith(("?", "&")):
        return Holds.PERHAPS
    # People make up the tokens in their own env files.
    return Holds.SECRET if holds is Holds.TOKEN and given is Given.AS_DATA and found.name.isupper() else holds


def _takes_argument(found: Assignment) -> bool:
    """`setPassword("x")` and `define("PASSWORD", "x")` do. An item of a list does not take the next."""
    if found.before.endswith(('"', "'")):
        return "(" in found.before[-3:] or found.name.startswith("--")
    return compiled(_SETTER).search(found.name) is not None and not found.before.endswith(" ")


def _is_code(found: Assignment, given: Given) -> bool:
    """A call, an attribute, an element or another variable."""
    value = found.value
    if not (expression := compiled(_EXPRESSION).match(value)):
        return False
    variable = expression["variable"]
    # As `Summer.rain2024` does, and `hashlib.sha256` does not.
    ends_in_number = variable[-2:].isdigit() and looks.is_chosen(variable)
    if ends_in_number or (len(variable) >= 8 and looks.is_random(variable)):
        return False
    if expression["operator"]:
        # A generated password may hold a bracket too.
        is_noise = not compiled(r"[\"'.]").search(value) and looks.is_token(value)
        return len(variable) >= 3 and not looks.is_random(variable) and not is_noise
    if compiled(r"[A-Z]+(?:_[A-Z\d]+)+").fullmatch(value):
        return True
    if given is Given.AS_DATA or expression.end() < len(value.rstrip("!?")):
        return False
    is_namesake = found.link == " = " and sum(map(str.isdigit, value)) < 2 and _has_secret_word(value)
    return is_namesake or expression.start("variable") > 0 or not variable.isidentifier()


def _is_label(found: Assignment) -> bool:
    """Words that name a field, a route or a stored secret, or that are its caption in some language."""
    value, is_variable = found.value, found.name.isupper()
    if compiled(r"[\d!@#$%^&*+=~]").search(value) or looks.is_token(value):
        return False
    is_caption = not value.isascii() or (value.istitle() and bool(found.quote) and not is_variable)
    return is_caption or (_has_secret_word(value) and (bool(found.quote) or not is_variable))


def _has_secret_word(value: str) -> bool:
    return any(word in ENDINGS for word in looks.words(value))
