"""YAML 1.2 text as plain values, each with its position."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from compactd import limits
from compactd.spec.problem import Location, Problem, Severity, Span, shown
from compactd.spec.recovery import Recovery
from compactd.spec.scalars import plain_value
from compactd.spec.tree import Node, Refused, Unreadable, check_limits


class Document(Struct):
    text: str
    value: Any = None
    keys: dict[Location, Span] = {}
    values: dict[Location, Span] = {}
    problems: list[Problem] = []
    # Text that syntax errors made unreadable. `value` is what the rest says.
    lost: list[Span] = []
    readable: bool = True

    def get(self, *location: str | int) -> Any:
        value = self.value
        for step in location:
            if isinstance(value, list) and isinstance(step, int):
                value = value[step] if step < len(value) else None
            else:
                value = value.get(step) if isinstance(value, dict) else None
        return value

    def children(self, *location: str | int) -> list[Location]:
        value = self.get(*location)
        steps = range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()
        return [(*location, step) for step in steps]

    def key_span(self, location: Location) -> Span:
        """The key's span; for an item of a list or the root, that of its first key."""
        first_keys = (self.keys[child] for child in self.children(*location) if child in self.keys)
        return self.keys.get(location) or next(first_keys, None) or self.value_span(location)

    def value_span(self, location: Location) -> Span:
        """The value's span; for an empty or absent value, that of its dash or of the nearest key."""
        span = self.values.get(location)
        if span and span.end > span.start:
            return span
        if span and location and isinstance(location[-1], int):
            return Span(span.start - 1, span.end)
        return self.keys.get(location) or (self.key_span(location[:-1]) if location else Span(0, 0))

    def at_key(
        self, location: Location, code: str, message: str, severity: Severity, meant: str | None = None
    ) -> Problem:
        return Problem(code, message, self.key_span(location), severity, location, meant)

    def at_value(
        self, location: Location, code: str, message: str, severity: Severity, meant: str | None = None
    ) -> Problem:
        return Problem(code, message, self.value_span(location), severity, location, meant)


def read_document(text: str) -> Document:
    if len(text) > limits.SPEC_BYTES or len(text.encode(errors="replace")) > limits.SPEC_BYTES:
        problem = Problem("limit", "The spec is over the limit of 1 MiB.", Span(0, 0))
        return Document(text, problems=[problem], readable=False)
    recovery = Recovery(text)
    document = Document(text, problems=recovery.problems, lost=recovery.lost)
    try:
        root = recovery.read()
        if isinstance(root, Node):
            document.value = _Builder(document, recovery.original).build(root, ())
    except Refused as refusal:
        problem = Problem("limit", refusal.problem.message, recovery.original(refusal.problem.span))
        return Document(text, problems=[problem], readable=False)
    document.readable = not isinstance(root, Unreadable)
    return document


class _Builder:
    def __init__(self, document: Document, original: Callable[[Span], Span]) -> None:
        self._document, self._original = document, original
        self._count = self._characters = 0

    def build(self, node: Node, location: Location) -> Any:
        self._spend(node, len(location))
        self._document.values[location] = self._original(node.span)
        if node.kind == "scalar":
            return plain_value(node.text) if node.is_bare else node.text
        if node.kind == "list":
            return [self.build(item, (*location, index)) for index, item in enumerate(node.children)]
        mapping = {}
        for name, (key, value) in self._pairs(node, len(location)).items():
            self._document.keys[(*location, name)] = self._original(key.span)
            mapping[name] = self.build(value, (*location, name))
        return mapping

    def _spend(self, node: Node, depth: int) -> None:
        self._count += 1
        self._characters += len(node.text)
        check_limits(depth, self._count, node.span)
        if self._characters > limits.SPEC_BYTES:
            raise Refused("The spec is over the limit of 1 MiB, aliases expanded.", node.span)

    def _pairs(self, node: Node, depth: int) -> dict[str, tuple[Node, Node]]:
        """The mapping's own pairs over those that `<<` merges in."""
        own: dict[str, tuple[Node, Node]] = {}
        merged: dict[str, tuple[Node, Node]] = {}
        for key, value in zip(node.children[::2], node.children[1::2], strict=True):
            self._spend(key, depth)
            bases = value.children if value.kind == "list" else [value]
            if key.kind != "scalar":
                self._report("wrong-type", "A key must be text.", key)
            elif key.text == "<<" and all(base.kind == "mapping" for base in bases):
                for base in bases:
                    self._spend(base, depth)
                    for name, pair in self._pairs(base, depth + 1).items():
                        merged.setdefault(name, pair)
            elif key.text in own:
                self._report("duplicate-key", f"{shown(key.text)} is given twice.", key)
            else:
                own[key.text] = (key, value)
        return merged | own

    def _report(self, code: str, message: str, node: Node) -> None:
        self._document.problems.append(Problem(code, message, self._original(node.span)))
