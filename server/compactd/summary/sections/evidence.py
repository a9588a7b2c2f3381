"""Calls and edits as lines: what was called, what the host reported, and what came back."""

from collections.abc import Sequence
from itertools import islice

from compactd.conversation.paths import is_absolute
from compactd.patterns import lazy_pattern
from compactd.summary.facts.commands import CHANGES_FOLDER
from compactd.summary.facts.model import FileEdit, Run
from compactd.summary.facts.outcome import UNKNOWN
from compactd.summary.facts.output import GAP, decisive_lines, with_gaps
from compactd.summary.sections.paths import Paths
from compactd.text import head, plural

COMMIT = lazy_pattern(r"\[[^\]]+ ([0-9a-f]{7,40})\] (.*)")
NO_TEXT = "(no text)"
_ALIKE_SHARE, _OLD_LINE_CHARS, _MOST_COMPARED = 0.5, 130, 20


def call_text(step: Run, paths: Paths) -> str:
    is_plain = step.directory == paths.root or CHANGES_FOLDER.search(step.call)
    folder = "" if is_plain else paths.relative(step.directory)
    remarks = [f"in {folder}"] * bool(folder) + [f"by {step.by}"] * bool(step.by)
    return f"`{paths.in_text(step.call)}`" + (f" ({', '.join(remarks)})" if remarks else "")


def result_text(step: Run, paths: Paths) -> str:
    said = paths.in_text(says(step))
    outcome = "" if step.outcome == UNKNOWN and said else step.outcome or "exit 0" * step.has_exit_0
    text = f"{outcome}: {said}" if outcome and said else outcome or said or NO_TEXT
    has_more = step.is_alarming and sum(line != GAP for line in step.lines) > 2
    return f"{text} ({step.ref})" if has_more and step.ref else text


def step_text(step: Run, paths: Paths) -> str:
    if step.is_only_commit and step.lines and COMMIT.match(step.lines[0]) and not step.outcome:
        # Git's own line has the subject.
        call = "git commit --amend …" if "--amend" in step.call else "git commit …"
        step = in_passing(step._replace(call=call), paths)
    return f"{call_text(step, paths)} → {result_text(step, paths)}"


def briefer(run: Run) -> Run:
    """For one that is long past. A failure's cause comes first, and any other command's verdict last."""
    lines = [*run.lines]
    if run.is_alarming and len(lines) > 2:
        lines = with_gaps(decisive_lines("\n".join(lines))[:2], lines)
    elif GAP in lines[1:-1] and lines[0] != GAP:
        lines = [GAP, lines[-1]]
    return run._replace(
        call=head(run.call, _OLD_LINE_CHARS), lines=tuple(head(line, _OLD_LINE_CHARS) for line in lines)
    )


def in_passing(run: Run, paths: Paths) -> Run:
    """Of a command that nobody will copy, a long folder is worth naming only if it is not the usual one."""
    return (
        run._replace(directory=paths.root)
        if run.directory == paths.usual_folder and is_absolute(paths.relative(run.directory))
        else run
    )


def says(step: Run) -> str:
    return " | ".join(step.lines).replace(" | … | ", " … ").replace("… | ", "… ").replace("… …", "…")


def edit_text(edit: FileEdit, lines: Sequence[str], paths: Paths) -> str:
    """With those of its new `lines` that are to be quoted."""
    name, old, new = paths.short(edit.path), " ⏎ ".join(edit.old), " ⏎ ".join(lines)
    if not edit.is_short:
        return f"Wrote in {name}: " + ", ".join(f"`{line}`" for line in lines)
    if old and new:
        return f"In {name}, replaced `{old}` with `{new}`"
    return f"In {name}, {'added' if new else 'removed'} `{new or old}`"


def sequel(failure: Run, runs: Sequence[Run]) -> Run | None:
    """The later run that is most like a failed one, and did not look failed. A reader should see both."""
    if failure.is_script:
        # Its first words do not tell one script from another.
        return None
    own = set(main_words(failure))

    def likeness(run: Run) -> float:
        other = set(main_words(run))
        return len(own & other) / max(min(len(own), len(other)), 1)

    later = (run for run in runs if run.position > failure.position and run.directory == failure.directory)
    best = max(
        islice((run for run in later if not run.is_alarming), _MOST_COMPARED), key=likeness, default=None
    )
    return best if best and likeness(best) > _ALIKE_SHARE else None


def main_words(run: Run) -> list[str]:
    """Without options, and what its output goes through."""
    return [word for word in run.call.partition(" | ")[0].split() if word[0].isalpha() or word[0] in "./"]


def listed(names: Sequence[str], most: int) -> str:
    """The first ones, and how many more there are."""
    if len(names) <= most + 1:
        return ", ".join(names)
    return f"{', '.join(names[:most])} and {plural(len(names) - most, 'other')}"
