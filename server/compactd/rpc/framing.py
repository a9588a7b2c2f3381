"""LSP's framing. pygls's own reader loses several requests to one bad header, and says nothing."""

import json
import re
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from compactd import limits
from compactd.patterns import lazy_pattern
from compactd.text import Json

# Not anchored: after a wrong length, the rest of a body stands before the next header.
_LENGTH = lazy_pattern(rb"content-length:[ \t]*(\d{1,18})\s*\Z", re.I)
_OTHER_HEADER = lazy_pattern(rb"(?!content-length)[a-z-]+:", re.I)
_LONGEST_LINE = 65_536


class Malformed(NamedTuple):
    cause: str
    # Nothing after it can be read.
    fatal: bool = False


def framed(message: Json) -> bytes:
    body = json.dumps(message).encode()
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


def read_messages(stream: BinaryIO) -> Iterator[Json | Malformed]:
    length: int | None = None
    lost = False
    while line := stream.readline(_LONGEST_LINE):
        if header := _LENGTH.search(line[-80:]):
            length = int(header[1])
        elif length is not None and not line.strip():
            if length > limits.REQUEST_BYTES:
                limit = limits.REQUEST_BYTES // limits.MIB
                yield Malformed(f"a message of {length:,} bytes is over the limit of {limit} MiB", fatal=True)
                return
            body = stream.read(length)
            if len(body) < length:
                yield Malformed(
                    f"the input ended {length - len(body):,} bytes short of a message", fatal=True
                )
                return
            yield _parsed(body)
            length, lost = None, False
        elif line.strip() and not _OTHER_HEADER.match(line):
            if not lost:
                yield Malformed("expected a Content-Length header, a blank line, then the JSON")
            lost = not line.endswith(b"\n")


def _parsed(body: bytes) -> Json | Malformed:
    try:
        return json.loads(body, parse_constant=lambda _: None)
    except (ValueError, RecursionError) as error:
        return Malformed(f"not JSON ({error})")
