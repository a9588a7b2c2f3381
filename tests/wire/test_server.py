"""The protocol, through a real server process."""

import json
import signal
import threading

import pytest

from support import pi
from support.models import Scripted, hosted
from support.rpc import PATIENCE, RpcError, frame
from support.specs import artifact, written_files

ALL = {"sessionId": "s", "keepRecentTokens": 0}


@pytest.mark.cold
def test_compacts_with_progress_and_hooks(server, workspace):
    result = server.call("compact", messages=pi.turns(3), workDoneToken="t", **ALL)

    assert "Please handle topic t1 next" in result["summary"]
    assert len(artifact(workspace, "user-messages")) == 3
    assert [update["value"]["kind"] for update in server.notified("$/progress")] == ["begin", "report", "end"]
    assert server.notified("willCompact")[0]["sessionId"] == "s"
    assert server.notified("didCompact")[0]["checkpoint"] == result["checkpoint"]


def test_messages_cross_the_wire_unchanged(server, workspace):
    odd = {"jsonrpc": "2.0", "id": 1, "as": 1, "_x": 2, "a-b": "\ud83d", "\ud83d": [1.5, None]}
    messages = [pi.user("half an emoji \ud83d"), *pi.tool("fetch", "\ud83d", **odd), *pi.edit("\ud83d.py")]

    result = server.call("compact", messages=messages, focus="\ud83d", sessionId="\ud83d", keepRecentTokens=0)

    assert "half an emoji \ufffd" in result["summary"] and not result["warnings"]
    assert server.call("recall", sessionId="\ud83d", query="emoji \ud83d")["hits"]
    assert server.call("rollback", sessionId="\ud83d")["messages"] == messages


def test_bad_params_name_the_field_and_the_cause(server):
    cases = [
        ("compact", {}, "give either 'messages' or 'transcriptPath'"),
        ("compact", {"messages": "x"}, "messages: Input should be a valid list"),
        ("compact", {"messages": [], "budget": -1}, "budget: Input should be greater than 0"),
        ("compact", {"messages": [], "format": "word"}, "format: 'word' is unknown"),
        ("compact", {"messages": [], "cwd": "nowhere"}, "cwd: cannot open"),
        ("compact", {"messages": [], "hostModel": {}}, "hostModel.contextWindow: Field required"),
        ("plan", {"messages": []}, "contextWindow: Field required"),
        ("recall", {"sessionId": "s"}, "give either 'query' or 'ref'"),
        ("textDocument/hover", {}, "required field missing"),
    ]
    for method, params, complaint in cases:
        with pytest.raises(RpcError, match=complaint) as refusal:
            server.call(method, **params)
        assert refusal.value.code == -32602


def test_a_misspelt_param_is_not_silently_ignored(server):
    result = server.call("preview", messages=[], skipLLM=True)

    assert "Did you mean 'skipLlm'?" in result["warnings"][0]["message"]


def test_requests_are_handled_in_the_order_sent(server):
    server.start("useSpec", name="debugging", once=True)
    first = server.start("preview", messages=pi.turn("a"), **ALL)
    server.notify("sessionEvent", event="switch", sessionId="t")
    second = server.start("preview", messages=pi.turn("a"), **ALL)

    assert [server.wait(request)["spec"]["name"] for request in (first, second)] == ["debugging", "summary"]


def test_the_hosts_model_is_asked_and_its_error_is_a_fallback(start_server):
    model = Scripted(..., {"error": {"code": -32603, "message": "no credentials"}})
    server = start_server(hosted(), model)

    results = [server.call("compact", messages=pi.turn(tag), **ALL) for tag in "ab"]

    assert model.requests[0].keys() == {"system", "prompt", "maxTokens", "schema"}
    assert [result["strategy"] for result in results] == ["single", "fallback"]
    assert "no credentials" in results[1]["reason"]


@pytest.fixture
def stalled(start_server):
    """A server whose `compact` is waiting for a model that never answers, and that request."""
    asked = threading.Event()
    server = start_server(hosted(), lambda request: asked.set())
    request = server.start("compact", messages=pi.turn("a"), **ALL)
    assert asked.wait(PATIENCE)
    return server, request


def test_cancelling_is_passed_on_and_writes_nothing(stalled, workspace):
    server, request = stalled
    assert server.call("stats")["compactions"] == []

    server.notify("$/cancelRequest", id=request)

    with pytest.raises(RpcError) as refusal:
        server.wait(request)
    assert refusal.value.code == -32800
    assert len(server.notified("$/cancelRequest")) == 1
    assert not written_files(workspace)


def test_an_id_that_is_under_way_is_refused_and_its_request_can_still_be_cancelled(stalled):
    server, request = stalled
    again = {"id": request, "method": "stats", "params": {}}

    server.send(again)
    with pytest.raises(RpcError, match="still under way") as refusal:
        server.wait(request)
    server.notify("$/cancelRequest", id=request)
    with pytest.raises(RpcError) as cancelled:
        server.wait(request)
    server.send(again)

    assert (refusal.value.code, cancelled.value.code) == (-32600, -32800)
    assert server.wait(request)["compactions"] == []


def test_compact_waits_for_a_running_preview_rather_than_asking_again(start_server):
    asked, release, model = threading.Event(), threading.Event(), Scripted()
    server = start_server(
        hosted(), lambda request: asked.set() or (release.wait(PATIENCE) and model(request))
    )
    messages = pi.turn("a")
    server.start("preview", messages=messages, **ALL)
    assert asked.wait(PATIENCE)

    request = server.start("compact", messages=messages, **ALL)
    release.set()

    assert (server.wait(request)["strategy"], len(model.requests)) == ("single", 1)


@pytest.mark.parametrize(("ending", "cause"), [("eof", "request under way"), ("sigint", "SIGINT")])
@pytest.mark.cold
def test_an_ending_in_mid_request_is_clean(stalled, workspace, ending, cause):
    server, request = stalled

    server.process.stdin.close() if ending == "eof" else server.process.send_signal(signal.SIGINT)

    _, stderr = server.ending()
    assert cause in stderr and "Traceback" not in stderr
    with pytest.raises(RpcError, match="canceled"):
        server.wait(request)
    assert not written_files(workspace)


def test_requests_are_refused_before_initialize_and_after_shutdown(start_server):
    server = start_server(initialize=False)
    with pytest.raises(RpcError, match="'initialize' first"):
        server.call("stats")
    with pytest.raises(RpcError, match=r"initializationOptions\.model\.api"):
        server.call("initialize", initializationOptions={"model": {"api": "x"}})
    server.call("initialize")
    with pytest.raises(RpcError, match="Method Not Found"):
        server.call("compress")

    assert server.call("shutdown") is None

    with pytest.raises(RpcError, match="shut down"):
        server.call("stats")
    server.notify("exit")
    assert server.ending() == (0, "")


def test_a_broken_message_gets_a_reply_and_costs_no_other(server):
    request = json.dumps({"jsonrpc": "2.0", "id": "x", "method": "stats"}).encode()
    cases = [
        (frame(b"{oops"), -32700),
        (frame(b"\xff\xfe\xff"), -32700),
        (frame(b"[" * 100_000), -32700),
        (frame(b""), -32700),
        (request + b"\n", -32700),
        (b"Content-Length: many\r\n\r\n", -32700),
        (b"Content-Length: 9\r\n\r\n" + request, -32700),
        (frame(b"[]"), -32600),
        (frame(b'{"jsonrpc": "2.0", "id": 9000}'), -32600),
        (frame(b'{"jsonrpc": "2.0", "id": [], "method": "stats"}'), -32600),
        (frame(b'{"jsonrpc": "2.0", "id": 9000, "method": "stats", "params": [1]}'), -32602),
        (frame(request), None),
        (b"content-length: %d\n\n%b" % (len(request), request), None),
    ]
    for data, code in cases:
        server.write(data)

        assert server.call("useSpec")["active"] == "summary"
        assert server.stray.get(timeout=PATIENCE).get("error", {}).get("code") == code, data[:60]


@pytest.mark.parametrize(
    ("data", "cause"), [(b"Content-Length: 999999999999\r\n\r\n", "256 MiB"), (frame(b"{}")[:-1], "short of")]
)
def test_a_message_that_cannot_be_read_ends_the_server_with_the_cause(server, data, cause):
    server.write(data)
    server.process.stdin.close()

    code, stderr = server.ending()

    assert code == 1 and cause in stderr
    assert cause in server.stray.get_nowait()["error"]["message"]
