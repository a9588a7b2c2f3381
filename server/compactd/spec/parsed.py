"""A spec as `parse` gives it."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct

from compactd.spec.document import Document
from compactd.spec.model import Spec
from compactd.spec.problem import Problem
from compactd.workspace import Workspace


class Origin(Struct, frozen=True):
    """Where a spec's text is from. That decides what its `extends` names, and which files its paths name."""

    workspace: Workspace | None = None
    # Relative to the workspace.
    path: str | None = None
    # By path: what an editor holds in place of the files on disk.
    unsaved: Mapping[str, str] = {}
    is_bundled: bool = False
    # The files that are being read because each extends the next, and the last of them this one.
    children: tuple[str | None, ...] = ()


class ParsedSpec(Struct, frozen=True):
    origin: Origin
    # Flat and complete. None when any problem is an error.
    spec: Spec | None
    problems: list[Problem]
    # What the file itself says.
    document: Document
    # The file's own positions, on a value that also holds what is inherited and derived.
    effective: Document
    # What the file and its parents say, with nothing derived.
    merged: Any = None
    # None also when the parent has an error.
    parent: "Parent | None" = None

    def ancestors(self) -> Iterator["Parent"]:
        """The nearest first."""
        if self.parent:
            yield self.parent
            yield from self.parent.parsed.ancestors()


class Parent(Struct, frozen=True):
    name: str
    parsed: ParsedSpec
    spec: Spec

    @property
    def path(self) -> str | None:
        """None for a bundled spec."""
        return self.parsed.origin.path
