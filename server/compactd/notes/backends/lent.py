"""The host's own model, for a host that can only run a command to its end.

Such a host cannot answer `host/complete`. It sends its request in rounds instead, each time with all the
replies that it has so far. The work is done anew from those replies, up to a question that none of them
answers. That question ends the round, and goes back in the result. So nothing is kept between rounds.

A reply names its question by a hash, and is never taken for the answer to another.
"""

import hashlib
import uuid
from collections.abc import Sequence

from compactd.api.compact import ModelRequest
from compactd.api.params import HostModel, ModelReply
from compactd.notes.backends.host import as_reply, wire_fields
from compactd.notes.model import ModelError, Prompt, Reply
from compactd.text import to_json

# Several times what a fold of eight parts needs. It stops a host whose conversation changes in every round.
_MOST_REPLIES = 64


class ReplyWanted(Exception):
    def __init__(self, request: ModelRequest) -> None:
        self.request = request


class LentModel:
    def __init__(self, config: HostModel, replies: Sequence[ModelReply]) -> None:
        # No other round shares its work, so that the last one reports the cost of them all.
        self.name = f"lent {uuid.uuid4()}"
        self.context_window = config.context_window
        self.max_output_tokens = config.max_output_tokens
        self.sees_conversation = config.sees_conversation
        self._id, self._unused = config.id, list(replies)
        self._may_ask = len(replies) < _MOST_REPLIES

    async def complete(self, request: Prompt) -> Reply:
        question = hashlib.sha256(to_json([*request]).encode(errors="replace")).hexdigest()[:16]
        answers = [reply for reply in self._unused if reply.id == question]
        if not answers and not self._may_ask:
            raise ModelError(f"no result after {_MOST_REPLIES} replies")
        if not answers:
            raise ReplyWanted(ModelRequest.model_validate(wire_fields(request, self._id) | {"id": question}))
        self._unused.remove(answers[0])
        try:
            return as_reply(answers[0])
        except ModelError as error:
            if len(answers) > 1:
                # An earlier round has waited before the retry.
                error.retry_after = 0
            raise
