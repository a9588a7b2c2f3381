"""A `glob`, as the regular expression that finds such paths in any text."""

import re

from compactd.patterns import lazy_pattern

_NAME, _PATH = r"[\w.@~+-]", r"[\w.@~+/\\-]"
_FOLDERS = rf"(?:{_PATH}*[/\\])?"
_PIECE = lazy_pattern(r"\*\*/|\*\*|\*(?=\.)\.|\{[^{}]*\}|\[[^\]\\]+\]|.", re.S)
# `*.py` asks for a name before the dot, or it would find the words "ending in .py".
_PIECES = {
    "**/": _FOLDERS,
    "**": f"{_PATH}*",
    "*.": rf"{_NAME}*(?<=\w)\.",
    "*": f"{_NAME}*",
    "?": _NAME,
    "/": r"[/\\]",
}
_LOOKS_LIKE_ONE = lazy_pattern(r"(?=\*|.*\*\*|.*[/_]\*\.[\w{])[\w*?./{}, -]*")


def glob_pattern(glob: str) -> str:
    """A path may be absolute, so the glob may begin in any folder. The entry is the whole path."""
    return rf"(?<!{_PATH}){_FOLDERS}{_translated(glob.removeprefix('./'))}(?<!\.)(?![\w/-]|\.\w)"


def looks_like_glob(pattern: str) -> bool:
    return bool(_LOOKS_LIKE_ONE.fullmatch(pattern))


def _translated(glob: str) -> str:
    def piece(found: re.Match[str]) -> str:
        text = found[0]
        if len(text) > 1 and text[0] == "{":
            return f"(?:{'|'.join(_translated(option.strip()) for option in text[1:-1].split(','))})"
        if len(text) > 1 and text[0] == "[":
            return re.sub(r"^\[!", "[^", text)
        return _PIECES.get(text) or re.escape(text)

    return _PIECE.sub(piece, glob)
