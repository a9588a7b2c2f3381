"""The names in git's index, whose layout is in git's `gitformat-index` page."""

import functools
import struct
from collections.abc import Iterator
from pathlib import Path

from compactd.errors import InputError

_HEADER = struct.Struct(">4sII")
_EXTENSION = struct.Struct(">4sI")
# An entry begins with its times, device, inode, mode, owner and size. Its hash and flags follow.
_STATUS_BYTES = 40
_HAS_MORE_FLAGS = 0x40


def names_from(index: Path, hash_bytes: int, prefix: str) -> frozenset[str]:
    """The tracked names that begin with `prefix`. Both are in lower case, since many disks ignore case."""
    try:
        status = index.stat()
        return _names_from(index, (status.st_ino, status.st_mtime_ns, status.st_size), hash_bytes, prefix)
    except FileNotFoundError:
        return frozenset()
    except (OSError, ValueError, IndexError, struct.error) as error:
        raise InputError(f"{index}: cannot tell which files git tracks ({error})") from error


@functools.lru_cache(maxsize=256)
def _names_from(index: Path, stamp: object, hash_bytes: int, prefix: str) -> frozenset[str]:
    content, wanted = index.read_bytes(), prefix.encode(errors="surrogateescape")
    # Before version 4 names are stored whole, so one search nearly always spares reading each entry.
    is_whole = _version(content) < 4 and not any(index.parent.glob("sharedindex.*"))
    if is_whole and wanted.isascii() and wanted not in content.lower():
        return frozenset()
    names, end = _entries(content, hash_bytes)
    names += _shared_names(index.parent, content[end:-hash_bytes], hash_bytes)
    folded = (name.decode(errors="surrogateescape").lower() for name in names)
    return frozenset(name for name in folded if name.startswith(prefix))


def _version(content: bytes) -> int:
    signature, version, _ = _HEADER.unpack_from(content)
    if signature != b"DIRC" or version not in (2, 3, 4):
        raise ValueError("it is not an index of version 2, 3 or 4")
    return int(version)


def _entries(content: bytes, hash_bytes: int) -> tuple[list[bytes], int]:
    """The names, and where the entries end."""
    version, names, name, at = _version(content), [], b"", _HEADER.size
    for _ in range(_HEADER.unpack_from(content)[2]):
        start, flags = at, at + _STATUS_BYTES + hash_bytes
        at = flags + (4 if content[flags] & _HAS_MORE_FLAGS else 2)
        if version == 4:
            dropped, at = _number(content, at)
            end = content.index(0, at)
            name, at = name[: len(name) - dropped] + content[at:end], end + 1
        else:
            end = content.index(0, at)
            # Padded with one to eight zeros.
            name, at = content[at:end], end + 8 - (end - start) % 8
        names.append(name)
    return names, at


def _number(content: bytes, at: int) -> tuple[int, int]:
    """One of git's numbers of variable width, and where it ends."""
    number = content[at] & 0x7F
    while content[at] & 0x80:
        at += 1
        number = (number + 1) << 7 | content[at] & 0x7F
    return number, at + 1


def _shared_names(folder: Path, extensions: bytes, hash_bytes: int) -> list[bytes]:
    """A split index keeps most entries in a second file, and says which of them are deleted."""
    at = 0
    while at < len(extensions):
        signature, size = _EXTENSION.unpack_from(extensions, at)
        at += _EXTENSION.size
        if signature == b"link" and any(shared := extensions[at : at + hash_bytes]):
            names, _ = _entries((folder / f"sharedindex.{shared.hex()}").read_bytes(), hash_bytes)
            deleted = set(_set_bits(extensions[at + hash_bytes :], len(names)))
            return [name for position, name in enumerate(names) if position not in deleted]
        at += size
    return []


def _set_bits(bitmap: bytes, length: int) -> Iterator[int]:
    """Of an EWAH bitmap: each marker word gives a run of equal bits, and how many plain words follow it."""
    (count,) = struct.unpack_from(">I", bitmap, 4)
    words, position = iter(struct.unpack_from(f">{count}Q", bitmap, 8)), 0
    for marker in words:
        run = 64 * (marker >> 1 & 0xFFFF_FFFF)
        if marker & 1:
            yield from range(position, min(position + run, length))
        position += run
        for _, word in zip(range(marker >> 33), words, strict=False):
            yield from (position + bit for bit in range(64) if word >> bit & 1)
            position += 64
