"""Where a project's specs name an extract or its path, and renaming either in all of them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from compactd.authoring.navigation import Target, link_at
from compactd.errors import InputError
from compactd.spec.defaults import usual_path, with_defaults
from compactd.spec.document import Document
from compactd.spec.locations import spec_files
from compactd.spec.model import MECHANICAL_EXTRACTS
from compactd.spec.parse import parse_project_file
from compactd.spec.parsed import ParsedSpec
from compactd.spec.problem import Location, Span, shown
from compactd.spec.rules import persist_paths, source_paths
from compactd.spec.scalars import written
from compactd.workspace import ARCHIVE, normalise, path_fault


class Mention(NamedTuple):
    """What the cursor is on: an extract's name, or a path."""

    text: str
    span: Span
    is_path: bool
    # None for the path of a file that no extract writes.
    extract: str | None


class Rewrite(NamedTuple):
    target: Target
    text: str


class _Mention(NamedTuple):
    spec: ParsedSpec
    # Of an extract, its `persist`, or a `source`.
    at: Location
    is_path: bool

    @property
    def declares(self) -> bool:
        return self.at[0] == "extracts" and _home(self.spec, str(self.at[1])) is self.spec

    @property
    def target(self) -> Target:
        document = self.spec.document
        span = document.keys[self.at] if len(self.at) == 2 else document.values[self.at]
        return Target(self.spec.origin.path or "", document.text, span)


def subject_at(parsed: ParsedSpec, offset: int) -> Mention | None:
    for at in parsed.document.children("extracts"):
        if (span := parsed.document.keys.get(at)) and span.holds(Span(offset, offset)):
            return Mention(str(at[-1]), span, False, str(at[-1]))
    if not (link := link_at(parsed, offset)):
        return None
    if link.owner and link.origin in link.by_name:
        return Mention(link.owner, link.origin, False, link.owner)
    return Mention(link.path, link.origin, True, link.owner)


def references(parsed: ParsedSpec, subject: Mention, with_declaration: bool) -> list[Target]:
    mentions = _mentions(_sharing(parsed, subject, _project(parsed)), subject)
    return list(dict.fromkeys(each.target for each in mentions if with_declaration or not each.declares))


def check_renamable(parsed: ParsedSpec, subject: Mention) -> None:
    """Raises `InputError` with the reason."""
    if (name := subject.extract) is None:
        return
    home, at = _home(parsed, name), ("extracts", name)
    if subject.is_path:
        chain = (parsed, *(parent.parsed for parent in parsed.ancestors()))
        if all(spec.origin.is_bundled or spec.document.get(*at, "persist") is None for spec in chain):
            raise InputError("This path follows from the extract's name. Rename that, or give a 'persist'.")
    elif home.origin.is_bundled:
        raise InputError(f"{shown(name)} comes from a bundled spec, so its name cannot change.")
    elif _is_built_in(home, name):
        raise InputError(f"{shown(name)} is built in, and its name says what it keeps.")


def rename(parsed: ParsedSpec, subject: Mention, new: str) -> list[Rewrite]:
    """Raises `InputError` where a spec would break, change its meaning, or be left behind."""
    check_renamable(parsed, subject)
    project, new = _project(parsed), new.strip()
    for spec in project:
        if _is_obscure(spec) and subject.text in spec.document.text:
            raise InputError(f"{spec.origin.path} may name it too, and has an error. Mend that first.")
    specs = _sharing(parsed, subject, project)
    mentions = list(_mentions(specs, subject))
    if subject.is_path:
        _check_path(specs, subject, new)
        texts = [(each, new) for each in mentions if each.is_path]
    else:
        _check_name(specs, subject.text, new)
        # The usual path follows the name, and so must a source that spells it out.
        texts = [
            (each, usual_path(new) if each.is_path else new)
            for each in mentions
            if not each.is_path or _merged(each.spec, subject.text).get("persist") is None
        ]
    return sorted({Rewrite(_spelt(each), written(text)) for each, text in texts})


def _project(parsed: ParsedSpec) -> list[ParsedSpec]:
    origin, specs = parsed.origin, [parsed]
    paths = {*spec_files(origin.workspace), *origin.unsaved} if origin.workspace else set()
    for path in sorted(paths - {origin.path}):
        with suppress(InputError):
            specs.append(parse_project_file(replace(origin, path=path)))
    return specs


def _home(parsed: ParsedSpec, name: str) -> ParsedSpec:
    """The spec that brings the extract in. One that is removed and later added again is another extract."""
    while parsed.parent and name in parsed.parent.spec.extracts:
        parsed = parsed.parent.parsed
    return parsed


def _sharing(parsed: ParsedSpec, subject: Mention, project: list[ParsedSpec]) -> list[ParsedSpec]:
    """The specs that have this very extract, and not just another of its name."""
    if (name := subject.extract) is None:
        return [parsed]
    home = _home(parsed, name)
    if home.origin.is_bundled:
        return [spec for spec in project if _home(spec, name) is home]
    homes = ((spec, _home(spec, name).origin) for spec in project)
    return [spec for spec, origin in homes if not origin.is_bundled and origin.path == home.origin.path]


def _mentions(specs: list[ParsedSpec], subject: Mention) -> Iterator[_Mention]:
    for spec in specs:
        extract = ("extracts", subject.extract or "")
        path = persist_paths(spec.effective).get(persist := (*extract, "persist"))
        if not subject.is_path and extract in spec.document.keys:
            yield _Mention(spec, extract, False)
        if subject.is_path and path == subject.text and spec.document.get(*persist) is not None:
            yield _Mention(spec, persist, True)
        for at, named in source_paths(spec.effective).items():
            if named == (subject.text if subject.is_path else path):
                yield _Mention(
                    spec, at, spec.document.get(*at) != subject.extract or named == subject.extract
                )


def _is_built_in(spec: ParsedSpec, name: str) -> bool:
    keys = with_defaults(name, _merged(spec, name))
    return name in MECHANICAL_EXTRACTS and keys["strategy"] == "mechanical" and "match" not in keys


def _is_obscure(spec: ParsedSpec) -> bool:
    is_orphan = spec.document.get("extends") is not None and not spec.parent
    return is_orphan or not spec.document.readable or bool(spec.document.lost)


def _check_path(specs: list[ParsedSpec], subject: Mention, new: str) -> None:
    if fault := path_fault(new, writing=subject.extract is not None):
        raise InputError(f"{shown(new)} cannot be used: {fault}.")
    taken = {path for spec in specs for path in persist_paths(spec.effective).values()} - {subject.text}
    if subject.extract is not None and normalise(new) in taken:
        raise InputError(f"Another extract is written to {shown(new)}.")


def _check_name(specs: list[ParsedSpec], old: str, new: str) -> None:
    if not new or not new.isprintable():
        raise InputError("An extract's name is one line of text.")
    for spec in specs if new != old else ():
        where, keys = spec.origin.path or "This spec", _merged(spec, old)
        if ("extracts", new) in spec.document.keys or spec.effective.get("extracts", new) is not None:
            raise InputError(f"{where} has an extract called {shown(new)} already.")
        if keys and with_defaults(old, keys)["strategy"] != with_defaults(new, keys)["strategy"]:
            raise InputError(f"{shown(new)} is the name of a built-in extract.")
        others = {path for at, path in persist_paths(spec.effective).items() if at[1] != old}
        if keys.get("persist") is None and {usual_path(new), usual_path(new, ARCHIVE)} & others:
            raise InputError(f"In {where}, another extract has the file that {shown(new)} would get.")


def _merged(spec: ParsedSpec, name: str) -> dict[str, object]:
    keys = Document("", spec.merged).get("extracts", name)
    return keys if isinstance(keys, dict) else {}


def _spelt(mention: _Mention) -> Target:
    """Where the value is written out: for an alias, at its anchor."""
    document, target = mention.spec.document, mention.target
    if not (alias := target.span.of(document.text)).startswith("*"):
        return target
    anchors = re.compile(rf"&{re.escape(alias[1:])}\s+").finditer(document.text, 0, target.span.start)
    starts = {anchor.end() for anchor in anchors}
    spans = (*document.keys.values(), *document.values.values())
    nearest = max(
        (span for span in spans if span.start in starts), key=lambda s: (s.start, -s.end), default=None
    )
    return target._replace(span=nearest or target.span)
