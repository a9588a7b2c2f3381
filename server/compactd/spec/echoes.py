"""One slip is one problem. What only follows from it is left out, since mending that would do harm."""

import posixpath
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from compactd.spec.document import Document
from compactd.spec.problem import Problem, Replacement, edited, shown
from compactd.spec.shape import ALL_KEYS


def without_key_echoes(
    document: Document, problems: list[Problem], problems_of: Callable[[str], list[Problem]]
) -> list[Problem]:
    """A wrong key is ignored, and so seems to leave things out. If that is an error, the key is the error."""
    problems = [_standing_for_missing(document, problem, problems) for problem in problems]
    strays = [p for p in problems if p.code == "unknown-key" and (p.meant or p.location[-1] == "pattern")]
    if not strays or len(strays) == len(problems):
        return problems
    renames = sorted({Replacement(stray.span, stray.meant) for stray in strays if stray.meant})
    left = {(p.code, p.location) for p in problems_of(edited(document.text, renames))}
    # A pattern that stands beside its `match`, and not under it, makes the extract seem a model's.
    left -= {("missing-key", (*stray.location[:-1], "description")) for stray in strays if not stray.meant}
    echoes = [p for p in problems if p.location and p not in strays and (p.code, p.location) not in left]
    fatal = {
        max(strays, key=lambda stray: _shared_steps(stray, echo))
        for echo in echoes
        if echo.severity == "error"
    }
    return [
        replace(p, severity="error", message=p.message.replace(" is ignored", "")) if p in fatal else p
        for p in problems
        if p not in echoes
    ]


def _standing_for_missing(document: Document, stray: Problem, problems: list[Problem]) -> Problem:
    """Such as `prompt`, in an extract that lacks its `description`."""
    at = stray.location
    if stray.code != "unknown-key" or stray.meant or at[-1] in ALL_KEYS:
        return stray
    beside = [p for p in problems if p.location[:-1] == at[:-1] and p != stray]
    missing = next((str(p.location[-1]) for p in beside if p.code == "missing-key"), None)
    fits = isinstance(document.get(*at), dict if missing == "extracts" else str)
    if not missing or not fits or any(p.code == "unknown-key" for p in beside):
        return stray
    return replace(stray, meant=missing, message=f"{stray.message} Did you mean {shown(missing)}?")


def _shared_steps(stray: Problem, echo: Problem) -> int:
    holder = stray.location[:-1]
    return len(holder) if echo.location[: len(holder)] == holder else -1


def without_syntax_echoes(document: Document, problems: list[Problem]) -> Iterator[Problem]:
    """Leave out what may only follow from a syntax error: a key seems missing if its line was unreadable."""
    half_typed = {problem.span for problem in document.problems if problem.code == "missing-colon"}
    lost_text = "\n".join(span.of(document.text) for span in document.lost)
    incomplete = set()
    for lost in document.lost:
        starts = ((span.start, at) for at, span in document.keys.items() if span.start <= lost.start)
        _, before = max(starts, key=lambda pair: pair[0], default=(0, ()))
        incomplete |= {before[:length] for length in range(len(before) + 1)}
    for problem in problems:
        at = problem.location
        match problem.code:
            case "missing-key":
                is_echo = at[:-1] in incomplete
            case "wrong-type" | "wrong-value":
                is_echo = at in incomplete and not document.get(*at)
            case "unknown-extract" | "critical-over-budget" | "empty-extract" | "nothing-to-remove":
                is_echo = at in incomplete
            case "dangling-source" | "unused-extract" if lost_text:
                path = document.get(*at) if at[-1] == "source" else document.get(*at, "persist")
                is_echo = posixpath.basename(str(path or at[-1])) in lost_text
            case _:
                is_echo = False
        if not is_echo and problem.span not in half_typed:
            yield problem
