"""The ways to a model. Importing this package does not load httpx."""

from compactd.api.params import DirectModel
from compactd.summarize.model import Model


def direct_model(config: DirectModel) -> Model:
    from compactd.summarize.backends.anthropic import AnthropicModel
    from compactd.summarize.backends.gemini import GeminiModel
    from compactd.summarize.backends.ollama import OllamaModel
    from compactd.summarize.backends.openai import OpenAiModel

    if config.api == "anthropic":
        return AnthropicModel(config)
    # Under /v1, Ollama speaks as OpenAI does.
    if config.api == "ollama" and not (config.base_url or "").rstrip("/").endswith("/v1"):
        return OllamaModel(config)
    return GeminiModel(config) if config.api == "gemini" else OpenAiModel(config)
