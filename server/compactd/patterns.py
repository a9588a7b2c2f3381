"""Regular expressions that are compiled when they are first used.

A hook's host waits for each one that is compiled, and most are not needed by any one hook.
"""

import re
from typing import Any, AnyStr, cast


class _Uncompiled:
    def __init__(self, source: str | bytes, flags: int) -> None:
        self.pattern, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, found := getattr(re.compile(self.pattern, self._flags), name))
        return found


def lazy_pattern(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """As `re.compile`. Use its methods: the functions of `re` do not take it."""
    return cast("re.Pattern[AnyStr]", _Uncompiled(source, flags))
