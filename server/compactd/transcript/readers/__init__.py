"""One reader per host."""

from compactd.transcript.readers.base import Reader
from compactd.transcript.readers.pi import PiReader

# In the order in which they are asked to recognise a transcript.
READERS: dict[str, Reader] = {reader.name: reader for reader in (PiReader(),)}

__all__ = ["READERS", "Reader"]
