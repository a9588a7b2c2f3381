"""Whole blocks of a spec, as snippets in TextMate's syntax, indented from their first line."""

import re

from compactd.spec.document import Document
from compactd.spec.problem import Location
from compactd.spec.scalars import quoted, written
from compactd.workspace import STATE_DIR

_PLACEHOLDER = re.compile(r"\\(.)|\$\{(\d+):([^}]*)\}|\$\{?(\d+)\}?")

_LLM_FIELDS = (
    "description: ${2:What to extract}",
    f"persist: {STATE_DIR}/${{1}}.json",
    'format: "${3:string[]}"',
    "strategy: llm",
    "maxTokens: ${4:1000}",
)
_MATCH_FIELDS = (
    "description: ${2:What the pattern finds}",
    f"persist: {STATE_DIR}/${{1}}.json",
    'format: "Array of { text: string }"',
    "strategy: mechanical",
    "match:",
    "\tpattern: '${3:TODO.*}'",
    "\t# What is searched: the two speakers' text, tools' output, and the arguments of calls.",
    "\trole: [${4:user, assistant, tool, call}]",
)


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
    return _block("${1:name}:", *_LLM_FIELDS)


def match_extract() -> str:
    return _block("${1:name}:", *_MATCH_FIELDS)


def built_in_extract(name: str) -> str:
    keys = ("description", "persist", "format", "strategy")
    return _block(f"{name}:", *(escaped(f"{key}: {usual_value(name, key)}") for key in keys))


def whole_spec() -> str:
    extracts = _block("extracts:", built_in_extract("user-messages"), llm_extract())
    return f"{extracts}\n{_block('reassemble:', 'budget: ${5:12000}', 'overflow: fill')}"


def any_source() -> str:
    return '- source: ${1:path}\n  as: "${2:Label:}"\n  wrap: ${3:tag}'


def source_for(extract: Location, path: str) -> str:
    """An item of `sources` for an extract, labelled and wrapped after its name."""
    words = re.findall(r"[^\W_]+", str(extract[-1])) or ["extract"]
    tag = "-".join(words if words[0][0].isalpha() else ["extract", *words])
    label = f"{' '.join(words).capitalize()}:"
    return f'- source: {escaped(written(path))}\n  as: "${{1:{label}}}"\n  wrap: ${{2:{written(tag)}}}'


def usual_value(name: str, key: str) -> str:
    """What a required key of the extract `name` most likely says, as YAML."""
    # The settings come with it, and the editor's start need not wait for them.
    from compactd.spec.resolve import BUILT_IN, bundled_spec

    built_in = bundled_spec(BUILT_IN).spec.extracts.get(name)
    if built_in and built_in.strategy == "mechanical":
        return written(getattr(built_in, key))
    stem = "-".join(re.findall(r"\w+", name)) or "extract"
    return {
        "description": written(name.replace("-", " ").capitalize()),
        "persist": f"{STATE_DIR}/{stem}.json",
        "format": quoted("string[]"),
        "strategy": "llm",
    }[key]
