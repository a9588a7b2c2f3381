"""One line for each pruned output, written by a model."""

import asyncio
from collections.abc import Mapping

from compactd.notes.asking import Asker
from compactd.notes.excerpt import element
from compactd.notes.model import ModelError, Prompt
from compactd.notes.templates import prompt_text
from compactd.notes.window import Window
from compactd.spec.format import object_schema
from compactd.text import head, head_and_tail, one_line, without_colours
from compactd.tokens.counting import count

_OUTPUT_CHARS, _GIST_CHARS = 1_900, 240
_GIST_TOKENS, _SCHEMA_TOKENS = 80, 24


async def write_gists(outputs: Mapping[str, str], asker: Asker, reserve: int) -> dict[str, str]:
    """Gists by ref, for as many of the last `outputs` as one request holds. Raises `ModelError`."""
    window = Window.of(asker.model, reserve)
    system = prompt_text("gist")
    room = window.room_beside(Prompt(system, "", window.output, object_schema({})))
    shown: dict[str, str] = {}
    for ref, text in list(outputs.items())[::-1][: window.output // _GIST_TOKENS]:
        entry = element("result", f"[{ref}] {head_and_tail(without_colours(text), _OUTPUT_CHARS)}")
        if (room := room - count(entry) - _SCHEMA_TOKENS) < 0:
            break
        shown[ref] = entry
    if not shown:
        raise ModelError("its window is too small")
    schema = object_schema({ref: {"type": "string"} for ref in shown})
    try:
        async with asyncio.timeout_at(asker.deadline):
            checked = await asker.ask(Prompt(system, "\n".join(shown.values()), window.output, schema), {})
    except TimeoutError:
        raise ModelError(asker.too_late) from None
    if not checked.values:
        raise ModelError(next(iter(checked.faults.values())))
    return {ref: head(one_line(gist), _GIST_CHARS) for ref, gist in checked.values.items()}
