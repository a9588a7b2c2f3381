"""The steps of a command that may not have done what they say, although the command did not fail."""

import posixpath
import re
from collections.abc import Iterator

from compactd.conversation.model import Call, Message
from compactd.conversation.shell import Simple
from compactd.patterns import lazy_pattern
from compactd.summary.facts.commands import work_of

# They are run to decide whether the next step is.
_CONDITIONS = frozenset("test [ [[ grep rg cmp diff which command pgrep false".split())
# Programs and shells complain under their own name, in any language.
_COMPLAINT = lazy_pattern(r"^(?:\S*/)?([\w-]+): (.*)", re.M)
_SHELLS = ("bash", "sh", "zsh")
_READ_CHARS, _MOST_FILES = 4_000, 200


def in_doubt(call: Call, result: Message) -> set[str]:
    """Those of its `writes` that only such steps name."""
    if not (call.command and call.writes):
        return set()
    sure, work = [*sure_steps(call, result.text)], work_of(call)
    if len(sure) == len(call.script.steps):
        return set()
    # `sed` counts as a read, since the list of files tells what it did.
    acting = [step for step in call.script.steps if step.outputs or step in work or step.words[0] == "sed"]
    doubtful = set()
    for path in call.writes[:_MOST_FILES]:
        naming = [step for step in acting if posixpath.basename(path) in _names(step)]
        if naming and not any(step in sure for step in naming):
            doubtful.add(path)
    return doubtful


def sure_steps(call: Call, output: str) -> Iterator[Simple]:
    """Not one that hangs on a condition, is a rehearsal, or has complained."""
    complaints, is_guarded = _COMPLAINT.findall(output[-_READ_CHARS:]), False
    for step in call.script.steps:
        is_guarded = step.before == "||" or (is_guarded and step.before in ("&&", "|"))
        has_complained = any(
            (speaker == step.words[0] and any(name in text for name in _names(step)))
            or (speaker in _SHELLS and any(f"{path}:" in text for path in step.outputs))
            for speaker, text in complaints
        )
        if not (is_guarded or has_complained or "--dry-run" in step.words):
            yield step
        is_guarded |= has_complained or (step.words[0] in _CONDITIONS and step.after == "&&")


def _names(step: Simple) -> set[str]:
    return {posixpath.basename(word) for word in (*step.words, *step.outputs) if word[:1] != "-"} - {""}
