"""How a model's window is divided. The summarising model may count unlike the conversation's."""

from typing import NamedTuple

from compactd.assemble.tokens import Meter, count
from compactd.summarize.asking import CORRECTION_TOKENS
from compactd.summarize.model import Model, Request
from compactd.text import to_json

# Enough for long notes and for a model that thinks first.
_MOST_OUTPUT = 16_000
_USUAL_OUTPUT = 8_192
METER = Meter()


class Window(NamedTuple):
    output: int
    # In o200k tokens.
    input: int

    @classmethod
    def of(cls, model: Model, reserve: int) -> "Window":
        size = model.context_window
        output = max(1, min(model.max_output_tokens or _USUAL_OUTPUT, _MOST_OUTPUT, size // 5))
        return cls(output, METER.plain(size - output - min(reserve, size // 16)) - CORRECTION_TOKENS)

    def room_beside(self, request: Request) -> int:
        """Some providers put the schema into the prompt, so it counts."""
        return self.input - count(request.system) - count(request.prompt) - count(to_json(request.schema))
