"""A transcript file as a list of JSON values, whatever host wrote it."""

import codecs
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO

from compactd import limits
from compactd.conversation.loose import JSON_DECODER
from compactd.errors import InputError, Warnings
from compactd.hosts.reading.lines import Lines, without_nuls
from compactd.patterns import lazy_pattern
from compactd.text import Json

_OPENING_BYTES, _PIECE_BYTES = 8 * limits.MIB, 64 * 1024
_SQLITE_SIGNATURE = b"SQLite format 3\0"
_ZSTD_SIGNATURE = b"\x28\xb5\x2f\xfd"
# How the first line of an array, or of an object that goes on over more lines, starts.
_DOCUMENT = lazy_pattern(rb'\[\s*(?:[{\]]|$)|\{$|\{[^{\[]{0,2000}"(?:messages|input)"\s*:\s*\[.*+(?<!\})$')
_VALUE_START = lazy_pattern(r"\S")


def read_entries(path: Path, warnings: Warnings, lines: Lines | None = None) -> list[Json]:
    """JSON Lines, or JSON values that go on over several lines."""
    with opened(path) as file:
        start = file.read(_PIECE_BYTES)
        if start.startswith(_SQLITE_SIGNATURE):
            advice = f"To read one of its conversations, name {path.name}#SESSION_ID"
            raise InputError(f"{path}: a database. {advice}")
        if b"\0" in start.lstrip(b"\0\r\n")[:4]:
            raise InputError(f"{path}: not UTF-8 text; save the file as UTF-8")
        opening = _first_line(file)
        entries = [] if _DOCUMENT.match(opening) else (lines or Lines()).read(path, file, warnings)
        if not entries and (opening.startswith(b"{") or _DOCUMENT.match(opening)):
            file.seek(0)
            entries = _read_values(path, file.read().decode("utf-8-sig", errors="replace"))
    return entries[0] if len(entries) == 1 and isinstance(entries[0], list) else entries


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """A host may compress its older files."""
    with limits.open_bounded(path, limits.TRANSCRIPT_BYTES) as plain:
        if not plain.peek(4).startswith(_ZSTD_SIGNATURE):
            yield plain
            return
        with _decompressing(path, plain) as file:
            content = file.read(limits.TRANSCRIPT_BYTES + 1)
    if len(content) > limits.TRANSCRIPT_BYTES:
        raise InputError(f"{path}: unpacks to over the limit of {limits.TRANSCRIPT_BYTES // limits.MIB} MiB")
    yield io.BytesIO(content)


def opening_lines(path: Path) -> Iterator[bytes]:
    """Those in which a file says where it was written and holds a first message; none if it is unreadable."""
    if not os.path.isfile(path):
        return
    with suppress(OSError, InputError), path.open("rb") as plain:
        is_compressed = plain.peek(4).startswith(_ZSTD_SIGNATURE)
        with _decompressing(path, plain) if is_compressed else nullcontext(plain) as file:
            while line := file.readline(_OPENING_BYTES - file.tell()):
                yield without_nuls(line)


def stamp_of(path: Path) -> object:
    """It changes when the file does."""
    with suppress(OSError):
        status = path.stat()
        return status.st_size, status.st_mtime_ns
    return None


@contextmanager
def _decompressing(path: Path, compressed: IO[bytes]) -> Iterator[io.BufferedIOBase]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    try:
        with zstd.ZstdFile(compressed) as file:
            yield file
    except (zstd.ZstdError, EOFError) as error:
        raise InputError(f"{path}: damaged Zstandard data ({error})") from error


def _first_line(file: IO[bytes]) -> bytes:
    file.seek(0)
    lines = (without_nuls(line).removeprefix(codecs.BOM_UTF8).strip() for line in file)
    return next(filter(None, lines), b"")


def _read_values(path: Path, text: str) -> list[Json]:
    """One value, or several that `jq` has spread over many lines."""
    values, end = [], 0
    try:
        while start := _VALUE_START.search(text, end):
            value, end = JSON_DECODER.raw_decode(text, start.start())
            values.append(value)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not JSON ({error})") from error
    return values
