"""The files that were read and written, and what each edit put into them."""

from itertools import islice, pairwise

from compactd.conversation.model import Call, Change
from compactd.conversation.paths import is_absolute, within
from compactd.patterns import lazy_pattern
from compactd.summary.facts.doubt import in_doubt, sure_steps
from compactd.summary.facts.events import Event
from compactd.summary.facts.model import Facts, FileEdit, FileUse, put
from compactd.text import head, one_line, strings

# An edit of up to this size is kept as its lines.
_FEW_LINES, _FEW_CHARS = 4, 320
_SCANNED_CHARS, _LINE_CHARS, _MOST_LINES = 12_000, 140, 8
_MOST_EDITS, _MOST_FILES = 12, 200
_PROSE = (".md", ".txt", ".rst")
_SETTINGS = (".json", ".jsonc", ".yaml", ".yml", ".toml", ".ini", ".env", ".cfg", ".conf", ".properties")
_DEFINITION = lazy_pattern(
    r"(?:(?:export|default|pub|async|abstract|public|private|static) )*+"
    r"(?:(?:def|class|function|func|fn|interface|struct|enum|trait) [\w(]|type \w+[ <\[]"
    r"|(?:var|const) [A-Z]\w+ =|(?:(?:const|let|var|final) )?[A-Z][A-Z\d_]{2,}(?:: \w+)? ?= ?[^\s{(\[])"
)
_COMMENT = lazy_pattern(r'(?://+|#|/?\*+|""") ?(?!Copyright)\w.{25}')
_SETTING = lazy_pattern(r"""["']?[\w.@/-]{2,50}["']? ?[:=] ?[^\s{\[]""")
_PRINTED_LINES = lazy_pattern(r"\b(\d+),(\d+)p\b")
_UNUSED = FileUse()


def see(facts: Facts, event: Event) -> None:
    if not (call := event.call):
        return
    if "rm" in call.command and not event.failed:
        _see_removed_folders(facts, call, event.message.text)
    for path in () if event.failed or event.message.agent else call.reads:
        use = _use(facts, call, path)
        put(facts.files, path, use._replace(read=event.position, lines=_lines_read(call)))
    # A command that failed with no exit code may have been blocked, and never begun.
    has_begun = bool(getattr(event.message, "exit_code", None))
    written = call.writes if not event.failed else call.writes_if_failed if has_begun else ()
    doubtful = in_doubt(call, event.message) if call.command else call.left_as_they_were
    for path in (path for path in written if path not in doubtful):
        use = _use(facts, call, path)._replace(written=event.position, is_removed=path in call.removes)
        put(facts.files, path, use)
        if use.is_removed:
            facts.edits.pop(path, None)
    for change in () if event.failed else call.changes:
        if change.path not in call.removes and change.path not in doubtful:
            _see_change(facts, event, change)


def _see_removed_folders(facts: Facts, call: Call, output: str) -> None:
    for step in sure_steps(call, output):
        if (
            "rm" in step.words[:2]
            and step.words[0] in ("rm", "git")
            and step.directory is not None
            and "--cached" not in step.words
        ):
            place = within(call.directory, step.directory)
            folders = tuple(f"{within(place, word)}/" for word in step.words[1:] if word and word[0] != "-")
            for path in [path for path in facts.files if path.startswith(folders)]:
                facts.files[path] = facts.files[path]._replace(is_removed=True)
                facts.edits.pop(path, None)


def _use(facts: Facts, call: Call, path: str) -> FileUse:
    use = facts.files.get(path, _UNUSED)
    if use.is_named_relatively:
        return use._replace(is_removed=False)
    texts = (text for text in islice(strings(call.arguments), 8) if len(text) < 2_000)
    is_spelt_out = is_absolute(path) and any(path in text.replace("\\", "/") for text in texts)
    return FileUse(use.read, use.written, use.lines, False, not is_spelt_out)


def _lines_read(call: Call) -> str:
    if call.command:
        ranges = _PRINTED_LINES.findall(call.command) if len(call.reads) == 1 else []
        return ", ".join(map("-".join, ranges[:3]))
    start, count = call.arguments.get("offset"), call.arguments.get("limit")
    if not isinstance(start, int) or start < 1:
        return ""
    return f"{start}-{start + count - 1}" if isinstance(count, int) and count > 0 else f"from {start}"


def _see_change(facts: Facts, event: Event, change: Change) -> None:
    before, after = _lines(change.old or ""), _lines(change.new)
    old, new = [line for line in before if line not in after], [line for line in after if line not in before]
    earlier = () if change.old is None else facts.edits.get(change.path, ())
    # Lines that this edit took out again are no longer worth their room.
    gone = "\n".join(old)
    edits = [*filter(None, (_without(edit, gone) for edit in earlier))] if gone else [*earlier]
    is_short = len(old) + len(new) <= _FEW_LINES and sum(map(len, (*old, *new))) <= _FEW_CHARS
    # Nothing is said to have been added or removed unless all of the text before and after was compared.
    is_compared = change.old is not None and max(len(change.old), len(change.new)) <= _SCANNED_CHARS
    if is_short := is_short and is_compared:
        old, new = _with_gaps(old, before), _with_gaps(new, after)
    else:
        pattern = _SETTING if change.path.endswith(_SETTINGS) else _DEFINITION
        telling = (
            ()
            if change.path.endswith(_PROSE)
            else (line for line in new if pattern.match(line) and line.removesuffix(",") not in before)
        )
        old, new = [], [_statement(line, change.new) for line in islice(telling, _MOST_LINES)]
        # The first comment beside new definitions most often says what they are for.
        comments = (line for line in after if new and _COMMENT.match(line) and line not in before)
        new = [*(head(line, _LINE_CHARS) for line in islice(comments, 1)), *new]
    if old or new:
        steps = (step for step in facts.last_steps[-3:] if step.nature == "run")
        follows_failure = any(step.failed or step.is_alarming for step in steps)
        edits.append(FileEdit(*event.where, change.path, (*old,), (*new,), is_short, follows_failure))
    put(facts.edits, change.path, (*edits[-_MOST_EDITS:],), _MOST_FILES)


def _with_gaps(lines: list[str], among: dict[str, None]) -> list[str]:
    """Lines that were apart must not read as one piece of code."""
    places = {line: place for place, line in enumerate(among)} if len(lines) > 1 else {}
    marked = lines[:1]
    for above, line in pairwise(lines):
        marked += [line] if places[line] == places[above] + 1 else ["…", line]
    return marked


def _statement(line: str, text: str) -> str:
    """With its parameters, if they are on the lines below."""
    if line.endswith("("):
        start = text.find(line)
        line = one_line(text[start : start + 2 * _LINE_CHARS].partition(")")[0]) + ")"
    return head(line.rstrip("{:,; "), _LINE_CHARS)


def _without(edit: FileEdit, gone: str) -> FileEdit | None:
    left = tuple([line for line in edit.new if len(line) < 4 or line.removesuffix("…") not in gone])
    if len(left) == len(edit.new):
        return edit
    return edit._replace(new=left) if left and not edit.is_short else None


def _lines(text: str) -> dict[str, None]:
    return dict.fromkeys(filter(None, map(str.strip, text[:_SCANNED_CHARS].split("\n"))))
