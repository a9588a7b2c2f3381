"""Whole blocks of a spec, as snippets in TextMate's syntax, indented from their first line."""

import re

from compactd.patterns import lazy_pattern
from compactd.spec.defaults import title_of
from compactd.spec.document import Document
from compactd.spec.locations import BUILT_IN
from compactd.spec.model import tag_for
from compactd.spec.scalars import written

_PLACEHOLDER = lazy_pattern(r"\\(.)|\$\{(\d+):([^}]*)\}|\$\{?(\d+)\}?")


def escaped(text: str) -> str:
    return re.sub(r"[$\\]", r"\\\g<0>", text)


def filled_in(snippet: str) -> str:
    """The snippet as plain text, each placeholder with its default."""
    defaults = {found[2]: found[3] for found in _PLACEHOLDER.finditer(snippet) if found[2]}
    return _PLACEHOLDER.sub(lambda found: found[1] or defaults.get(found[2] or found[4], ""), snippet)


def indent_step(document: Document) -> str:
    first = re.search(r"[\r\n]( {1,8})(?![ #])", document.text)
    return first[1] if first else "  "


def _block(first: str, *under: str) -> str:
    """A tab stands for one step of the file's own indentation."""
    return "\n\t".join([first, *"\n".join(under).split("\n")])


def llm_extract() -> str:
    return _block(
        "${1:name}:", "description: ${2:What to extract}", 'format: "${3:string[]}"', "maxTokens: ${4:1000}"
    )


def match_extract() -> str:
    match = _block(
        "match:",
        "pattern: '${2:TODO.*}'",
        "# What is searched: the two speakers' text, tools' output, and the arguments of calls.",
        "role: [${3:user, assistant, tool, call}]",
    )
    return _block("${1:name}:", match)


def files_extract() -> str:
    return _block("${1:python-files}:", _block("match:", "glob: '${2:*.py}'"))


def whole_spec() -> str:
    return f"extends: {BUILT_IN}\n{_block('extracts:', match_extract())}"


def any_source() -> str:
    return '- source: ${1:path}\n  as: "${2:Label:}"\n  wrap: ${3:tag}'


def source_for(name: str, path: str) -> str:
    """An item of `sources` for an extract, labelled and wrapped after its name."""
    label, tag = f"{title_of(name)}:", written(tag_for(name))
    return f'- source: {escaped(written(path))}\n  as: "${{1:{label}}}"\n  wrap: ${{2:{tag}}}'
