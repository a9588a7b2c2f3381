"""An extract's `format`, a TypeScript-like shape, as JSON Schema."""

import re
from typing import Any

from compactd import limits
from compactd.errors import closest
from compactd.patterns import lazy_pattern

Schema = dict[str, Any]

_TOKEN = lazy_pattern(r"""//[^\n]*|"[^"\n]*"|'[^'\n]*'|[\w$-]+|\S""")
_SCALARS = {
    **dict.fromkeys(("string", "str"), "string"),
    **dict.fromkeys(("number", "float"), "number"),
    **dict.fromkeys(("integer", "int"), "integer"),
    **dict.fromkeys(("boolean", "bool"), "boolean"),
    "null": "null",
}


class FormatError(ValueError):
    """The format is prose, or a shape with a mistake in it."""


def format_schema(text: str) -> Schema:
    parser = _Parser(text)
    schema = parser.union(0)
    parser.accept(".", ";")
    parser.expect("")
    return schema


def object_schema(properties: dict[str, Schema]) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


class _Parser:
    def __init__(self, text: str) -> None:
        tokens = [token for token in _TOKEN.findall(text) if not token.startswith("//")]
        self._upcoming = ["", *reversed(tokens)]

    def accept(self, *tokens: str) -> bool:
        found = self._upcoming[-1].lower() in tokens
        if found:
            self._next()
        return found

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self._unexpected(f"'{token}'" if token else "the end", self._next())

    def union(self, depth: int) -> Schema:
        self.accept("|")
        options = [self._with_brackets(depth)]
        while self.accept("|"):
            options.append(self._with_brackets(depth))
        if len(options) == 1:
            return options[0]
        if all("enum" in option for option in options):
            values = dict.fromkeys(value for option in options for value in option["enum"])
            return {"type": "string", "enum": [*values]}
        return {"anyOf": options}

    def _with_brackets(self, depth: int) -> Schema:
        schema = self._single(_deeper(depth))
        while self.accept("["):
            self.expect("]")
            depth = _deeper(depth)
            schema = _array(schema)
        return schema

    def _single(self, depth: int) -> Schema:
        if self.accept("{"):
            return self._object(depth)
        if self.accept("("):
            return self._closed_by(")", depth)
        if self.accept("["):
            return _array(self._closed_by("]", depth))
        if self.accept("array", "list"):
            if self.accept("<"):
                return _array(self._closed_by(">", depth))
            self.expect("of")
            return _array(self.union(depth))
        if self.accept("record"):
            for token in ("<", "string", ","):
                self.expect(token)
            return {"type": "object", "additionalProperties": self._closed_by(">", depth)}
        if self.accept("any", "unknown"):
            return {}
        token = self._next()
        if _is_quoted(token):
            return {"type": "string", "enum": [token[1:-1]]}
        if scalar := _SCALARS.get(token.lower().removesuffix("s")):
            return {"type": scalar}
        hint = closest(token, ("string", "number", "integer", "boolean", "Array", "Record"))
        raise self._unexpected(f"a type such as '{hint}'" if hint else "a type", token)

    def _closed_by(self, closer: str, depth: int) -> Schema:
        schema = self.union(depth)
        self.expect(closer)
        return schema

    def _object(self, depth: int) -> Schema:
        properties: dict[str, Schema] = {}
        required: dict[str, None] = {}
        while not self.accept("}"):
            token = self._next()
            if not (_is_quoted(token) or re.match(r"[\w$]", token)):
                raise self._unexpected("a field name or '}'", token)
            name = token[1:-1] if _is_quoted(token) else token
            if name in properties:
                raise FormatError(f"the field {name[:40]!r} is given twice")
            if not self.accept("?"):
                required[name] = None
            self.expect(":")
            properties[name] = self.union(depth)
            self.accept(",", ";")
        return object_schema(properties) | {"required": [*required]}

    def _next(self) -> str:
        return self._upcoming.pop() if len(self._upcoming) > 1 else ""

    @staticmethod
    def _unexpected(wanted: str, found: str) -> FormatError:
        return FormatError(f"expected {wanted}, found {repr(found[:40]) if found else 'the end'}")


def _deeper(depth: int) -> int:
    if depth >= limits.FORMAT_NESTING:
        raise FormatError(f"it nests deeper than {limits.FORMAT_NESTING} levels")
    return depth + 1


def _array(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def _is_quoted(token: str) -> bool:
    return len(token) > 1 and token[0] in "\"'"
