"""One question to a model, with its retries and its cost."""

import asyncio
from collections.abc import Mapping

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception

from compactd.assemble.tokens import count
from compactd.summarize.model import Fault, Model, ModelError, Reply, Request, Usage
from compactd.summarize.reply import Checked, check_reply, without_thinking
from compactd.text import Json, head

# What a second request adds to the first; every request leaves room for it.
CORRECTION_TOKENS = 120

_ATTEMPTS = {Fault.RATE_LIMIT: 4, Fault.OUTAGE: 2}
_FIRST_WAIT_SECONDS = 0.5


class Asker:
    def __init__(self, model: Model, seconds: float) -> None:
        self.model = model
        self.usage = Usage()
        self._seconds = seconds
        self._clock = asyncio.get_running_loop().time
        self.deadline = self._clock() + seconds

    @property
    def too_late(self) -> str:
        return f"no answer within the deadline of {self._seconds:g} s"

    async def ask(self, request: Request, previous: Mapping[str, Json]) -> Checked:
        """The reply's values. A wrong shape earns one more request."""
        first = check_reply(await self._text(request), request.schema, previous)
        if not first.faults:
            return first
        fault = head(next(iter(first.faults.values())), 160)
        correction = (
            f"\nYour last reply could not be used: {fault}. Send only the JSON object described above."
        )
        try:
            again = await self._text(request._replace(prompt=request.prompt + correction))
        except ModelError:
            if not first.values:
                raise
            return first
        second = check_reply(again, request.schema, previous)
        values = first.values | second.values
        return Checked(values, {name: fault for name, fault in second.faults.items() if name not in values})

    async def _text(self, request: Request) -> str:
        retrying = AsyncRetrying(
            retry=retry_if_exception(lambda error: isinstance(error, ModelError)),
            wait=_wait,
            stop=self._gives_up,
            reraise=True,
        )
        reply: Reply = await retrying(self._complete, request)
        if reply.fault:
            raise ModelError(reply.fault)
        if not (text := without_thinking(reply.text)):
            raise ModelError("the reply was empty")
        return text

    async def _complete(self, request: Request) -> Reply:
        self.usage.requests += 1
        reply = await self.model.complete(request)
        # A host need not report usage.
        self.usage.input_tokens += reply.input_tokens or count(request.system) + count(request.prompt)
        self.usage.output_tokens += reply.output_tokens or count(reply.text)
        return reply

    def _gives_up(self, state: RetryCallState) -> bool:
        attempts = _ATTEMPTS.get(_error(state).fault, 1)
        return state.attempt_number >= attempts or self._clock() + _wait(state) >= self.deadline


def _error(state: RetryCallState) -> ModelError:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, ModelError)
    return error


def _wait(state: RetryCallState) -> float:
    asked = _error(state).retry_after
    return _FIRST_WAIT_SECONDS * 2.0 ** (state.attempt_number - 1) if asked is None else asked
