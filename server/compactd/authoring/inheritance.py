"""Which file each part of a spec comes from."""

from collections.abc import Collection, Iterator

from compactd.authoring.docs import code
from compactd.spec.parsed import Parent, ParsedSpec
from compactd.spec.problem import Location
from compactd.text import Json, head, to_json

_VALUE_CHARS = 160


def written_by(parsed: ParsedSpec, at: Location) -> Parent | None:
    """The nearest ancestor that writes the key at `at`, if the spec inherits it."""
    if at[:2] == ("reassemble", "sources") and len(at) > 2:
        # Sources are matched by their paths, and not by their places in the list.
        return None
    if not parsed.parent or parsed.parent.parsed.effective.get(*at) is None:
        return None
    return next((parent for parent in parsed.ancestors() if at in parent.parsed.document.keys), None)


def unwritten_keys(parsed: ParsedSpec, at: Location, without: Collection[str] = ()) -> Iterator[str]:
    """A line of Markdown for each key that the mapping at `at` has without the file saying so."""
    for key in parsed.effective.children(*at):
        value = parsed.effective.get(*key)
        if value is not None and parsed.document.get(*key) is None and key[-1] not in without:
            parent = written_by(parsed, key)
            is_inherited = parent and parent.parsed.effective.get(*key) == value
            source = f"from {code(parent.name)}" if parent and is_inherited else "by default"
            yield f"- {key[-1]}: {shown_value(value)}, {source}"


def shown_value(value: Json) -> str:
    return code(head(value if isinstance(value, str) else to_json(value), _VALUE_CHARS))
