"""`pin`: the texts that every summary must hold."""

import asyncio

from compactd.api.archive import PinParams, PinResult
from compactd.archive import pins
from compactd.archive.history import History
from compactd.service.scope import Scope, uninterrupted
from compactd.text import REDACTED


async def pin(scope: Scope, params: PinParams) -> PinResult:
    history = scope.history

    def listed() -> PinResult:
        in_force = history.pins(params.session_id, history.branch(params.session_id, params).lineage)
        if params.text is not None:
            # Listing pins needs neither the specs nor the vocabulary.
            from compactd.compaction.pin_sizes import warn_if_too_large

            limit = scope.spec().spec.reassemble.budget
            warn_if_too_large([each.text for each in in_force], limit, params.context_window, scope.warnings)
        return PinResult(pins=in_force)

    if params.text is not None or params.remove is not None:
        await uninterrupted(lambda: _change(history, params))
    return await asyncio.to_thread(listed)


def _change(history: History, params: PinParams) -> None:
    if params.remove is not None:
        pins.remove(history.database, params.remove.strip(), by_agent=params.by_agent)
        return
    history.catch_up()
    added = pins.add(
        history.database, params.session_id, params.text or "", history.sieve, by_agent=params.by_agent
    )
    if added.shown != added.text:
        history.warnings.add(
            "pin-redacted", f"The pin seems to hold a secret, which summaries show as {REDACTED}"
        )
