"""The methods, each in the file of its name. The server and the command line come through `Service.call`."""

from collections.abc import Awaitable, Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from pydantic.alias_generators import to_snake

from compactd.api.base import Wire, validated
from compactd.api.params import Options, Params
from compactd.api.results import Notice, Result
from compactd.errors import InputError, Report, Warnings, did_you_mean
from compactd.redaction.setting import redacting
from compactd.service.scope import ConnectedClient, Process, Scope
from compactd.text import Json

_Handler = Callable[[Scope, Any], Awaitable[Result | None]]


class Service:
    def __init__(
        self, root: Path, options: Options | None = None, host: ConnectedClient | None = None
    ) -> None:
        self._process = Process(root, options or Options(), host)

    async def call(self, method: str, raw_params: Json, report: Report | None = None) -> Json:
        """The result as JSON. Raises `InputError`, or `StoreError` where there is no other answer."""
        handler = _handler(method)
        params = _params_of(handler, raw_params)
        scope = Scope(self._process, params, report)
        _warn_of_unknown(params, scope.warnings)
        try:
            with redacting(scope.redact_patterns, scope.warnings):
                result = await handler(scope, params)
        except RecursionError as error:
            raise InputError(
                "A message or artifact nests deeper than the limit of some 900 levels"
            ) from error
        if result is None:
            return None
        for notice in scope.history.database.take_notices():
            scope.warnings.add(*notice)
        result.warnings = [Notice(code=code, message=message) for code, message in scope.warnings]
        return result.dump()


async def within(scope: Scope, method: str, raw_params: Json) -> Json:
    """A method as a step of another's request, whose warnings it adds to."""
    handler = _handler(method)
    result = await handler(scope, _params_of(handler, raw_params))
    return result and result.dump()


def _handler(method: str) -> _Handler:
    """Loaded when first needed: `recall` and `pin` run in short processes, which need little."""
    name = to_snake(method)
    handler: _Handler = getattr(import_module(f"{__name__}.{name}"), name)
    return handler


def _params_of(handler: _Handler, raw_params: Json) -> Params:
    """By its annotation, since `api/methods.py` would load the models of every method."""
    params: Params = validated(handler.__annotations__["params"], raw_params)
    return params


def _warn_of_unknown(params: Wire, warnings: Warnings) -> None:
    known = [field.alias or name for name, field in type(params).model_fields.items()]
    for name in list(params.model_extra or ())[:10]:
        if hint := did_you_mean(name, known):
            warnings.add("unknown-param", f"The param '{name}' is ignored.{hint}")
