"""Names in source code, found without parsing it."""

import functools
import re

_WORD_BYTES = bytes(b if chr(b).isascii() and (chr(b).isalnum() or b == 95) else 32 for b in range(256))
_COMPOUND = re.compile(rb"[a-z][A-Z]|[A-Za-z0-9]_[A-Za-z]")
_RANDOM = re.compile(rb"\d+\D+\d+\D+\d|^\d")
_DEFINITION = re.compile(
    r"\n(?:[ \t]{0,8}(?:export (?:default )?|pub(?:\(\w+\))? |async |abstract |public |private |static ){0,3}"
    r"(?:def|class|function|func(?: \([^)\n]{0,60}\))?|fn|interface|struct|enum|trait|type)"
    r"|(?:export |pub )?(?:const|var|let)) ([A-Za-z_]\w{2,60})"
)
# Every programmer knows these, so listing them tells the agent nothing.
_STANDARD = frozenset(
    b"toString forEach indexOf lastIndexOf startsWith endsWith toLowerCase toUpperCase parseInt parseFloat "
    b"isArray setTimeout clearTimeout setInterval clearInterval findIndex padStart padEnd toFixed toBe "
    b"toEqual toContain node_modules HasPrefix HasSuffix TrimSpace __init__ __name__ __main__".split()
)
_LONGEST_TEXT = 200_000


def compound_names(text: str) -> list[str]:
    """The camelCase and snake_case words of `text`. Other words cannot be told from prose."""
    words = set(text[:_LONGEST_TEXT].encode(errors="replace").translate(_WORD_BYTES).split())
    return list(filter(None, map(_as_name, words)))


@functools.lru_cache(maxsize=65_536)
def _as_name(word: bytes) -> str:
    usable = 5 <= len(word) <= 60 and _COMPOUND.search(word) and not _RANDOM.search(word)
    return word.decode() if usable and word not in _STANDARD else ""


def defined_names(code: str) -> list[str]:
    return [name for name in _DEFINITION.findall(f"\n{code[:_LONGEST_TEXT]}") if not name.startswith("__")]
