"""What a shell command does, as far as its text shows. Nothing is run."""

import functools
import posixpath
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from compactd.transcript.scripts import written_by_python

_HEREDOC = re.compile(
    r"(?<!<)<<-?[ \t]*['\"]?(\w{1,100}+)['\"]?([^\n]{0,500}+)\n(.*?)(?:^[ \t]*\1[ \t]*$|\Z)", re.S | re.M
)
_TOKEN = re.compile(
    r"""\#[^\n]*|&&|\|\||\d?>&[\d-]|[\d&]?>>?|[;|&\n()<]|(?:[^\s'"\\;|&()<>]++|\\.|'[^']*+'|"(?:[^"\\]++|\\.)*+")++""",
    re.S,
)
_SEPARATORS = {"&&", "||", ";", "|", "&", "\n", "(", ")"}
_PREFIXES = set("sudo time env nohup setsid command exec do then else if ! {".split())
_ASSIGNMENT = re.compile(r"\w+=")
_PLAIN_PATH = re.compile(r"(?!/dev/|-)[\w./~@+ \[\]-]*[^\W\d][\w./~@+\[\]-]*")
_READERS = {"cat", "head", "tail", "nl", "bat", "less", "more"}
_PYTHONS = ("python", "python3")
_SCRIPT_OPTION = re.compile(r"-[a-zA-Z0]{0,4}[ef]|--expression|--file")
_IN_PLACE = re.compile(r"-[a-zA-Z0]{0,3}i|--in-place")
# Long enough for any command that someone typed. Past it, the rest is data.
_PARSED_CHARS = 20_000


class Simple(NamedTuple):
    """One program's invocation."""

    words: tuple[str, ...]
    outputs: tuple[str, ...]
    # The operators before and after it.
    before: str
    after: str
    # Where it runs, relative to where the script starts. None when a variable hides that.
    directory: str | None = ""


class Script(NamedTuple):
    steps: tuple[Simple, ...]
    reads: tuple[str, ...]
    writes: tuple[str, ...]
    # Where its `cd` steps lead; empty without one.
    directory: str
    heredocs: tuple[str, ...]

    @property
    def has_heredoc(self) -> bool:
        return bool(self.heredocs)


NO_SCRIPT = Script((), (), (), "", ())


@functools.lru_cache(maxsize=4096)
def parse_script(command: str) -> Script:
    heredocs = tuple(body for *_, body in _HEREDOC.findall(command)) if "<<" in command else ()
    text = _HEREDOC.sub(r"\2", command) if heredocs else command
    steps = tuple(_steps(text[:_PARSED_CHARS].replace("\\\n", " ")))
    reads: list[str] = []
    writes: list[str] = []
    directory, unread = "", command
    for step in steps:
        if step.words[0] == "cd" and len(step.words) > 1:
            directory = within(directory, step.words[-1])
        read, written = _files(step)
        if unread and step.words[0] in _PYTHONS and _runs_own_text(step, directory, writes):
            written, unread = written_by_python(unread.replace('\\"', '"')), ""
        reads += [within(directory, path) for path in read if _is_plain_path(path)]
        writes += [within(directory, path) for path in (*written, *step.outputs) if _is_plain_path(path)]
    return Script(steps, tuple(reads), tuple(writes), directory, heredocs)


def _runs_own_text(step: Simple, directory: str, written: list[str]) -> bool:
    """Whether its code is in the command: on stdin, after -c, or in a file that was just made."""
    first = next(iter(step.words[1:2]), "-")
    return first in ("-", "-c") or within(directory, first) in written


def within(directory: str, path: str) -> str:
    return posixpath.normpath(path if path.startswith("~") else posixpath.join(directory, path))


def _is_plain_path(word: str) -> bool:
    return len(word) < 300 and _PLAIN_PATH.fullmatch(word) is not None


def _steps(text: str) -> Iterator[Simple]:
    words: list[str] = []
    outputs: list[str] = []
    before = redirect = ""
    for token in (*_TOKEN.findall(text), "\n"):
        if token in _SEPARATORS:
            if words:
                yield Simple(tuple(words), tuple(outputs), before, token)
            words, outputs, before, redirect = [], [], token, ""
        elif token[0] == "#" or ">&" in token[:3]:
            continue
        elif token[-1] in "<>" and len(token) <= 3:
            redirect = token
        elif redirect:
            outputs += [_unquote(token)] * (redirect in (">", ">>"))
            redirect = ""
        elif words or not (token in _PREFIXES or _ASSIGNMENT.match(token)):
            words.append(_unquote(token))


def _unquote(token: str) -> str:
    return token[1:-1] if token[0] in "'\"" and token[-1] == token[0] else token


def _files(step: Simple) -> tuple[list[str], list[str]]:
    """The files that one step reads and writes."""
    program, *arguments = step.words[1:] if step.words[:2] in (("git", "mv"), ("git", "rm")) else step.words
    operands = [word for word in arguments if word and not word.startswith("-")]
    if program in _READERS:
        return operands, []
    if program in ("sed", "perl"):
        # The script is the first operand, unless options give it.
        scripts = {word for option, word in pairwise(arguments) if _SCRIPT_OPTION.fullmatch(option)}
        files = [word for word in operands if word not in scripts] if scripts else operands[1:]
        if any(_IN_PLACE.match(word) for word in arguments):
            return [], files
        return files if program == "sed" else [], []
    if program in ("tee", "touch"):
        return [], operands
    if program in ("mv", "cp", "rm"):
        files = [word for word in operands if posixpath.splitext(word)[1]]
        return [], [word for word in files if program != "cp" or word == operands[-1]]
    return [], []
