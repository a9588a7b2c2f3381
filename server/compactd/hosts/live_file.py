"""Reading a transcript file while its host is writing it.

The file may lag behind the context, or have gone on since the request was made. `liveEntryIds` says what the
context held, so that the request has one answer whenever it is read.
"""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from compactd import limits
from compactd.conversation.model import Transcript
from compactd.errors import InputError

# A host writes its queued lines within about a tenth of a second.
_PATIENCE_SECONDS = 1.0
_POLL_SECONDS = 0.02


def wait_for_entry(path: Path, entry_id: str) -> None:
    """Until the file has a finished line with the id. The loader reports a file that cannot be read."""
    deadline, size_read = time.monotonic() + _PATIENCE_SECONDS, -1
    while time.monotonic() < deadline:
        with suppress(OSError):
            size = path.stat().st_size
            if not path.is_file() or size > limits.TRANSCRIPT_BYTES:
                return
            if size != size_read:
                content, size_read = path.read_bytes(), size
                if -1 < content.find(entry_id.encode()) < content.rfind(b"\n"):
                    return
        time.sleep(_POLL_SECONDS)


def up_to_last_live(transcript: Transcript, live_ids: Sequence[str]) -> Transcript:
    live, records = set(live_ids), transcript.records
    positions = [position for position, record in enumerate(records) if record.entry_id in live]
    first_kept = transcript.compaction.first_kept if transcript.compaction else 0
    if not positions or positions[-1] + 1 < first_kept:
        raise InputError("liveEntryIds: none of them is in the conversation since its last compaction")
    end = positions[-1] + 1
    end_index = records[end].index if end < len(records) else transcript.end_index
    return replace(transcript, records=records[:end], end_index=end_index)
