"""What the archive holds, and its stored form."""

import functools
import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import pydantic_core

from compactd.text import Json
from compactd.transcript.identity import fingerprint, ref_for
from compactd.transcript.load import restore
from compactd.transcript.model import (
    Message,
    Record,
    SummaryMessage,
)


def encode(value: Json) -> bytes:
    try:
        # Three times as quick as the standard encoder, but it refuses half a surrogate pair and deep nesting.
        return pydantic_core.to_json(value)
    except ValueError:
        return json.dumps(value, separators=(",", ":")).encode()


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


@dataclass(frozen=True)
class Segment:
    """Messages that left a context together. Its id comes from its content, so it is stored once."""

    format: str
    records: list[Record]
    # Another compactor's summary, which stands for messages that came before these.
    inherited: str = ""

    @functools.cached_property
    def content(self) -> bytes:
        stored = {
            "format": self.format,
            "inherited": self.inherited,
            "keys": [record.key for record in self.records],
            "raws": [record.raw for record in self.records],
            "stubbed": {n: r.stubbed for n, r in enumerate(self.records) if r.stubbed is not None},
        }
        return encode(stored)

    @functools.cached_property
    def id(self) -> str:
        return digest(self.content)

    @classmethod
    def decode(cls, content: bytes) -> "Segment":
        stored = json.loads(content)
        records = restore(stored["format"], stored["raws"], stored["keys"])
        for position, raw in stored["stubbed"].items():
            records[int(position)].stubbed = raw
        return cls(stored["format"], records, stored["inherited"])

    @property
    def spoken(self) -> list[Record]:
        return [record for record in self.records if not record.is_frame]

    def messages(self) -> Iterator[Message]:
        """What there is to extract and to search. Other summaries only repeat these messages."""
        if self.inherited:
            yield SummaryMessage(self.inherited, ref=ref_for(fingerprint(self.inherited)))
        for record in self.records:
            for message in record.messages:
                if not isinstance(message, SummaryMessage):
                    yield message


class ModelValue(NamedTuple):
    """The latest value of one `llm` extract."""

    value: Json
    # How many of the lineage's spoken records, and which inherited summary, it accounts for.
    covers: int
    seed: str
    # The extract's format when the value was made.
    format: str


@dataclass(frozen=True)
class Checkpoint:
    id: str
    session: str
    parent: str | None
    segment: str
    # The keys of the segment's spoken records.
    spine: list[int]
    summary: str
    created: int
    # What the summary shows, as artifact names.
    shown: list[str]
    spec: str
    focus: str
    # How many spoken records stayed in the context, and how many tokens left it.
    kept: int
    saved: int
    margin: float
    model_values: dict[str, ModelValue] = field(default_factory=dict)

    @classmethod
    def decode(cls, content: str) -> "Checkpoint":
        stored = json.loads(content)
        values = {name: ModelValue(*value) for name, value in stored["model_values"].items()}
        return cls(**stored | {"model_values": values})


class Artifact(NamedTuple):
    path: str
    data: Json
    # Project scope: other sessions add to the same file.
    shared: bool = False


class Session(NamedTuple):
    # The checkpoint in force, and the one made last. They differ after a rollback.
    head: str | None = None
    latest: str | None = None
