"""A trim whose stubs of results hold a model's line about each, in place of their ends."""

from msgspec.structs import replace

from compactd.compaction import redacted
from compactd.compaction.trim import Trimming
from compactd.conversation.markers import holds_mark
from compactd.conversation.model import ToolResult
from compactd.lifecycle.allowances import TAIL_CHARS
from compactd.lifecycle.stubs import with_header
from compactd.lifecycle.trimming import showing
from compactd.notes.asking import Asker
from compactd.notes.gists import write_gists


async def with_gists(trimming: Trimming, asker: Asker, reserve: int) -> Trimming:
    """Raises `ModelError`."""
    records, trims = trimming.conversation.records[trimming.start :], dict(trimming.trimmed.trims)
    calls = {call.id: call for record in records for message in record.messages for call in message.calls}
    new = {
        place: trim.before
        for place, trim in trims.items()
        if isinstance(trim.before, ToolResult) and not holds_mark(trim.before)
        if trim.allowance.chars < TAIL_CHARS
    }
    outputs = {}
    for place, result in new.items():
        call = redacted.value(calls[result.call_id])
        outputs[trims[place].allowance.ref] = f"{call.name} {call.target[:200]}\n{redacted.text(result.text)}"
    gists = await write_gists(outputs, asker, reserve) if outputs else {}
    for place, output in new.items():
        if gist := gists.get(ref := trims[place].allowance.ref):
            stub = replace(trims[place].after, text=with_header(output, ref, gist))
            trims[place] = trims[place]._replace(after=stub)
    return replace(trimming, trimmed=replace(trimming.trimmed, records=showing(records, trims), trims=trims))
