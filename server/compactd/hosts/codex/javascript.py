"""The tool calls in a script that an agent wrote for a host's code mode, as far as its text shows.

Nothing is run. Literals, constants, helper functions and loops over literal lists are followed. Any other
value is unknown, and in a string it becomes `GAP`.
"""

import re
from contextlib import suppress
from typing import Any, NamedTuple

import tree_sitter_javascript
from tree_sitter import Language, Node

from compactd.conversation.loose import JSON_DECODER, parsed
from compactd.conversation.parsing import syntax_tree
from compactd.patterns import lazy_pattern
from compactd.text import to_json

GAP = "…"

_JAVASCRIPT = Language(tree_sitter_javascript.language())
_ESCAPE = lazy_pattern(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.S)
_OPENING_CALL = lazy_pattern(r"(?:const \w++ = |text\()?await tools\.(\w++)\(")
_STRING_OR_KEY = lazy_pattern(r'("(?:[^"\\]++|\\.)*+"?)|(?<!\w)\w++(?=:)', re.S)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_FUNCTIONS = ("arrow_function", "function_expression", "function_declaration")
_BRANCHES = frozenset(
    "if_statement ternary_expression while_statement do_statement for_statement switch_statement "
    "catch_clause".split()
)
# They keep the work in proportion to the script, however it loops and doubles its strings.
_STEPS_PER_BYTE, _CHARS_PER_BYTE, _MOST_CALLS = 4, 64, 200


class ScriptCall(NamedTuple):
    name: str
    # An object, a string, or None when unknown.
    given: Any
    # False under a condition, where it may not have run.
    is_certain: bool


class _Function(NamedTuple):
    node: Node


class _Exhausted(Exception):
    pass


def calls_in(script: str) -> list[ScriptCall]:
    if only := _only_call(script):
        return [only]
    source = script.encode(errors="replace")
    reading = _ScriptReading(source)
    with suppress(_Exhausted, RecursionError):
        reading.value(syntax_tree(_JAVASCRIPT, source))
    return reading.calls


def _only_call(script: str) -> ScriptCall | None:
    """Nine scripts in ten start with their one call, whose argument is JSON but for its bare keys."""
    opening = _OPENING_CALL.match(script)
    if not opening or script.count("tools") > 1:
        return None
    as_json = _STRING_OR_KEY.sub(lambda found: found[1] or f'"{found[0]}"', script[opening.end() :])
    with suppress(ValueError, RecursionError):
        given, end = JSON_DECODER.raw_decode(as_json)
        return ScriptCall(opening[1], given, True) if as_json.startswith(")", end) else None
    return None


class _ScriptReading:
    def __init__(self, source: bytes) -> None:
        self._source, self._names = source, dict[str, Any]()
        self._steps, self._chars = _STEPS_PER_BYTE * len(source), _CHARS_PER_BYTE * len(source)
        self._is_certain = True
        self.calls: list[ScriptCall] = []

    def value(self, node: Node | None) -> Any:
        if node is None:
            return None
        self._steps -= 1
        if self._steps < 0 or self._chars < 0 or len(self.calls) >= _MOST_CALLS:
            raise _Exhausted
        match kind := node.type:
            case "string":
                return self._string(node)
            case "number" | "true" | "false":
                return parsed(self._text(node))
            case "identifier" | "shorthand_property_identifier":
                return self._names.get(self._text(node))
            case "object":
                return self._object(node)
            case "array":
                return [self._data(item) for item in node.named_children if item.type != "comment"]
            case "template_string":
                return self._template(node, is_raw=False)
            case "call_expression":
                return self._call(node)
            case "variable_declarator":
                return self._bind(_field(node, "name"), self.value(_field(node, "value")))
            case "assignment_expression" | "augmented_assignment_expression":
                self.value(_field(node, "right"))
                return self._bind(_field(node, "left"), None)
            case "binary_expression":
                return self._binary(node)
            case "member_expression" | "subscript_expression":
                return self._member(node)
            case "for_in_statement":
                return self._loop(
                    self.value(_field(node, "right")), _field(node, "left"), _field(node, "body")
                )
        if kind in _FUNCTIONS:
            return self._bind(_field(node, "name"), _Function(node))
        if kind in _BRANCHES:
            self.value(condition := _field(node, "condition"))
            return self._perhaps([child for child in node.named_children if child != condition])
        values = [self.value(child) for child in node.named_children]
        return values[0] if kind == "parenthesized_expression" and values else None

    def _data(self, node: Node | None) -> Any:
        """A value that can be put inside another. Its size is counted, since it may be used many times."""
        value = self.value(node)
        if isinstance(value, _Function):
            return None
        if node and node.type not in ("string", "number", "object", "array"):
            self._chars -= len(value if isinstance(value, str) else to_json(value))
        return value

    def _perhaps(self, nodes: list[Node]) -> None:
        before, self._is_certain = self._is_certain, False
        for node in nodes:
            self.value(node)
        self._is_certain = before

    def _bind(self, pattern: Node | None, value: Any) -> Any:
        kind = pattern.type if pattern else ""
        if pattern and kind == "identifier":
            self._names[self._text(pattern)] = value
        for rank, part in enumerate(pattern.named_children if pattern and kind.endswith("_pattern") else ()):
            self._steps -= 1
            if kind == "object_pattern":
                name = self._text(part)
                self._names[name] = value.get(name) if isinstance(value, dict) else None
            else:
                self._bind(part, value[rank] if isinstance(value, list) and rank < len(value) else None)
        return value

    def _loop(self, items: Any, pattern: Node | None, body: Node | None) -> None:
        if not isinstance(items, list):
            self._bind(pattern, None)
            self._perhaps([body] if body else [])
        for item in items if isinstance(items, list) else ():
            self._bind(pattern, item)
            self.value(body)

    def _call(self, node: Node) -> Any:
        function, listed = _field(node, "function"), _field(node, "arguments")
        owner, method = (_field(function, "object"), self._key(function)) if function else (None, "")
        owner_name = self._text(owner) if owner and owner.type == "identifier" else ""
        if listed and listed.type == "template_string":
            return self._template(listed, is_raw=True) if owner_name == "String" else None
        nodes = [child for child in listed.named_children if child.type != "comment"] if listed else []
        if owner_name == "tools":
            self.calls.append(ScriptCall(method, self._data(nodes[0]) if nodes else {}, self._is_certain))
            return None
        target, given = self.value(owner or function), [self.value(child) for child in nodes]
        first = given[0] if given else None
        if isinstance(target, _Function) and not owner:
            for parameter, value in zip(_parameters(target.node), given, strict=False):
                self._bind(parameter, value)
            self.value(_field(target.node, "body"))
        elif isinstance(first, _Function):
            items = target if method in ("map", "forEach", "flatMap") else None
            self._loop(items, next(iter(_parameters(first.node)), None), _field(first.node, "body"))
        elif method == "join" and isinstance(target, list) and isinstance(first, str):
            self._chars -= len(first) * len(target)
            return self._joined(target, first) if self._chars > 0 else None
        elif method == "stringify" and isinstance(first, str):
            return self._joined([to_json(first)])
        return None

    def _object(self, node: Node) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for part in node.named_children:
            if part.type == "pair" and (key := _field(part, "key")):
                fields[self._text(key).strip("'\"")] = self._data(_field(part, "value"))
            elif part.type == "shorthand_property_identifier":
                fields[self._text(part)] = self._data(part)
            elif part.type == "spread_element" and isinstance(more := self._data(part.named_child(0)), dict):
                fields |= more
        return fields

    def _member(self, node: Node) -> Any:
        owner, key = self.value(_field(node, "object")), self._key(node)
        if isinstance(owner, list) and key.isdecimal() and len(key) < 9 and int(key) < len(owner):
            return owner[int(key)]
        return owner.get(key) if isinstance(owner, dict) else None

    def _key(self, member: Node) -> str:
        if name := _field(member, "property"):
            return self._text(name)
        index = self.value(_field(member, "index"))
        return str(index) if isinstance(index, str | int) else ""

    def _binary(self, node: Node) -> Any:
        left, operator, right = (
            self.value(_field(node, "left")),
            _field(node, "operator"),
            _field(node, "right"),
        )
        if not operator or operator.type != "+":
            return self._perhaps([right] if right else [])
        ends = [left, self.value(right)]
        return self._joined(ends) if any(isinstance(end, str) for end in ends) else None

    def _template(self, node: Node, *, is_raw: bool) -> str:
        pieces, start = list[Any](), node.start_byte + 1
        for hole in (*(part for part in node.named_children if part.type == "template_substitution"), None):
            text = self._source[start : hole.start_byte if hole else node.end_byte - 1].decode(
                errors="replace"
            )
            pieces.append(text if is_raw else _unescaped(text))
            if hole:
                pieces.append(self.value(hole.named_child(0)) if hole.named_child_count else None)
                start = hole.end_byte
        return self._joined(pieces)

    def _joined(self, pieces: list[Any], separator: str = "") -> str:
        texts = [str(piece) if isinstance(piece, str | int | float) else GAP for piece in pieces]
        self._chars -= len(texts) + sum(map(len, texts))
        return separator.join(texts) if self._chars > 0 else GAP

    def _string(self, node: Node) -> str:
        text = self._text(node)
        self._chars -= len(text)
        if "\\" not in text:
            return text[1:-1]
        return as_json if isinstance(as_json := parsed(text), str) else _unescaped(text[1:-1])

    def _text(self, node: Node) -> str:
        return self._source[node.start_byte : node.end_byte].decode(errors="replace")


_field = Node.child_by_field_name


def _parameters(function: Node) -> list[Node]:
    listed, single = _field(function, "parameters"), _field(function, "parameter")
    return listed.named_children if listed else [single] if single else []


def _unescaped(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code = escape[1] or escape[2] or escape[3]
        return chr(int(code, 16)) if code else _ESCAPED.get(escape[4], escape[4])

    return _ESCAPE.sub(character, text)
