"""The files that common programs read and write, going by their arguments."""

import ntpath
from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from compactd.conversation.patches import Change, read_patch
from compactd.conversation.shell.inline_code import written_by_code
from compactd.conversation.shell.syntax import Invocation
from compactd.patterns import lazy_pattern


class Touched(NamedTuple):
    reads: Sequence[str] = ()
    writes: Sequence[str] = ()
    removes: Collection[str] = ()
    changes: Sequence[Change] = ()


_NOTHING = Touched()
_SCRIPT_OPTION = lazy_pattern(r"-[a-zA-Z0]{0,4}[ef]|--expression|--file")
_IN_PLACE = lazy_pattern(r"-[a-zA-Z0]{0,3}i|--in-place")
_RECURSIVE = lazy_pattern(r"-[a-zA-Z]{0,4}[rRa]|--recursive")
# A substitution of plain text for plain text.
_SUBSTITUTION = lazy_pattern(r"s([/|#,@])((?:(?!\1)[^\\*\[^$]){1,300}+)\1((?:(?!\1)[^\\&$]){0,300}+)\1g?")


def text_written(words: list[str], invocation: Invocation) -> Touched:
    """What its redirections write."""
    text = None
    if words == ["cat"] and invocation.input:
        text = invocation.input
    elif words[:1] == ["echo"] and not any(word.startswith("-") or "$" in word for word in words):
        text = " ".join(words[1:]) + "\n"
    return _filled(invocation.outputs, text, invocation.appends)


def _filled(paths: list[str], text: str | None, appends: bool) -> Touched:
    changes = [Change(path, "" if appends else None, text) for path in paths] if text else []
    return Touched(writes=paths, changes=changes)


def _operands(arguments: list[str]) -> list[str]:
    return [word for word in arguments if word and word[0] != "-"]


def _has_extension(path: str) -> bool:
    return bool(ntpath.splitext(path)[1])


def _is_recursive(arguments: list[str]) -> bool:
    return any(map(_RECURSIVE.match, arguments))


# Each takes a program's arguments and the text on its standard input.


def _show(arguments: list[str], _: str) -> Touched:
    return Touched(_operands(arguments))


def _touch(arguments: list[str], _: str) -> Touched:
    return Touched(writes=_operands(arguments))


def _tee(arguments: list[str], text: str) -> Touched:
    return _filled(_operands(arguments), text, "-a" in arguments or "--append" in arguments)


def _sed(arguments: list[str], _: str) -> Touched:
    operands = _operands(arguments)
    if arguments[:1] == ["-n"] and len(operands) == len(arguments) - 1:
        return Touched(operands[1:])
    # The script is the first operand, unless options give it.
    scripts = dict.fromkeys(word for option, word in pairwise(arguments) if _SCRIPT_OPTION.fullmatch(option))
    files = [word for word in operands if word not in scripts] if scripts else operands[1:]
    if not any(map(_IN_PLACE.match, arguments)):
        return Touched(files)
    plain = list(filter(None, map(_SUBSTITUTION.fullmatch, list(scripts)[:10] or operands[:1])))
    return Touched(writes=files, changes=[Change(path, s[2], s[3]) for path in files for s in plain])


def _perl(arguments: list[str], text: str) -> Touched:
    return _sed(arguments, text)._replace(reads=())


def _remove(arguments: list[str], _: str) -> Touched:
    """A folder is no file, and only an extension tells the two apart."""
    is_recursive = _is_recursive(arguments)
    files = [word for word in _operands(arguments) if not is_recursive or _has_extension(word)]
    return Touched(writes=files, removes=set(files))


def _copy(arguments: list[str], _: str, *, moves: bool = False) -> Touched:
    *sources, target = _operands(arguments) or [""]
    if "-t" in arguments[:1] and sources:
        target, *sources = *sources, target
        target += "/"
    is_folder = len(sources) > 1 or target.endswith(("/", "\\", "."))
    files = [source for source in sources if _has_extension(source)]
    if is_folder or (files and not _has_extension(target) and not ntpath.basename(target).startswith(".")):
        made = [f"{target}/{ntpath.basename(source)}" for source in files]
    elif sources and (_has_extension(target) or files or not (moves or _is_recursive(arguments))):
        made, files = [target], sources
    else:
        return _NOTHING
    return Touched(writes=[*files, *made], removes=set(files)) if moves else Touched(writes=made)


def _patch(arguments: list[str], text: str) -> Touched:
    if "--check" in arguments or "--dry-run" in arguments:
        return _NOTHING
    patch = read_patch(text or "".join(arguments[-1:]))
    return Touched((), patch.writes, set(patch.removes), patch.changes)


def _git(arguments: list[str], text: str) -> Touched:
    action, rest = "".join(arguments[:1]), arguments[1:]
    if action == "mv":
        return _copy(rest, text, moves=True)
    if action == "rm" and "--cached" not in rest:
        return _remove(rest, text)
    if action == "apply":
        return _patch(rest, text)
    if action == "checkout" and "--" in rest:
        return Touched(writes=list(filter(_has_extension, rest[rest.index("--") + 1 :])))
    if action == "restore" and "--staged" not in rest:
        return Touched(writes=list(filter(_has_extension, _operands(rest))))
    return _NOTHING


def _download(arguments: list[str], _: str, *, options: tuple[str, ...]) -> Touched:
    return Touched(writes=[word for option, word in pairwise(arguments) if option in options])


def _interpret(arguments: list[str], text: str) -> Touched:
    code = next((word for option, word in pairwise(arguments) if option in ("-c", "-e")), text)
    return Touched(writes=written_by_code(code)) if code else _NOTHING


def _through_runner(arguments: list[str], text: str) -> Touched:
    """As in `uv run python -`."""
    return _interpret(arguments, text) if "python" in arguments or "python3" in arguments else _NOTHING


INTERPRETERS = ("python", "python3", "py", "node", "bun")
PROGRAMS: dict[str, Callable[[list[str], str], Touched]] = {
    **dict.fromkeys(("cat", "head", "tail", "nl", "bat", "less", "more"), _show),
    **dict.fromkeys(INTERPRETERS, _interpret),
    **dict.fromkeys(("uv", "poetry", "pdm", "pipenv"), _through_runner),
    **dict.fromkeys(("patch", "apply_patch", "applypatch"), _patch),
    **dict.fromkeys(("rm", "unlink"), _remove),
    **dict.fromkeys(("sed", "gsed"), _sed),
    "perl": _perl,
    "tee": _tee,
    "touch": _touch,
    "cp": _copy,
    "mv": partial(_copy, moves=True),
    "git": _git,
    "curl": partial(_download, options=("-o", "--output")),
    "wget": partial(_download, options=("-O",)),
}
# These seldom fail, so when a chain that starts with them does, a later step is to blame.
CHANGERS = frozenset("cat echo printf mkdir sed perl tee touch cp mv rm chmod".split())
