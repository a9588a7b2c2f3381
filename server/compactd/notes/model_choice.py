"""Which model a request may ask."""

from collections.abc import Awaitable, Callable

from compactd.api.compact import CompactParams
from compactd.api.params import ConversationParams, Options
from compactd.errors import InputError, Warnings
from compactd.notes.backends import direct_model
from compactd.notes.backends.host import HostedModel
from compactd.notes.backends.lent import LentModel
from compactd.notes.model import Model
from compactd.notes.providers import named_model
from compactd.text import Json


def select_model(
    params: ConversationParams,
    options: Options,
    setting: str | None,
    ask_host: Callable[[str, Json], Awaitable[Json]] | None,
    warnings: Warnings,
) -> Model | None:
    """The most specific choice wins. No failure ever leads to another provider."""
    if isinstance(params, CompactParams) and params.host_model and params.model_replies is not None:
        return LentModel(params.host_model, params.model_replies)
    if params.host_model and ask_host:
        return HostedModel(params.host_model, ask_host)
    if options.model:
        return direct_model(options.model)
    if setting:
        try:
            return direct_model(named_model(setting))
        except InputError as error:
            if not (options.host_model and setting == "cheap"):
                warnings.add("model-unavailable", f"The 'model' setting is not used: {error}")
    return HostedModel(options.host_model, ask_host) if options.host_model and ask_host else None
