"""Which calls are known to only read, and how a call is quoted."""

import re
from hashlib import sha256
from itertools import dropwhile

from compactd.conversation.model import Call, Kind
from compactd.conversation.shell import Simple
from compactd.conversation.shell.heredocs import lifted, spelt_out
from compactd.conversation.shell.syntax import PARSED_CHARS
from compactd.patterns import lazy_pattern
from compactd.summary.facts.model import Nature
from compactd.text import head, one_line, to_json

_READS = frozenset(
    "grep rg egrep ag diff cmp test [ [[ which pgrep command lsof cd pushd popd pwd ls cat head tail sed awk "
    "find fd wc echo printf nl sort uniq cut tr true false sleep stat file tree du df ps jq od xxd set unset "
    "export read date basename dirname realpath readlink type exit env : dir select-string get-content "
    "get-childitem set-location write-output write-host test-path".split()
)
_GIT_READS = frozenset(
    "status diff log show rev-parse ls-files grep blame merge-base rev-list describe ls-remote ls-tree "
    "cat-file check-ignore".split()
)
_GIT_LISTINGS = (
    ("branch",),
    ("branch", "--show-current"),
    ("branch", "-vv"),
    ("remote", "-v"),
    ("stash", "list"),
)
_CHANGING_OPTIONS = frozenset(("-delete", "-exec"))
# The list of files tells what these did.
_CHORES = frozenset("mkdir touch cp mv tee apply_patch chmod perl".split())
_FILE_ARGUMENTS = frozenset(("path", "pattern", "glob", "file_path", "filePath", "dir_path"))
_TASK_CHARS, _PREFIX_WORDS = 120, 6
_CALL_CHARS, _STEP_CHARS, _ARGUMENT_CHARS, _MOST_STEPS = 170, 90, 70, 5
CHANGES_FOLDER = lazy_pattern(r"(?:^|[ ;(])cd ", re.M)
_LEADING_CD = lazy_pattern(r"cd (?:\"[^\"$]+\"|[^\s$;&|]+) *(?:&&|;|\n)\s*")
# An operator, and the text up to the next one that is not in quotes.
_TYPED_STEP = lazy_pattern(r"""([;&|\s]*+)((?:'[^']*+'|"(?:[^"\\]++|\\.)*+"|\\.|>&|&>|[^;&|\n])++)""", re.S)
# A variable's value, or a file that is fed to it.
_GIVEN = lazy_pattern(r"(?<!\S)(?:[A-Za-z_]\w*+=|<(?!<) ?)\S+")
_QUOTED_HEREDOC = lazy_pattern(r"\$\(cat <<-?['\"]?\w+['\"]?\s*")


def work_of(call: Call) -> list[Simple]:
    """The steps of a command that are not known to only read."""
    return [step for step in call.script.steps if not _only_reads(step.words)]


def nature_of(call: Call, work: list[Simple]) -> Nature:
    if call.command:
        if not work and call.script.steps:
            return "chore" if call.writes else "look"
        return "chore" if work and all(_is_chore(step.words) for step in work) else "run"
    if call.kind in (Kind.EDIT, Kind.WRITE):
        return "file"
    if call.kind in (Kind.READ, Kind.SEARCH):
        is_of_files = call.reads or call.job or not _FILE_ARGUMENTS.isdisjoint(call.arguments)
        return "look" if is_of_files else "lookup"
    return "action" if call.kind is Kind.ACT or call.unknown else "chore"


def only_commits(work: list[Simple]) -> bool:
    verbs = [_git_verb(step.words) if step.words[0] == "git" else "" for step in work]
    return [verb for verb in verbs if verb != "add"] == ["commit"]


def quoted(call: Call, work: list[Simple]) -> str:
    """The call in one line. A command's folder is told apart, so the `cd` that opens it is left out."""
    if not call.command:
        return _tool_call(call)
    command = call.command
    if (
        work
        and work[0].directory
        and len(CHANGES_FOLDER.findall(command)) == 1
        and (cd := _LEADING_CD.match(command))
    ):
        command = command[cd.end() :]
    if len(command) <= _CALL_CHARS or len(work) == 0 or len(call.script.steps) == 1:
        return head(
            one_line(_QUOTED_HEREDOC.sub("", command[: 3 * _CALL_CHARS]).replace("\n", " ⏎ ")), _CALL_CHARS
        )
    return _abridged(command, work)


def _abridged(command: str, work: list[Simple]) -> str:
    """The step that matters may be the last of a long script. Each that is shown is spelt as it was typed."""
    text, heredocs = lifted(command)
    steps = _TYPED_STEP.findall(text[:PARSED_CHARS].replace("\\\n", " "))
    programs = [(each.words[0], each.words[1][:8] if each.words[1:] else "") for each in work]
    wanted = [
        place
        for place, (_, step) in enumerate(steps)
        if any(program in step.split()[:_PREFIX_WORDS] and first in step for program, first in programs)
    ]
    shown = ""
    for place, (operator, step) in enumerate(steps):
        if place in wanted[-_MOST_STEPS:] or (not wanted and place == 0):
            typed = head(one_line(spelt_out(step, heredocs, _STEP_CHARS)), _STEP_CHARS)
            shown += f" {operator.strip() or ';' * bool(place)} {typed}"
        elif not shown.endswith("…"):
            shown += " …"
    return one_line(shown)


def identity(call: Call, work: list[Simple]) -> str:
    """What tells a command from others: not where its output goes, but all that it is given."""
    steps = call.script.steps
    piped = [step.words for step in steps[: steps.index(work[-1])] if step.after == "|"]
    given = _GIVEN.findall(call.command[:PARSED_CHARS]), piped, call.script.heredocs
    return sha256(repr(([step.words for step in work], given)).encode()).hexdigest()


def _only_reads(words: tuple[str, ...]) -> bool:
    program = words[0].lower()
    if program == "git":
        return _git_verb(words) in _GIT_READS or words[1:] in _GIT_LISTINGS
    if program == "xargs":
        rest = tuple(dropwhile(lambda word: not word.isalpha(), words[1:]))
        return bool(rest) and _only_reads(rest)
    return (program in _READS and _CHANGING_OPTIONS.isdisjoint(words)) or words[-1] in ("--help", "--version")


def _git_verb(words: tuple[str, ...]) -> str:
    rest = words[3:] if words[1:2] == ("-C",) else words[1:]
    return next((word for word in rest if not word.startswith("-")), "")


def _is_chore(words: tuple[str, ...]) -> bool:
    return _git_verb(words) == "add" if words[0] == "git" else words[0] in _CHORES


def _tool_call(call: Call) -> str:
    if call.writes or call.reads or call.task:
        return head(f"{call.name} {head(one_line(call.task), _TASK_CHARS) or call.target}", _CALL_CHARS)
    texts = (
        (name, value if isinstance(value, str) else to_json(value)) for name, value in call.arguments.items()
    )
    arguments = [
        f"{name}={head(one_line(text[: 2 * _ARGUMENT_CHARS]), _ARGUMENT_CHARS)}" for name, text in texts
    ]
    # Short arguments first: they say which order or whom, and long ones are a body.
    return head(" ".join([call.name, *sorted(arguments, key=lambda text: len(text) > 50)]), _CALL_CHARS)
