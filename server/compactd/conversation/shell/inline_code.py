"""The files that Python or Node.js code writes, as far as its text shows. Agents edit with such scripts."""

import re

from compactd.patterns import lazy_pattern

_LITERAL = r"""(?:(?:pathlib\.)?Path\()?r?["']([^"'\\\n{}]{1,300})["']\)?"""
_TARGET = rf"(?:{_LITERAL}|\b([A-Za-z_]\w{{0,60}}+))"
_STATEMENT = lazy_pattern(
    rf"\b([A-Za-z_]\w{{0,60}}+) ?= ?(?:{_LITERAL}(?=[ \t\r]*(?:$|[;#])))?"
    rf"""|\bopen\({_TARGET}, ?(?:mode ?= ?)?["'][wax]b?\+?["']"""
    rf"|(?<![\w.])(?<!/ ){_TARGET}\.write_(?:text|bytes)\("
    rf"|\b(?:write|append)File(?:Sync)?\({_TARGET},",
    re.M,
)


def written_by_code(code: str) -> list[str]:
    """Paths that are given as a literal, or through a variable that was last set to one."""
    if "write" not in code and "open(" not in code and "appendFile" not in code:
        return []
    variables: dict[str, str] = {}
    paths = []
    for name, value, *targets in _STATEMENT.findall(code):
        if name:
            variables[name] = value
        else:
            paths.append("".join(targets[::2]) or variables.get("".join(targets[1::2]), ""))
    return [path for path in paths if path]
