"""What a forgetting found or did, for the user to read."""

from compactd.api.archive import ForgetParams, ForgetResult, Hit
from compactd.api.hits import hit_text
from compactd.archive.forgetting.erasure import Erasure
from compactd.archive.forgetting.fingerprint import Searchable
from compactd.archive.inventory import Inventory
from compactd.archive.model import FORGOTTEN, Logged
from compactd.archive.passages import shown_text
from compactd.errors import Warnings
from compactd.text import head, one_line, plural
from compactd.workspace import ARCHIVE

_SAMPLES, _SAMPLE_CHARS, _CHARS_BEFORE_MATCH = 5, 160, 50
_SESSIONS_NAMED = 5
_HOSTS_COPY = "The host's own transcript and context are not changed, and still hold what they held."


def report(params: ForgetParams, erasure: Erasure, inventory: Inventory, warnings: Warnings) -> ForgetResult:
    selection = erasure.selection
    counts = {"message": len(selection.matches), "pin": len(erasure.pins)}
    if not any(counts.values()):
        counts = {"checkpoint": len(erasure.checkpoints), "file": len(erasure.files.changes)}
    holders = {s: refs & selection.matches.keys() for s, refs in inventory.refs.items()}
    holders = {session: refs for session, refs in holders.items() if refs}
    result = ForgetResult(
        matches=(matches := sum(counts.values())),
        removed=matches * params.confirm,
        sessions=list(holders),
        files=sorted(erasure.files.changes),
    )
    for ref, logged in [] if params.confirm else list(selection.matches.items())[:_SAMPLES]:
        session = next((session for session, refs in holders.items() if ref in refs), None)
        result.samples.append(_sample(logged, session, erasure))
    for heir, count in list(selection.heirs.items())[:_SESSIONS_NAMED]:
        message = (
            f"Session '{heir}' holds {plural(count, 'message')} of it too. Forget that session to erase those"
        )
        warnings.add("held-elsewhere", message)
    what = " and ".join(plural(count, noun) for noun, count in counts.items() if count)
    result.text = _text(params, result, what)
    return result


def _sample(logged: Logged, session: str | None, erasure: Erasure) -> Hit:
    entry, record = logged
    texts = [one_line(shown_text(message)) for message in record.messages] or [""]
    places = [Searchable(text).spans(erasure.selection.rule.texts)[:1] for text in texts]
    part = next((n for n, spans in enumerate(places) if spans), 0)
    start = max(0, places[part][0][0] - _CHARS_BEFORE_MATCH) if places[part] else 0
    return Hit(
        ref=entry.ref_of(part),
        role=record.messages[part].role if record.messages else "injected",
        text="…" * (start > 0) + head(texts[part][start:], _SAMPLE_CHARS),
        session_id=session,
        timestamp=record.timestamp,
    )


def _text(params: ForgetParams, result: ForgetResult, what: str) -> str:
    where = f" in {plural(len(result.sessions), 'session')}" if result.sessions else ""
    if not result.matches:
        lines = ["Nothing that is stored matches."]
    elif params.confirm:
        lines = [f"Erased {'it from ' * (params.text is not None)}{what}{where}."]
    else:
        lines = [f"{hit_text(hit, names_session=True)}\n" for hit in result.samples]
        lines.append(f"{'It is in' if params.text is not None else 'That is'} {what}{where}.")
    # The archive's own files mean nothing to a user.
    if files := [name for name in result.files if not name.startswith(ARCHIVE)]:
        lines.append(f"{'Changed' if params.confirm else 'These files would change'}: {', '.join(files)}")
    if params.text is not None and params.confirm:
        lines.append(f"In later messages too, it is stored and summarised as {FORGOTTEN}.")
    return "\n".join([*lines, _HOSTS_COPY])
