"""What a shell command does, as far as its text shows. Nothing is run.

`bash` and `powershell` split the text into invocations. This module follows them in order, keeping track of
the directory and of variables that were set to plain text, and asks `files` what each one touches.
"""

import re

from compactd.conversation.patches import Change
from compactd.conversation.paths import is_absolute, within
from compactd.conversation.shell import powershell
from compactd.conversation.shell.effects import CHANGERS, INTERPRETERS, PROGRAMS, Touched, text_written
from compactd.conversation.shell.syntax import NO_SCRIPT, Invocation, Script, Simple, Subshell
from compactd.patterns import lazy_pattern

__all__ = ["NO_SCRIPT", "Script", "Simple", "parse_script", "script_of", "within"]

# Programs that run the rest of their words, and those of their options that take a value.
_WRAPPERS = dict.fromkeys(("time", "nohup", "setsid", "command", "exec", "builtin"), ()) | {
    "sudo": ("-u", "-g"),
    "env": ("-u",),
    "nice": ("-n",),
    "timeout": ("-s", "-k"),
}
_SHELLS = {"bash": False, "sh": False, "zsh": False, "powershell": True, "pwsh": True, "cmd": True}
_SCRIPT_OPTION = lazy_pattern(r"-[a-z]{0,3}c|-command|/c", re.I)
_MOVERS = frozenset(("cd", "pushd", "popd"))
_ASSIGNMENT = lazy_pattern(r"([A-Za-z_]\w*)=")
_VARIABLE = lazy_pattern(r"\$(?:(\w+)|\{(\w+)\})")
_PLAIN_PATH = lazy_pattern(r"(?!/dev/|-|\d+$|\W+$)(?:[A-Za-z]:)?[\w./\\~@+=,#() \[\]-]{1,300}")
_DEEPEST_SHELL = 3
_LONGEST_VALUE = 300


def parse_script(command: str, is_powershell: bool = False) -> Script:
    """A command that uses PowerShell's cmdlets is read as PowerShell in any case."""
    run = _Run()
    run.follow(command, is_powershell, 0)
    return Script(
        tuple(run.steps),
        tuple(run.reads),
        tuple(run.exists),
        run.directory or "",
        tuple(run.heredocs),
        tuple([path for path, exists in run.exists.items() if not exists]),
        tuple(run.if_failed),
        tuple(run.changes),
    )


def script_of(words: list[str] | tuple[str, ...]) -> tuple[str, bool] | None:
    """For words such as `bash -c SCRIPT`: the script, and whether it is PowerShell."""
    is_powershell = _SHELLS.get(_program(words[0]).lower()) if words else None
    if is_powershell is not None:
        for place, word in enumerate(words[1:-1], 2):
            if _SCRIPT_OPTION.fullmatch(word):
                return " ".join(words[place:]) if is_powershell else words[place], is_powershell
    return None


class _Run:
    def __init__(self) -> None:
        self.steps: list[Simple] = []
        self.reads: list[str] = []
        # Each file that was written, and whether it is still there.
        self.exists: dict[str, bool] = {}
        self.if_failed: list[str] = []
        self.changes: list[Change] = []
        self.heredocs: list[str] = []
        self.directory: str | None = ""
        self._earlier: list[str | None] = []
        self._variables = {"HOME": "~"}
        self._written: dict[str, str] = {}
        # Whether the step is reached even if the command as a whole fails.
        self._is_sure = True

    def follow(self, command: str, is_powershell: bool, depth: int) -> None:
        # The parser is loaded only for a conversation that has a command.
        from compactd.conversation.shell import bash

        is_powershell = is_powershell or powershell.recognises(command)
        outside: list[str | None] = []
        invocations, heredocs = powershell.split(command) if is_powershell else bash.split(command)
        self.heredocs += heredocs
        for invocation in invocations:
            if isinstance(invocation, Invocation):
                self._invoke(invocation, is_powershell, depth)
            elif invocation is Subshell.START:
                outside.append(self.directory)
            elif outside:
                self.directory = outside.pop()

    def _invoke(self, invocation: Invocation, is_powershell: bool, depth: int) -> None:
        words = invocation.words
        if words and (words[0] in _WRAPPERS or "=" in words[0] or words[0] == "export"):
            words = self._without_prefixes(words)
        program = _program(words[0]) if words else ""
        if depth < _DEEPEST_SHELL and program in _SHELLS and (inner := script_of(words)):
            self._follow_inner(invocation, *inner, depth + 1)
            words = []
        if words:
            outputs = tuple(invocation.outputs)
            self.steps.append(
                Simple(tuple(words), outputs, invocation.before, invocation.after, self.directory)
            )
        if is_powershell:
            program, words = powershell.as_posix(words, invocation)
        if program in _MOVERS:
            self._move(program, [word for word in words[1:] if word == "-" or not word.startswith("-")])
        elif program in PROGRAMS:
            text = invocation.input or (self._code_in(words) if program in INTERPRETERS else "")
            self._note(PROGRAMS[program](words[1:], text), invocation)
        if invocation.outputs:
            self._note(text_written(words, invocation), invocation)
        if invocation.after in (";", "\n", "&"):
            self._is_sure = True
        elif invocation.after != "|":
            self._is_sure &= invocation.after == "&&" and (program in CHANGERS or program in _MOVERS)

    def _follow_inner(self, invocation: Invocation, script: str, is_powershell: bool, depth: int) -> None:
        directory, first = self.directory, len(self.steps)
        self.follow(script, is_powershell, depth)
        self.directory = directory
        if len(self.steps) > first:
            self.steps[first] = self.steps[first]._replace(before=invocation.before)
            self.steps[-1] = self.steps[-1]._replace(after=invocation.after)

    def _without_prefixes(self, words: list[str]) -> list[str]:
        """The program and its arguments. Assignments that stand alone are remembered."""
        start, wrapper = int(words[0] == "export"), None
        while start < len(words):
            word = words[start]
            if word == "command" and words[start + 1 : start + 2] in (["-v"], ["-V"]):
                break
            if word in _WRAPPERS:
                wrapper = _WRAPPERS[word]
            elif wrapper is not None and (word.startswith("-") or word[:1].isdigit()):
                start += word in wrapper
            elif not _ASSIGNMENT.match(word):
                break
            start += 1
        if start >= len(words):
            for name, _, value in (word.partition("=") for word in words):
                value = self._expanded(value)
                self._variables[name] = value if 0 < len(value) <= _LONGEST_VALUE else "$"
        return words[start:]

    def _expanded(self, word: str) -> str:
        if "$" not in word or len(word) > _LONGEST_VALUE:
            return word
        return _VARIABLE.sub(lambda found: self._variables.get(found[1] or found[2], "$"), word)

    def _move(self, program: str, operands: list[str]) -> None:
        if program == "popd" or operands == ["-"]:
            self.directory = self._earlier.pop() if self._earlier else None
            return
        self._earlier.append(self.directory)
        target = self._expanded(operands[-1]) if operands else "~"
        found = self._located(target) if not any(mark in target for mark in "$`*%") else None
        self.directory = "" if found == "." else found if found and len(found) <= 4 * _LONGEST_VALUE else None

    def _located(self, path: str) -> str | None:
        path = within(self.directory or "", path)
        return None if self.directory is None and not is_absolute(path) else path

    def _file(self, word: str) -> str | None:
        word = self._expanded(word)
        return self._located(word) if _PLAIN_PATH.fullmatch(word) else None

    def _code_in(self, words: list[str]) -> str:
        """The text of a script that this same command wrote, when it is first run."""
        return self._written.pop(self._file(words[1]) or "", "") if self._written and words[1:] else ""

    def _note(self, touched: Touched, invocation: Invocation) -> None:
        for word in touched.reads:
            if path := self._file(word):
                self.reads.append(path)
        for word in touched.writes:
            if path := self._file(word):
                self.exists[path] = word not in touched.removes
                # The last step is the one that failed, but its redirections are opened before it runs.
                if self._is_sure and (invocation.after or word in invocation.outputs):
                    self.if_failed.append(path)
        for change in touched.changes:
            if path := self._file(change.path):
                self.changes.append(Change(path, change.old, change.new))
                self._written[path] = change.new


def _program(word: str) -> str:
    if word.isalnum():
        return word
    return word.rpartition("/")[2].rpartition("\\")[2].removesuffix(".exe")
