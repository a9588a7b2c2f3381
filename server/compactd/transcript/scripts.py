"""The files that a Python script writes, as far as its text shows. Agents without an edit tool use these."""

import re

_LITERAL = r"""(?:(?:pathlib\.)?Path\()?r?["']([^"'\\\n{}]{1,300})["']\)?"""
_TARGET = rf"(?:{_LITERAL}|\b([A-Za-z_]\w{{0,60}}+))"
_STATEMENT = re.compile(
    rf"\b([A-Za-z_]\w{{0,60}}+) ?= ?(?:{_LITERAL}(?=[ \t\r]*(?:$|[;#])))?"
    rf"""|\bopen\({_TARGET}, ?(?:mode ?= ?)?["'][wax]b?\+?["']"""
    rf"|(?<![\w.])(?<!/ ){_TARGET}\.write_(?:text|bytes)\(",
    re.M,
)


def written_by_python(code: str) -> list[str]:
    """Paths that are given as a literal, or through a variable that was last set to one."""
    variables: dict[str, str] = {}
    paths = []
    for name, value, opened, opened_name, written, written_name in _STATEMENT.findall(code):
        if name:
            variables[name] = value
        else:
            paths.append(opened or written or variables.get(opened_name or written_name, ""))
    return [path for path in paths if path]
