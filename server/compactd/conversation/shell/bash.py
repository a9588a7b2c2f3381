"""Splitting a Bash command into invocations."""

import re

import tree_sitter_bash
from tree_sitter import Language, Node

from compactd.conversation.parsing import syntax_tree
from compactd.conversation.shell.heredocs import fed_by, lifted, substituted
from compactd.conversation.shell.syntax import PARSED_CHARS, Invocation, Split, Subshell
from compactd.patterns import lazy_pattern

_BASH = Language(tree_sitter_bash.language())
_OPERATORS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", ";": ";", "&": "&"}
# What follows these keywords runs only if what precedes them ended in a certain way.
_OPERATORS |= {"then": "&&", "else": "||", "elif": "||"}
_COMMANDS = frozenset(("command", "declaration_command", "unset_command", "variable_assignments"))
# Function bodies and substitutions are left out: the first do not run, and the second are part of a word.
_GROUPS = frozenset(
    "program list pipeline compound_statement negated_command if_statement elif_clause else_clause "
    "for_statement c_style_for_statement while_statement do_group case_statement case_item subshell "
    "redirected_statement".split()
)
_STATEMENTS = _COMMANDS | _GROUPS | {"variable_assignment", "test_command", "comment"}
_REDIRECTS = ("file_redirect", "herestring_redirect")
_FIRST_END = lazy_pattern(rb"[;\n]|&&")
_OUTPUTS = (">", ">>", ">|", "1>", "1>>", "&>", "&>>")
_QUOTED = lazy_pattern(r"""'([^']*+)'|"((?:[^"\\]++|\\.)*+)"|\$'((?:[^'\\]++|\\.)*+)'|\\(\W)""", re.S)
_ESCAPED = lazy_pattern(r"""\\(["\\$`])""")
# In `$'…'`.
_C_ESCAPED, _C_ESCAPES = lazy_pattern(r"""\\([nt'"\\])"""), {"n": "\n", "t": "\t"}


def split(command: str) -> Split:
    """From a syntax error on, the rest is one step of which nothing is known."""
    text, heredocs = lifted(command) if "<<" in command else (command, [])
    source = text[:PARSED_CHARS].replace("\r\n", "\n").replace("\\\n", " ").encode(errors="replace")
    walk = _Walk(source, heredocs)
    try:
        if (root := syntax_tree(_BASH, source, with_errors=True)) is None:
            # It is too intricate to parse in time, but its first command may not be.
            if root := syntax_tree(_BASH, _FIRST_END.split(source, 1)[0]):
                walk.visit(root)
            raise _UnreadableError
        walk.visit(root)
    except (_UnreadableError, RecursionError):
        walk.add_rest()
    if walk.last and walk.last.after == ";":
        walk.last.after = ""
    return Split(walk.invocations, heredocs)


class _UnreadableError(Exception):
    pass


class _Walk:
    def __init__(self, source: bytes, heredocs: list[str]) -> None:
        self._source, self._heredocs = source, heredocs
        self.invocations: list[Invocation | Subshell] = []
        self.last: Invocation | None = None
        # Where the last part that was understood ends.
        self._end = 0

    def visit(self, node: Node) -> None:
        kind = node.type
        if kind in _GROUPS or kind == "ERROR":
            self.invocations += [Subshell.START] * (kind == "subshell")
            for child in node.children:
                if kind == "ERROR" and not (child.type in _STATEMENTS or child.type in _OPERATORS):
                    raise _UnreadableError
                self.visit(child)
            self.invocations += [Subshell.END] * (kind == "subshell")
            return
        if node.has_error or self._runs_into_error(node):
            raise _UnreadableError
        self._end = node.end_byte
        if kind in _COMMANDS:
            self._command(node.children)
        elif kind in _OPERATORS:
            if self.last:
                self.last.after = _OPERATORS[kind]
        elif kind == "variable_assignment":
            self._command([node])
        elif kind == "test_command":
            self._start().words = self._text(node).split()
        elif kind in _REDIRECTS:
            # The grammar gives `a && b > f` to the whole list. It belongs to the last command.
            self._redirect(self.last or self._start(), node)
        elif kind == "variable_name":
            # A loop's variable no longer has the value that it was given before.
            self.invocations.append(Invocation([f"{self._text(node)}=$"], after=";"))

    def add_rest(self) -> None:
        if rest := self._source[self._end :].decode(errors="replace").strip():
            # As one word, it is no program's name and no file's.
            self._start().words = [f"{rest} "]

    def _runs_into_error(self, node: Node) -> bool:
        """An open quote ends the command before it, whose last words are then pieces of a text."""
        return self._source[node.end_byte : node.end_byte + 1] in (b"'", b'"') and node.type in _COMMANDS

    def _start(self) -> Invocation:
        if self.last:
            self.last.after = self.last.after or "\n"
        self.last = Invocation([], self.last.after if self.last else "")
        self.invocations.append(self.last)
        return self.last

    def _command(self, parts: list[Node]) -> None:
        invocation = self._start()
        for part in parts:
            if part.type in _REDIRECTS:
                self._redirect(invocation, part)
            elif word := self._text(part):
                invocation.words.append(word if word.isalnum() else self._unquoted(word))

    def _redirect(self, invocation: Invocation, node: Node) -> None:
        children = node.children
        parts = [self._text(part) for part in children]
        width = 2 if children[0].type == "file_descriptor" else 1
        operator, targets = "".join(parts[:width]), list(map(self._unquoted, parts[width:]))
        if not targets:
            return
        if operator in _OUTPUTS:
            invocation.outputs.append(targets[0])
            invocation.appends = operator.endswith(">>")
        elif operator == "<<<":
            invocation.input = targets[0] + "\n"
        else:
            invocation.input = fed_by(targets[0], self._heredocs) or invocation.input
        invocation.words += targets[1:]

    def _unquoted(self, word: str) -> str:
        """A backslash before a letter stays, since there it is nearly always part of a Windows path."""
        if "\\" in word or "'" in word or '"' in word:
            word = _QUOTED.sub(_content, word)
        return substituted(word, self._heredocs)

    def _text(self, node: Node) -> str:
        return self._source[node.start_byte : node.end_byte].decode(errors="replace")


def _content(quoted: re.Match[str]) -> str:
    if quoted[3] is not None:
        return _C_ESCAPED.sub(lambda escape: _C_ESCAPES.get(escape[1], escape[1]), quoted[3])
    return quoted[1] or quoted[4] or _ESCAPED.sub(r"\1", quoted[2] or "")
