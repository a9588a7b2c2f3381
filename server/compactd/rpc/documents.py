"""The specs that the editor has open, and the way between LSP's positions and offsets."""

from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from compactd.authoring.place import SpecPlace, place_of
from compactd.spec.lines import Lines
from compactd.spec.parse import parse_spec
from compactd.spec.problem import Edit, Problem, Span

# The codec that each position encoding counts in, and the bytes in one of its units.
_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}


class OpenSpec:
    """pygls's own positions are not used: it also ends a line at U+2028 or a form feed."""

    def __init__(self, uri: str, place: SpecPlace, text: str, version: int | None, encoding: str) -> None:
        self.uri, self.place, self.text, self.version = uri, place, text, version
        parsed = parse_spec(text, place.workspace)
        self.document, self.problems = parsed.document, parsed.problems
        # The parser's offsets leave out a byte order mark, and the editor's do not.
        self._mark = len(text) - len(self.document.text)
        self.lines = Lines(text)
        self._codec, self._unit_bytes = _UNITS[encoding]

    def offset(self, position: types.Position) -> int:
        if position.line >= len(self.lines):
            return len(self.document.text)
        line = self.lines[position.line]
        before = line.text.encode(self._codec, "replace")[: position.character * self._unit_bytes]
        return max(0, line.start + len(before.decode(self._codec, "ignore")) - self._mark)

    def span(self, where: types.Range) -> Span:
        return Span(self.offset(where.start), self.offset(where.end))

    def position(self, offset: int) -> types.Position:
        line = self.lines.at(offset + self._mark)
        before = line.text[: offset + self._mark - line.start]
        return types.Position(line.number, len(before.encode(self._codec, "replace")) // self._unit_bytes)

    def range(self, span: Span) -> types.Range:
        return types.Range(self.position(span.start), self.position(span.end))

    def location(self, span: Span) -> types.Location:
        return types.Location(self.uri, self.range(span))

    def changes(self, edits: tuple[Edit, ...] | list[Edit]) -> types.WorkspaceEdit:
        return types.WorkspaceEdit({self.uri: [types.TextEdit(self.range(span), new) for span, new in edits]})

    def diagnostic(self, problem: Problem) -> types.Diagnostic:
        severity = _SEVERITIES[problem.severity]
        return types.Diagnostic(
            self.range(problem.span), problem.message, severity, problem.code, source="compactd"
        )


class OpenSpecs:
    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self._by_uri: dict[str, OpenSpec] = {}

    def get(self, uri: str) -> OpenSpec | None:
        return self._by_uri.get(uri)

    def update(self, uri: str, text: str, version: int | None) -> OpenSpec | None:
        """Check the text, and publish its problems. A file that is no spec is left to other servers."""
        if (place := spec_place(uri)) is None:
            return None
        encoding = types.PositionEncodingKind(self._server.workspace.position_encoding or "utf-16").value
        spec = self._by_uri[uri] = OpenSpec(uri, place, text, version, encoding)
        self._publish(uri, [spec.diagnostic(problem) for problem in spec.problems], version)
        return spec

    def check_again(self) -> None:
        """Some problems depend on other files."""
        for spec in list(self._by_uri.values()):
            self.update(spec.uri, spec.text, spec.version)

    def close(self, uri: str) -> None:
        if self._by_uri.pop(uri, None):
            self._publish(uri, [], None)

    def _publish(self, uri: str, diagnostics: list[types.Diagnostic], version: int | None) -> None:
        self._server.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(uri, diagnostics, version)
        )


def spec_place(uri: str) -> SpecPlace | None:
    try:
        path = to_fs_path(uri)
    except ValueError:
        return None
    return place_of(Path(path)) if path else None
