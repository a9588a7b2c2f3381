import contextlib
import gc
import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support import sandbox, warm
from support.direct import Direct
from support.rpc import PATIENCE, Server

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

_HOST_VARIABLES = (
    "PI_CODING_AGENT_DIR",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "OPENCODE_CONFIG_DIR",
    "QWEN_RUNTIME_DIR",
    "COMPACTD",
)
_MODEL_VARIABLES = (
    *("ANTHROPIC_AUTH_TOKEN", "OLLAMA_HOST"),
    *("AZURE_OPENAI_AD_TOKEN", "AZURE_OPENAI_ENDPOINT", "OPENAI_API_VERSION"),
)


def pytest_xdist_auto_num_workers():
    """One more than the cores, since a fifth of the time goes to waiting: for timers, disks and hosts."""
    return min(os.cpu_count() or 1, 8) + 1


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """The frameworks that the tests import are a million objects, which each collection would walk."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(50_000)
        gc.enable()


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test sees the user's own settings, conversations or keys."""
    folder = Path(tempfile.mkdtemp(prefix="home", dir=tmp_path_factory.getbasetemp()))
    monkeypatch.setenv("HOME", str(folder))
    for name in list(os.environ):
        if name in _HOST_VARIABLES + _MODEL_VARIABLES or name.upper().endswith(
            ("_API_KEY", "_BASE_URL", "_PROXY", "_HOME")
        ):
            monkeypatch.delenv(name)
    return folder


@pytest.fixture(autouse=True)
def quick_starts(request, tmp_path_factory, monkeypatch):
    monkeypatch.setattr(warm, "is_on", not request.node.get_closest_marker("cold"))
    monkeypatch.setattr(sandbox, "test_folders", tmp_path_factory.getbasetemp())


@pytest.fixture
def workspace(tmp_path):
    (folder := tmp_path / "workspace").mkdir()
    return folder


@pytest.fixture
def start_server(workspace):
    with contextlib.ExitStack() as servers:
        yield lambda *args, **options: servers.enter_context(Server(workspace, *args, **options))


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def start_service(workspace):
    """The service in this process, on a real store. Each one is as a newly started server."""
    with contextlib.ExitStack() as services:
        yield lambda *args, **options: services.enter_context(Direct(workspace, *args, **options))


@pytest.fixture
def service(start_service):
    return start_service()


@pytest.fixture
def cli(workspace):
    """Run `compactd` in the workspace."""

    def run(*arguments, stdin="", code=0):
        command = [*warm.command(), *map(str, arguments)]
        done = subprocess.run(
            command, cwd=workspace, input=stdin, capture_output=True, encoding="utf-8", timeout=PATIENCE
        )
        assert "Traceback" not in done.stderr
        assert done.returncode == code, done.stderr
        return done

    return run
