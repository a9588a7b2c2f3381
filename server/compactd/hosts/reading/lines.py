"""Reading JSON Lines, without parsing again what was parsed before."""

import os
import zlib
from array import array
from contextlib import suppress
from pathlib import Path
from typing import IO

import msgspec

from compactd import limits
from compactd.conversation.loose import JSON_DECODER
from compactd.errors import Warnings
from compactd.text import Json

_DAMAGED_LINES_NAMED = 5
_PIECE_BYTES = 256 * 1024
# In a file over this size, memory matters more than time. Equal texts are then held once.
_LARGE_BYTES = 32 * limits.MIB

# Between two lines: how many bytes and how many lines come before it, and their checksum.
Place = tuple[int, int, int]
_START = 0, 0, 0


class Places:
    """A list of them, in a seventh of the room."""

    def __init__(self) -> None:
        self._numbers = array("Q")

    def __len__(self) -> int:
        return len(self._numbers) // 3

    def __getitem__(self, index: int) -> Place:
        size, count, checksum = self._numbers[3 * index : 3 * index + 3]
        return size, count, checksum

    def append(self, place: Place) -> None:
        self._numbers.extend(place)


class Lines:
    """The lines that were read last. If a file still begins with them, only the rest is parsed."""

    def __init__(self) -> None:
        self._begin()

    def _begin(self) -> None:
        self._end: Place = _START
        self._entries: list[Json] = []
        self._places = Places()
        # Each one's number, and what is wrong with it.
        self._damaged: list[tuple[int, str]] = []

    def read(self, path: Path, file: IO[bytes], warnings: Warnings) -> list[Json]:
        """A damaged line costs only that line."""
        if not _begins_as_it_did(file, self._end):
            self._begin()
        return self._read_on(path, file, warnings)

    def read_around(
        self, path: Path, file: IO[bytes], start: int, end: Place, warnings: Warnings
    ) -> list[Json] | None:
        """All but the lines between the two. None if the file has changed before the second."""
        if not _begins_as_it_did(file, end):
            return None
        self._read_on(path, file, warnings, stop=start)
        self._end = end
        return self._read_on(path, file, warnings)

    def places_of(self, entries: list[Json]) -> Places:
        """The place before each that is a whole line. None has one unless they were just read here."""
        return self._places if entries and self._entries and entries[0] is self._entries[0] else Places()

    def _read_on(self, path: Path, file: IO[bytes], warnings: Warnings, stop: int = -1) -> list[Json]:
        is_large, seen, last = file.seek(0, os.SEEK_END) > _LARGE_BYTES, dict[str, str](), list[Json]()
        file.seek(self._end[0])
        for line in file:
            size, count, checksum = place = self._end
            if size == stop:
                break
            if not line.endswith(b"\n"):
                # It may still be being written.
                with suppress(ValueError, RecursionError):
                    last = _entry_in(line)
                break
            self._end = size + len(line), count + 1, zlib.crc32(line, checksum)
            try:
                for entry in _entry_in(line):
                    if is_large:
                        _share_texts(entry, seen)
                    self._entries.append(entry)
                    self._places.append(place)
            except (ValueError, RecursionError) as error:
                self._damaged.append((count + 1, str(getattr(error, "msg", error))))
        for number, cause in self._damaged[:_DAMAGED_LINES_NAMED]:
            warnings.add("damaged-line", f"{path}:{number}: skipped a line that is not a record ({cause})")
        if (more := len(self._damaged) - _DAMAGED_LINES_NAMED) > 0:
            warnings.add("damaged-line", f"{path}: skipped {more} more damaged lines")
        return self._entries + last


def _begins_as_it_did(file: IO[bytes], end: Place) -> bool:
    file.seek(0)
    (size, _, expected), checksum = end, 0
    while piece := file.read(min(_PIECE_BYTES, size - file.tell())):
        checksum = zlib.crc32(piece, checksum)
    return (file.tell(), checksum) == (size, expected)


def without_nuls(line: bytes) -> bytes:
    """A crash may leave NUL bytes where a record was to be, and the host then appends the next to them."""
    if b"\0" not in line:
        return line
    before, _, rest = line.rpartition(b"\0")
    return rest if rest.startswith(b"{") else line if rest.strip() else before.rstrip(b"\0") + rest


def _share_texts(value: Json, seen: dict[str, str]) -> None:
    """Hosts write a text two or three times, and their own fields in every line."""
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if (kind := type(item)) is str:
            value[key] = seen.setdefault(item, item)
        elif kind is dict or kind is list:
            _share_texts(item, seen)


def _entry_in(line: bytes) -> list[Json]:
    if not (line := without_nuls(line)) or line.isspace():
        return []
    try:
        entry = msgspec.json.decode(line)
    except ValueError:
        # It refuses half a surrogate pair, which hosts write.
        entry = JSON_DECODER.decode(line.decode("utf-8-sig", errors="replace").removesuffix("\n"))
    if not isinstance(entry, dict):
        raise ValueError("not an object")
    return [entry]
