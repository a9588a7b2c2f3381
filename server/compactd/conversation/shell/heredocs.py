"""Lifting here-documents out of a Bash command before it is parsed.

tree-sitter-bash 0.25 misreads common uses of them, such as `<<EOF 2>&1 | tail`, and they are long.
"""

import re

from compactd.patterns import lazy_pattern

_HEREDOC = lazy_pattern(r"""<<(?<!<<<)(-?)[ \t]*+(['"]?)\\?([A-Za-z_][\w.-]{0,60}+)\2""")
_MOST_HEREDOCS = 100
# What stands for a here-document, as the name of a file that is redirected to standard input.
_LIFTED = "compactd-heredoc-"
_SUBSTITUTED_HEREDOC = lazy_pattern(rf"\$\(\s*cat\s+<{_LIFTED}(\d{{1,3}})\s*\)")


def fed_by(target: str, heredocs: list[str]) -> str:
    """The here-document that a redirection's target stands for, if any."""
    return _heredoc(target.removeprefix(_LIFTED), heredocs) if target.startswith(_LIFTED) else ""


def substituted(word: str, heredocs: list[str]) -> str:
    """With its text in place of `$(cat <<EOF …)`."""
    if not heredocs or _LIFTED not in word:
        return word
    return _SUBSTITUTED_HEREDOC.sub(lambda found: _heredoc(found[1], heredocs).rstrip("\n"), word, 1)


def spelt_out(text: str, heredocs: list[str], chars: int) -> str:
    """Of a part of what `lifted` gave, for a reader: with the start of each here-document in its place."""
    starts = [body.lstrip().partition("\n")[0][:chars] + "…" for body in heredocs] if _LIFTED in text else []
    text = _SUBSTITUTED_HEREDOC.sub(lambda found: _heredoc(found[1], starts), text)
    return re.sub(rf"<{_LIFTED}(\d+)", lambda found: f"<< {_heredoc(found[1], starts)}", text)


def _heredoc(number: str, heredocs: list[str]) -> str:
    return next((body for rank, body in enumerate(heredocs) if str(rank) == number), "")


def lifted(command: str) -> tuple[str, list[str]]:
    """The command without them, and their bodies."""
    pieces, bodies = [], list[str]()
    # Text before `done` is in `pieces`. A body starts at the next line, or after the body before it.
    done = searched = line_end = resume = 0
    for _ in range(_MOST_HEREDOCS):
        opening = _HEREDOC.search(command, searched)
        if resume and (not opening or opening.start() > line_end):
            pieces.append(command[done:line_end])
            done = searched = resume
            resume, opening = 0, _HEREDOC.search(command, searched)
        if not opening or (line_end := command.find("\n", opening.end())) < 0:
            break
        searched, start = opening.end(), resume or line_end
        end = _closing_line(command, opening[3], start)
        # With no closing line it is more likely a shift, or a quotation, than a here-document left open.
        if end or opening[2]:
            body_end, resume = end or (len(command), len(command))
            pieces += (command[done : opening.start()], f" <{_LIFTED}{len(bodies)} ")
            bodies.append(command[start + 1 : body_end])
            done = searched
    if resume:
        return "".join([*pieces, command[done:line_end], command[resume:]]), bodies
    return "".join([*pieces, command[done:]]), bodies


def _closing_line(command: str, word: str, start: int) -> tuple[int, int] | None:
    """Where the line starts, and where its word ends. A quote may close there too, as in `sh -c '…EOF'`."""
    place = start
    while (place := command.find(word, place + 1)) >= 0:
        line_start, end = command.rfind("\n", max(start, place - 40), place) + 1, place + len(word)
        if line_start and not command[line_start:place].strip() and command[end : end + 1] in "\r\n)'\"":
            return line_start, end
    return None
