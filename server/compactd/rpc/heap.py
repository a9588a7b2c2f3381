"""Giving memory back once the server is idle.

A compaction's work grows with the conversation, and glibc keeps what that took even when it is free again.
"""

import asyncio

_IDLE_SECONDS = 0.5


class HeapTrimmer:
    def __init__(self) -> None:
        self._timer: asyncio.TimerHandle | None = None

    def after_request(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(_IDLE_SECONDS, _trim)


def _trim() -> None:
    import ctypes
    import platform

    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
