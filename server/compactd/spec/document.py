"""YAML 1.2 text as plain values, each with its position."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import yaml

from compactd import limits

# Where a value sits in the document: keys and list indexes from the root.
Location = tuple[str | int, ...]


class Span(NamedTuple):
    """Offsets in characters, in the text without its byte order mark."""

    start: int
    end: int


@dataclass(frozen=True)
class Problem:
    code: str
    message: str
    span: Span
    severity: Literal["error", "warning"] = "error"


@dataclass
class Document:
    value: Any = None
    keys: dict[Location, Span] = field(default_factory=dict)
    values: dict[Location, Span] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    readable: bool = True

    def key_span(self, location: Location) -> Span:
        return self.keys.get(location) or self.value_span(location)

    def value_span(self, location: Location) -> Span:
        """The value's span; for an empty or absent value, that of the nearest key."""
        span = self.values.get(location)
        if span and span.end > span.start:
            return span
        return self.keys.get(location) or (self.key_span(location[:-1]) if location else Span(0, 0))


class _Refused(Exception):
    def __init__(self, message: str, span: Span) -> None:
        self.problem = Problem("limit", message, span)


# PyYAML resolves scalars as YAML 1.1 does, where `no` is false and `012` is ten.
_CONSTANTS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_DECIMAL = re.compile(r"[-+]?[0-9]{1,100}")
_OCTAL_OR_HEX = re.compile(r"0o[0-7]{1,100}|0x[0-9a-fA-F]{1,100}")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]++(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")


def read_document(text: str) -> Document:
    document = Document()
    try:
        _check_size(text)
        root = yaml.compose(text, Loader=yaml.CSafeLoader)
        if root is not None:
            document.value = _Builder(document).build(root, ())
    except _Refused as refusal:
        return Document(problems=[refusal.problem], readable=False)
    except (yaml.YAMLError, UnicodeEncodeError) as error:
        return Document(problems=[_syntax_problem(text, error)], readable=False)
    return document


def _check_size(text: str) -> None:
    """Refuse before composing: libyaml's composer recurses without a bound."""
    if len(text) > limits.SPEC_BYTES:
        raise _Refused("The spec is over the limit of 1 MiB.", Span(0, 0))
    depth = 0
    for count, event in enumerate(yaml.parse(text, Loader=yaml.CSafeLoader)):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        _check_limits(depth, count, event)


def _check_limits(depth: int, count: int, place: Any) -> None:
    if depth > limits.SPEC_NESTING:
        raise _Refused(f"The spec nests deeper than the limit of {limits.SPEC_NESTING} levels.", _span(place))
    if count > limits.SPEC_NODES:
        message = f"The spec has more than the limit of {limits.SPEC_NODES:,} values, aliases expanded."
        raise _Refused(message, _span(place))


def _span(node: Any) -> Span:
    return Span(node.start_mark.index, node.end_mark.index)


class _Builder:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._count = 0

    def build(self, node: yaml.Node, location: Location) -> Any:
        self._count += 1
        _check_limits(len(location), self._count, node)
        self._document.values[location] = _span(node)
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, (*location, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            mapping = {}
            for name, (key, value) in self._pairs(node, len(location)).items():
                self._document.keys[(*location, name)] = _span(key)
                mapping[name] = self.build(value, (*location, name))
            return mapping
        return _scalar(node)

    def _pairs(self, node: yaml.MappingNode, depth: int) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        """The mapping's own pairs over those that `<<` merges in."""
        self._count += len(node.value)
        _check_limits(depth, self._count, node)
        own: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        merged: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for key, value in node.value:
            bases = value.value if isinstance(value, yaml.SequenceNode) else [value]
            if not isinstance(key, yaml.ScalarNode):
                self._document.problems.append(Problem("wrong-type", "A key must be text.", _span(key)))
            elif key.value == "<<" and all(isinstance(base, yaml.MappingNode) for base in bases):
                for base in bases:
                    merged = self._pairs(base, depth + 1) | merged
            elif key.value in own:
                message = f"'{key.value}' is given twice."
                self._document.problems.append(Problem("duplicate-key", message, _span(key)))
            else:
                own[key.value] = (key, value)
        return merged | own


def _scalar(node: Any) -> Any:
    text = node.value
    if node.style:
        return text
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    if _DECIMAL.fullmatch(text):
        return int(text)
    if _OCTAL_OR_HEX.fullmatch(text):
        return int(text, 0)
    if _FLOAT.fullmatch(text):
        return int(number) if (number := float(text)).is_integer() else number
    return text


def _syntax_problem(text: str, error: Exception) -> Problem:
    if not isinstance(error, yaml.MarkedYAMLError):
        bad = yaml.reader.Reader.NON_PRINTABLE.search(text)
        start = bad.start() if bad else 0
        return Problem("syntax", "YAML does not allow this character.", Span(start, start + 1))
    mark = error.problem_mark or error.context_mark
    if error.context_mark and "scanning" in (error.context or ""):
        mark = error.context_mark
    start = min(mark.index if mark else 0, len(text))
    line_start = text.rfind("\n", 0, start) + 1
    line = text[line_start:].partition("\n")[0].rstrip()
    if slip := re.match(r"\s*(?:- )?([\w-]+): +([^\s\"'|>].*:(?:\s.*)?)$", line):
        message = f"A value that holds ':' needs quotes: {slip[1]}: \"{slip[2]}\""
        return Problem("unquoted-colon", message, Span(line_start + slip.start(2), line_start + len(line)))
    return Problem(
        "syntax", f"Not valid YAML: {error.problem}.", Span(start, max(start, line_start + len(line)))
    )
