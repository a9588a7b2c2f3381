"""The third stage: the summary, within its budget."""

from dataclasses import dataclass

from compactd.importance import Importance
from compactd.service.artifacts import Material
from compactd.service.assembly import Assembly, Brief, assemble
from compactd.service.notes import Notes
from compactd.service.preparation import Prepared
from compactd.service.scope import Scope
from compactd.text import one_line
from compactd.transcript.markers import recall_line
from compactd.transcript.model import UserMessage

_RECALL_HINT = "the `recall` tool or `compactd recall QUERY`"
_FAILURE_NOTICE = (
    "Note: the summarising model failed, so this is a mechanical fallback. It lacks the model's account of "
    "the newest messages."
)


@dataclass(frozen=True)
class Fitted:
    assembly: Assembly
    material: Material
    tokens: int


def budget_of(prepared: Prepared) -> int | None:
    return Brief(prepared.resolved, prepared.params.budget, prepared.params.context_window).limit


def fit(scope: Scope, prepared: Prepared, notes: Notes) -> Fitted:
    brief = Brief(
        prepared.resolved,
        prepared.params.budget,
        prepared.params.context_window,
        recall_line(
            one_line(prepared.params.recall_hint or scope.process.options.recall_hint or _RECALL_HINT)
        ),
        notices=[_FAILURE_NOTICE] if notes.failures else [],
        lacks_model=bool(notes.behind),
        shows_earlier_summary=not notes.hold_inherited_summary,
    )
    newer = [m.text for record in prepared.tail for m in record.messages if isinstance(m, UserMessage)]
    request = (newer or prepared.facts.user_texts or [""])[-1]
    material = Material(
        scope,
        prepared.facts,
        prepared.conversation.meter,
        Importance(f"{prepared.focus} {request}"),
        notes={name: note.value for name, note in notes.current.items()},
        stale=notes.behind,
        request_is_past=bool(newer),
    )
    assembly = assemble(brief, material)
    return Fitted(assembly, material, prepared.conversation.meter(assembly.text))
