"""YAML text as a tree of nodes. libyaml's own composer recurses without a bound, and forgets aliases."""

import re
from typing import Any, Literal

import yaml
from msgspec import Struct
from msgspec.structs import replace

from compactd import limits
from compactd.patterns import lazy_pattern
from compactd.spec.problem import Problem, Span

# libyaml takes these for line breaks or skips them, as YAML 1.1 did. It is shown stand-ins instead.
_ORDINARY_IN_1_2 = "\x85\u2028\u2029\ufeff"
_STAND_INS = "\U0010fffa\U0010fffb\U0010fffc\U0010fffd"
_HIDE, _REVEAL = str.maketrans(_ORDINARY_IN_1_2, _STAND_INS), str.maketrans(_STAND_INS, _ORDINARY_IN_1_2)
_ANCHOR_AND_TAG = lazy_pattern(r"(?:[&!]\S*\s*)*")
_TEXT_TAGS = ("!", "tag:yaml.org,2002:str")


class Node(Struct):
    kind: Literal["scalar", "list", "mapping"]
    span: Span
    text: str = ""
    # A scalar with no quotes, or a collection with no brackets.
    is_bare: bool = True
    # A mapping's keys and values alternate.
    children: list["Node"] = []


class Refused(Exception):
    def __init__(self, message: str, span: Span) -> None:
        self.problem = Problem("limit", message, span)


class Unreadable(Exception):
    def __init__(self, reason: str, offset: int, opened: int | None = None) -> None:
        """`opened` is where the scalar or bracket being read began. That is often the real mistake."""
        self.reason, self.offset, self.opened = reason, offset, opened


def check_limits(depth: int, count: int, span: Span) -> None:
    if depth > limits.SPEC_NESTING:
        raise Refused(f"The spec nests deeper than the limit of {limits.SPEC_NESTING} levels.", span)
    if count > limits.SPEC_NODES:
        message = f"The spec has more than the limit of {limits.SPEC_NODES:,} values, aliases expanded."
        raise Refused(message, span)


def compose(text: str) -> Node | None:
    """Raises `Unreadable` or `Refused`. `text` must hold only characters that YAML allows."""
    composer = _Composer(text)
    try:
        for count, event in enumerate(yaml.parse(composer.source, Loader=yaml.CSafeLoader)):
            composer.take(event, count)
    except yaml.MarkedYAMLError as error:
        fault = composer.fault(error)
        # Looking ahead over a run of brackets, libyaml reaches its own, higher, limit first.
        if "nesting depth" in fault.reason:
            check_limits(limits.SPEC_NESTING + 1, 0, Span(fault.offset, fault.offset))
        raise fault from error
    except UnicodeDecodeError as error:
        raise Unreadable("a tag has a bad '%' escape", max(0, text.find("%"))) from error
    return composer.root


class _Composer:
    def __init__(self, text: str) -> None:
        self._has_stand_ins = any(char in text for char in _ORDINARY_IN_1_2)
        self.source = text.translate(_HIDE) if self._has_stand_ins else text
        self.root: Node | None = None
        self._open: list[Node] = []
        self._anchors: dict[str, Node] = {}
        self._last_scalar: Span | None = None
        self._document_start = 0

    def take(self, event: Any, count: int) -> None:
        start, end = event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.CollectionEndEvent):
            node = self._open.pop()
            end = node.children[-1].span.end if node.is_bare and node.children else end
            node.span = Span(node.span.start, end)
        elif isinstance(event, yaml.NodeEvent):
            self._place(node := self._node(event, start, end))
            if isinstance(event, yaml.CollectionStartEvent):
                self._open.append(node)
            check_limits(len(self._open), count, node.span)
        elif isinstance(event, yaml.DocumentStartEvent):
            self._document_start = start

    def _node(self, event: Any, start: int, end: int) -> Node:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise Unreadable(f"no anchor is called '{str(event.anchor)[:40]}'", start)
            return replace(self._anchors[event.anchor], span=Span(start, end))
        if (event.anchor or event.tag) and (prefix := _ANCHOR_AND_TAG.match(self.source, start, end)):
            start = prefix.end()
        if isinstance(event, yaml.ScalarEvent):
            is_quoted = event.style in ("'", '"')
            if is_quoted and self.source.startswith("#", end) and "\n" in self.source[start:end]:
                # libyaml lets a comment touch a quote, so a later `"## Heading"` would close this one.
                raise Unreadable("a quote is never closed", end, start)
            text = event.value.translate(_REVEAL) if self._has_stand_ins else event.value
            self._last_scalar = Span(start, start + len(self.source[start:end].rstrip(" \t\r\n")))
            node = Node("scalar", self._last_scalar, text, not event.style and event.tag not in _TEXT_TAGS)
        else:
            is_list = isinstance(event, yaml.SequenceStartEvent)
            node = Node("list" if is_list else "mapping", Span(start, end), is_bare=not event.flow_style)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _place(self, node: Node) -> None:
        if self._open:
            self._open[-1].children.append(node)
        elif node.kind == "scalar" and node.is_bare and not node.text:
            # A stray `---` at either end makes an empty document.
            return
        elif self.root:
            raise Unreadable("a spec is one document, and '---' begins a second", self._document_start)
        else:
            self.root = node

    def fault(self, error: yaml.MarkedYAMLError) -> Unreadable:
        offset = min(error.problem_mark.index if error.problem_mark else 0, len(self.source))
        opened = [node.span.start for node in self._open if not node.is_bare]
        if error.context_mark and re.search("scanning a|quoted scalar", error.context or ""):
            opened.append(error.context_mark.index)
        last = self._last_scalar
        if last and last.end > last.start and not re.search("[\r\n]", self.source[last.end : offset]):
            opened.append(last.start)
        return Unreadable(error.problem or "it cannot be read", offset, min(opened, default=None))
