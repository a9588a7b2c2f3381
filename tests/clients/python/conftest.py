import pytest

from support import warm


@pytest.fixture(autouse=True)
def warm_server(quick_starts, monkeypatch):
    if warm.is_on:
        monkeypatch.setattr("compactd.client.clients.own_command", warm.command)


@pytest.fixture(autouse=True)
def no_telemetry(monkeypatch):
    """The frameworks would otherwise export traces, or look for updates."""
    for name in ("OPENAI_AGENTS_DISABLE_TRACING", "PYDANTIC_AI_NO_VERSION_CHECK", "PYDANTIC_AI_NO_BANNER"):
        monkeypatch.setenv(name, "1")
    for prefix in ("LANGSMITH", "LANGCHAIN"):
        monkeypatch.setenv(f"{prefix}_TRACING", "false")
        monkeypatch.setenv(f"{prefix}_TRACING_V2", "false")
