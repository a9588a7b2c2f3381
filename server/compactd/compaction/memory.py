"""What a process remembers of a session. Losing it, as a restart does, costs time and never an answer."""

import asyncio

from msgspec import Struct, field

from compactd.conversation.identity import Identity


class SessionMemory(Struct):
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    # By the monotonic clock.
    last_attempt: float | None = None
    # The last record that a preview dropped, and the newest at the last trim.
    previewed_to: Identity | None = None
    trimmed_at: Identity | None = None
