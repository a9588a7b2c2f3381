"""The service without a process around it, which spares each test a second of start-up."""

import asyncio
import json

from compactd.api.params import Options
from compactd.service import Service


class Direct:
    """`model` answers `host/complete`. If it returns None, the answer never comes."""

    def __init__(self, root, options=None, model=None):
        self.root, self.model = root, model
        self._service = Service(root, Options.model_validate(options or {}), self)
        self._runner = asyncio.Runner()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._runner.close()

    def call(self, method, **params):
        reply = self._runner.run(self._service.call(method, json.loads(json.dumps(params))))
        return json.loads(json.dumps(reply))

    def compact(self, messages, **params):
        """Summarise all of `messages`, as a host that has chosen its own cut asks."""
        return self.call(
            "compact", **{"sessionId": "s", "keepRecentTokens": 0, "messages": messages} | params
        )

    def extract(self, name, messages, **params):
        result = self.call("preview", messages=messages, keepRecentTokens=0, **params)
        return next(extract.get("data") for extract in result["extracts"] if extract["name"] == name)

    def notify(self, method, params):
        """The server's own tests cover notifications."""

    async def ask(self, method, params):
        answer = self.model(params)
        return await asyncio.Future() if answer is None else answer


def codes(result):
    return [warning["code"] for warning in result["warnings"]]
