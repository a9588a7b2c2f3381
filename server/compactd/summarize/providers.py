"""The providers that `provider/id` can name."""

import os
from typing import Literal, NamedTuple

from compactd.api.params import DirectModel
from compactd.errors import InputError, did_you_mean


class Provider(NamedTuple):
    api: Literal["openai", "anthropic", "gemini"]
    base_url: str
    # The variables that its own SDK reads, in the SDK's order.
    url_variable: str
    key_variables: tuple[str, ...]
    # A window that its current models all have.
    context_window: int

    @property
    def key_variable(self) -> str | None:
        return next((name for name in self.key_variables if os.environ.get(name)), None)


_GEMINI = Provider(
    "gemini",
    "https://generativelanguage.googleapis.com",
    "GOOGLE_GEMINI_BASE_URL",
    ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    1_000_000,
)
PROVIDERS = {
    "openai": Provider(
        "openai", "https://api.openai.com/v1", "OPENAI_BASE_URL", ("OPENAI_API_KEY",), 128_000
    ),
    "anthropic": Provider(
        "anthropic", "https://api.anthropic.com", "ANTHROPIC_BASE_URL", ("ANTHROPIC_API_KEY",), 200_000
    ),
    "gemini": _GEMINI,
    "google": _GEMINI,
    "openrouter": Provider("openai", "https://openrouter.ai/api/v1", "", ("OPENROUTER_API_KEY",), 128_000),
    "ollama": Provider("openai", "http://127.0.0.1:11434/v1", "", ("OLLAMA_API_KEY",), 4_096),
    "llama.cpp": Provider("openai", "http://127.0.0.1:8080/v1", "", ("LLAMA_API_KEY",), 4_096),
}
_LOCAL = ("ollama", "llama.cpp")
_CHEAP = ("gemini/gemini-flash-latest", "anthropic/claude-haiku-4-5")


def named_model(name: str, base_url: str | None = None, context_window: int | None = None) -> DirectModel:
    """The model called `provider/id` or `cheap`. Raises if it cannot be reached for want of a key."""
    if name == "cheap":
        usable = [choice for choice in _CHEAP if PROVIDERS[choice.partition("/")[0]].key_variable]
        if not usable:
            raise InputError("'cheap' needs GEMINI_API_KEY or ANTHROPIC_API_KEY to be set")
        name = usable[0]
    provider_name, _, model_id = name.partition("/")
    if not model_id:
        raise InputError(f"'{name}' is neither provider/id nor 'cheap'")
    if not (provider := PROVIDERS.get(provider_name)):
        hint = did_you_mean(provider_name, PROVIDERS)
        raise InputError(f"'{provider_name}' is not a provider.{hint} Known: {', '.join(PROVIDERS)}")
    base_url = base_url or os.environ.get(provider.url_variable)
    if not (provider.key_variable or base_url or provider_name in _LOCAL):
        raise InputError(f"'{name}' needs {' or '.join(provider.key_variables)} to be set")
    return DirectModel(
        api=provider.api,
        id=model_id,
        context_window=context_window or provider.context_window,
        base_url=base_url or provider.base_url,
        api_key_env=provider.key_variable or provider.key_variables[0],
    )
