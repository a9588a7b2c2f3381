"""Compression, and what a damaged value looks like to the rest of the store."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from compactd.archive.model import encode
from compactd.errors import StoreError
from compactd.text import Json

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# A compaction waits for this. Level 3 takes half as long again, to save a twentieth.
_LEVEL = 1


def compressed(content: bytes) -> bytes:
    return zstd.compress(content, _LEVEL)


def decompressed(content: bytes) -> bytes:
    return zstd.decompress(content)


def packed(value: Json) -> bytes:
    return compressed(encode(value))


def unpacked(content: bytes) -> Json:
    return json.loads(decompressed(content))


@contextmanager
def decoding(what: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, LookupError, OverflowError, AttributeError, zstd.ZstdError) as error:
        raise StoreError(f"In the archive, {what} is missing or damaged") from error


def among(values: object) -> str:
    """A list as one SQL parameter, for `json_each`."""
    return encode(values).decode()
