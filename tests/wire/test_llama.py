"""Against llama.cpp's real server. A model this small proves the protocol, and nothing about quality."""

import socket
import subprocess
import time

import httpx
import pytest

from support import needs, pi
from support.specs import artifact, llm, write_spec

# It reads and writes slowly, so its real window is no larger than a request needs.
WINDOW, CLAIMED_WINDOW = 1_280, 2_048
SHAPE = '{ status: "done" | "blocked" }'
PATIENT = {"deadlineMs": 600_000}


@pytest.fixture(scope="module")
def url():
    model = needs.variable("COMPACTD_TEST_MODEL", "a small GGUF model, such as SmolLM2-135M-Instruct")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    flags = f"--host 127.0.0.1 --port {port} -c {WINDOW} -np 1 --seed 1 --temp 0 --offline --no-webui".split()
    # Its threads spin while they wait for each other, which beside other tests is most of the time.
    command = [needs.program("llama-server"), "-m", model, *flags, "--threads", "1", "--flash-attn", "on"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while not is_ready(f"http://127.0.0.1:{port}/health"):
                assert process.poll() is None, "llama-server did not start"
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def is_ready(address):
    try:
        return httpx.get(address, trust_env=False).is_success
    except httpx.TransportError:
        return False


@pytest.fixture
def connect(start_service, workspace, url):
    write_spec(workspace, {"state": llm(SHAPE)})
    model = {
        "api": "openai",
        "id": "smollm2",
        "contextWindow": CLAIMED_WINDOW,
        "baseUrl": url,
        "maxOutputTokens": 100,
    }
    return lambda **changes: start_service({"model": model | changes})


def test_a_schema_binds_the_reply(connect, workspace):
    result = connect().compact(pi.turn("a", lines=1), **PATIENT)

    assert result["strategy"] == "single", result["warnings"]
    assert artifact(workspace, "state")["status"] in ("done", "blocked")
    assert result["usage"]["inputTokens"] > 300


@pytest.mark.parametrize("api", ["openai", "anthropic"])
def test_a_length_stop_is_rejected(connect, api):
    result = connect(api=api, maxOutputTokens=2).compact(pi.turn("a", lines=1), **PATIENT)

    assert result["strategy"] == "fallback" and "length limit" in result["reason"]


def test_an_overflow_is_recognised_and_the_history_is_folded(connect):
    result = connect(contextWindow=100_000).compact(pi.turns(6, lines=1), **PATIENT)

    assert (result["strategy"], result["warnings"]) == ("fold", [])
