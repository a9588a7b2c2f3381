"""What an extractor is given, and what it gives."""

import copy
from typing import ClassVar, NamedTuple, Self

from compactd.assemble.view import View
from compactd.text import Json
from compactd.transcript.model import Call, Message, Role


class Event(NamedTuple):
    message: Message
    # For a tool result: its call, and whether it failed, whatever the host says.
    call: Call | None
    failed: bool
    # How many human messages, and how many messages, there have been up to and with this one.
    turn: int
    position: int


class Extractor(View):
    """Its state is plain containers of values that are replaced, never changed, so that `fork` is cheap."""

    roles: ClassVar[tuple[Role, ...]]

    def see(self, event: Event) -> None:
        raise NotImplementedError

    def data(self) -> Json:
        """The artifact, with secrets redacted."""
        raise NotImplementedError

    def fork(self) -> Self:
        twin = copy.copy(self)
        vars(twin).update({name: copy.copy(value) for name, value in vars(self).items()})
        return twin
