"""Reading JSON Lines, without parsing again what was parsed before."""

import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

import msgspec

from compactd import limits
from compactd.conversation.loose import JSON_DECODER
from compactd.errors import Warnings
from compactd.text import Json

_DAMAGED_LINES_NAMED = 5
_PIECE_BYTES, _LARGE_BYTES = 256 * 1024, 32 * limits.MIB

# Between two lines: how many bytes and how many lines come before it, and their checksum.
Place = tuple[int, int, int]
_START = 0, 0, 0


class Lines:
    """The lines that were read last. If a file still begins with them, only the rest is parsed."""

    def __init__(self) -> None:
        self._begin()

    def _begin(self) -> None:
        self._end: Place = _START
        self._entries: list[Json] = []
        self._places: list[Place] = []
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

    def places_of(self, entries: list[Json]) -> list[Place]:
        """The place before each that is a whole line. None has one unless they were just read here."""
        return [*self._places] if entries and self._entries and entries[0] is self._entries[0] else []

    def _read_on(self, path: Path, file: IO[bytes], warnings: Warnings, stop: int = -1) -> list[Json]:
        parse, last = _parser(file.seek(0, os.SEEK_END)), list[Json]()
        file.seek(self._end[0])
        for line in file:
            size, count, checksum = place = self._end
            if size == stop:
                break
            if not line.endswith(b"\n"):
                # It may still be being written.
                with suppress(ValueError, RecursionError):
                    last = _entry_in(line, parse)
                break
            self._end = size + len(line), count + 1, zlib.crc32(line, checksum)
            try:
                for entry in _entry_in(line, parse):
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


def _parser(size: int) -> Callable[[bytes], Json]:
    """pydantic's is the slower, and takes a sixth less memory, since it shares short strings."""
    if size < _LARGE_BYTES:
        return msgspec.json.decode
    from pydantic_core import from_json

    return partial(from_json, allow_inf_nan=False, cache_strings="all")


def _entry_in(line: bytes, parse: Callable[[bytes], Json]) -> list[Json]:
    if not (line := without_nuls(line)) or line.isspace():
        return []
    try:
        entry = parse(line)
    except ValueError:
        # Those refuse half a surrogate pair, which hosts write.
        entry = JSON_DECODER.decode(line.decode("utf-8-sig", errors="replace").removesuffix("\n"))
    if not isinstance(entry, dict):
        raise ValueError("not an object")
    return [entry]
