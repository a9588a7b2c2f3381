"""The files that a tool's arguments name, and the text that they put into them.

Each list of keys has the spellings of the hosts that we read, of their extensions, of the MCP file servers,
and of other coding agents whose messages arrive as plain API messages.
"""

from typing import Any

from compactd.conversation.loose import as_list, as_mapping, as_text, first_text
from compactd.conversation.patches import Change, Patch, hunks, read_patch
from compactd.patterns import lazy_pattern

REMOVALS = frozenset(("delete", "remove", "rm", "unlink", "trash"))
MOVES = frozenset(("move", "rename", "mv", "copy"))

_PATH = (
    *("path", "file_path", "filePath", "notebook_path", "filepath", "file", "filename", "file_name"),
    *("fileName", "target_file", "TargetFile", "absolute_path", "AbsolutePath", "relative_path"),
)
_PATHS = ("paths", "files", "file_paths", "filePaths")
_SOURCE = ("source", "src", "from", "old_path", "oldPath", "source_path")
_DESTINATION = ("destination", "dest", "to", "new_path", "newPath", "destination_path")
_CONTENT = ("content", "file_text", "contents", "text", "CodeContent")
_OLD = ("oldText", "old_string", "oldString", "old_str", "oldStr", "old_text", "old", "search", "find")
_NEW = (
    *("newText", "new_string", "newString", "new_str", "newStr", "new_text", "new", "replace", "replacement"),
    *("new_source", "insert_text", "code_edit", "content", "body", "text"),
)
_EDITS = ("edits", "replacements", "changes", "multi", "operations", "diffs")
_PATCH = ("input", "patch", "patchText", "diff", "unified_diff")
# With one of these, a path is in some service and not on this disk.
_ELSEWHERE = frozenset(("owner", "repo", "repository", "bucket", "project_id", "url", "host", "channel"))
_URL = lazy_pattern(r"(?!file:)[a-z][a-z0-9+]{1,20}://")


def paths_in(arguments: dict[str, Any]) -> list[str]:
    if not _ELSEWHERE.isdisjoint(arguments):
        return []
    if path := first_text(arguments, *_PATH):
        paths = [path]
    elif move := move_in(arguments):
        paths = list(move)
    else:
        listed = (item for key in (*_PATHS, *_EDITS) for item in as_list(arguments.get(key)))
        paths = [as_text(item) or first_text(as_mapping(item), *_PATH) for item in listed]
    return [path for path in paths if path and "\n" not in path and not _URL.match(path)]


def move_in(arguments: dict[str, Any]) -> tuple[str, str] | None:
    """`from` and `to` may as well be accounts or addresses, so they must look like files."""
    ends = first_text(arguments, *_SOURCE, *_PATH), first_text(arguments, *_DESTINATION)
    return ends if all(("." in end or "/" in end) and "@" not in end for end in ends) else None


def content_in(arguments: dict[str, Any]) -> str | None:
    return next((text for key in _CONTENT if isinstance(text := arguments.get(key), str)), None)


def has_edits(arguments: dict[str, Any]) -> bool:
    return not arguments.keys().isdisjoint((*_OLD[:6], *_EDITS[:2], *_PATCH[1:]))


def patch_in(arguments: dict[str, Any]) -> Patch | None:
    """A patch that names its own files."""
    if not _ELSEWHERE.isdisjoint(arguments):
        return None
    patch = read_patch(first_text(arguments, *_PATCH))
    return patch if patch.writes else None


def edits_in(arguments: dict[str, Any]) -> list[Change]:
    """An edit that goes by line numbers or anchors has no old text."""
    path = first_text(arguments, *_PATH)
    listed = [as_mapping(edit) for key in (*_EDITS, "files") for edit in as_list(arguments.get(key))]
    changes = []
    for edit in listed or [arguments]:
        if not (target := (listed and first_text(edit, *_PATH)) or path):
            continue
        old = first_text(edit, *_OLD)
        new = first_text(edit, *_NEW) or "\n".join(map(as_text, as_list(edit.get("lines"))))
        changes += [Change(target, old, new)] if old or new else hunks(target, first_text(edit, *_PATCH))
    return changes
