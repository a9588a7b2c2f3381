"""What a summary is made from, besides the conversation and the spec. The caller looks these up."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct, field

from compactd.api.results import Pin
from compactd.git.working_tree import WorkingTree
from compactd.text import Json


class ModelNotes(Struct, frozen=True):
    # Each model extract that has a value, and the extracts that miss the newest messages.
    values: Mapping[str, Json] = {}
    behind: Collection[str] = ()
    # They are a fresh handover note, so the story need not be told.
    tell_the_story: bool = False
    # They take in the summary that the conversation began with.
    hold_earlier_summary: bool = False
    has_failed: bool = False
    # The model's choice of standing instructions.
    choice: Json = None
    # The extracts that say too little to take room from any other section.
    thin: Collection[str] = ()


class HostSummary(NamedTuple):
    """The latest summary that the host wrote itself."""

    text: str = ""
    # How many messages the user has sent since, and whether anything at all has happened since.
    turns_since: int = 2**53
    is_current: bool = False


class Observations(Struct, frozen=True):
    tree: WorkingTree | None = None
    pins: Sequence[Pin] = ()
    # The ids of the standing instructions that the user has dropped.
    dropped: Collection[str] = ()
    # How many of the turns are from an earlier conversation, which this one continues.
    continued_turns: int = 0
    # By path, the files that the spec shows or shares: parsed if they are JSON, and otherwise as text.
    json_files: Mapping[str, Json] = {}
    text_files: Mapping[str, str] = {}
    host_summary: HostSummary = field(default_factory=HostSummary)
    # The host itself keeps the newest of the user's typed messages, up to this many bytes.
    bytes_kept_by_host: int = 0
