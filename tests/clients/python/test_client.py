import asyncio
import json
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import BaseModel

from compactd.api.methods import TO_SERVER
from compactd.client import (
    AsyncClient,
    Client,
    CompactdError,
    Completion,
    HostModel,
    Options,
    ServerError,
    Usage,
)
from support.formats import RULE, OpenAI, conversation
from support.rpc import PATIENCE

MESSAGES = conversation(OpenAI()).entries
ALL = {"messages": MESSAGES, "session_id": "s", "keep_recent_tokens": 0}
WITH_MODEL = Options(host_model=HostModel(context_window=100_000))
NOTE = {
    "goal": "Make uploads reliable",
    "constraints_and_preferences": [],
    "progress": {"done": [], "in_progress": [], "blocked": []},
    "key_decisions": [],
    "next_steps": [],
    "critical_context": [],
}
REPLY = json.dumps({"summary": NOTE})


def server_of(client):
    return getattr(client, "_client", client)._connection.process


def test_every_method_gives_its_typed_result(workspace, tmp_path):
    class SdkMessage(BaseModel):
        role: str
        content: str

    notified = []
    with Client(workspace, on_notification=lambda method, params: notified.append(method)) as client:
        assert client.plan(messages=MESSAGES, context_window=100_000).strategy == "noop"
        assert client.prune(messages=[SdkMessage(role="user", content="Hi")], session_id="s").edits == []
        assert (
            RULE
            in client.preview(
                transcript_path=conversation(OpenAI()).save(tmp_path / "t"), keep_recent_tokens=0
            ).summary
        )
        result = client.compact(**ALL, parent=None)
        assert "RETRY_LIMIT" in client.recall(session_id="s", query="load_config").hits[0].text
        assert client.reassemble(session_id="s").text == ""
        assert client.stats().compactions[0]["checkpoint"] == result.checkpoint
        assert client.clean_orphans().removed == []
        assert client.rollback(session_id="s").messages == MESSAGES
        assert client.use_spec(name="debugging", once=True).active == "debugging"
        client.session_event("switch", "other")
        assert client.use_spec().active == "summary"
        process = server_of(client)
    assert notified == ["willCompact", "didCompact"]
    assert process.returncode is not None


@pytest.mark.parametrize("kind", [Client, AsyncClient])
def test_no_method_of_the_server_is_missing(kind):
    assert {method.lower() for method in TO_SERVER} <= {name.replace("_", "") for name in dir(kind)}


async def test_a_plain_or_async_function_answers_host_complete(workspace):
    async def later(request):
        assert RULE in request.prompt and "summary" in request.reply_schema["properties"]
        return Completion(text=REPLY, usage=Usage(input_tokens=11, output_tokens=5))

    async with AsyncClient(workspace, WITH_MODEL, complete=later) as client:
        result = await client.preview(**ALL)
    assert (result.strategy, result.usage.input_tokens) == ("single", 11)
    with Client(workspace, WITH_MODEL, complete=lambda request: REPLY) as blocking:
        assert NOTE["goal"] in blocking.preview(**ALL).summary


def test_a_failing_model_or_listener_still_gives_a_summary(workspace):
    def fail(*_):
        raise PermissionError("401 bad key")

    with Client(workspace, WITH_MODEL, complete=fail, on_notification=fail) as client:
        result = client.compact(**ALL)
    assert result.strategy == "fallback" and RULE in result.summary and "bad key" in result.reason


async def test_cancelling_a_call_stops_the_model_and_stores_nothing(workspace):
    asked, stopped = asyncio.Event(), asyncio.Event()

    async def stall(request):
        asked.set()
        try:
            await asyncio.Future()
        finally:
            stopped.set()

    async with asyncio.timeout(PATIENCE), AsyncClient(workspace, WITH_MODEL, complete=stall) as client:
        call = asyncio.create_task(client.compact(**ALL))
        await asked.wait()
        call.cancel()
        await stopped.wait()
        assert (await client.stats()).compactions == []


@pytest.mark.cold
async def test_a_crash_fails_the_call_and_the_next_call_starts_a_new_server(workspace):
    async def kill(request):
        os.kill(server_of(client).pid, signal.SIGKILL)
        await asyncio.Future()

    async with asyncio.timeout(PATIENCE), AsyncClient(workspace, WITH_MODEL, complete=kill) as client:
        with pytest.raises(ServerError, match="ended with code -9"):
            await client.compact(**ALL)
        assert RULE in (await client.compact(**ALL, skip_llm=True)).summary


def test_bad_params_name_the_field_and_leave_the_client_usable(workspace):
    with Client(workspace) as client:
        with pytest.raises(CompactdError, match="budget") as refusal:
            client.compact(**ALL, budget=-1)
        assert refusal.value.code == -32602
        with pytest.raises(TypeError, match="budgett"):
            client.compact(**ALL, budgett=1)
        with pytest.raises(TypeError, match="type object cannot be sent"):
            client.compact(messages=[object()])
        assert client.compact(**ALL | {"messages": [{"role": "user", "content": "half \ud83d"}]}).checkpoint
    with pytest.raises(RuntimeError, match="closed"):
        client.stats()


@pytest.mark.parametrize(
    ("command", "cause"),
    [(["no-such-program"], "Cannot start no-such-program"), ([sys.executable, "-c", "exit(3)"], "code 3")],
)
def test_a_server_that_does_not_start_is_an_error_with_the_cause(workspace, command, cause):
    with Client(workspace, command=command) as client, pytest.raises(ServerError, match=cause):
        client.stats()


def test_threads_share_one_client_and_get_their_own_answers(workspace):
    def summary(n):
        return client.preview(messages=[{"role": "user", "content": f"<{n}>"}], keep_recent_tokens=0).summary

    with Client(workspace) as client, ThreadPoolExecutor(6) as pool:
        assert all(f"<{n}>" in text for n, text in enumerate(pool.map(summary, range(12))))
