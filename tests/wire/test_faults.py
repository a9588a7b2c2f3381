"""A summary still comes back, and nothing stored is harmed, whatever state the disk is in."""

import contextlib
import os
import resource
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import needs, pi
from support.direct import codes
from support.permissions import as_ordinary_user, read_only
from support.rpc import RpcError
from support.specs import archive, artifact, files_under, mechanical, write, write_spec

MIB = 2**20


@pytest.fixture
def prlimit():
    return getattr(resource, "prlimit", None) or needs.missing("needs Linux, to limit another process")


def compact(server, messages, session="s"):
    return server.call("compact", sessionId=session, messages=messages, keepRecentTokens=0)


def test_eight_processes_share_one_workspace(start_server, workspace):
    bugs = mechanical(match={"pattern": r"topic \w+ next"}, scope="project")
    write_spec(workspace, {"topics": bugs, "user-messages": mechanical()})

    def work(n):
        server, parts = start_server(), [pi.turn(f"p{n}r{part}") for part in range(5)]
        results = [compact(server, part, f"s{n}") for part in parts]
        assert not any(result["warnings"] for result in results)
        assert results[-1]["summary"].count("Please handle") == 5
        assert server.call("recall", sessionId=f"s{n}", query=f"p{n}r0 worker")["hits"]
        for part, result in zip(parts, results, strict=True):
            assert (
                server.call("rollback", sessionId=f"s{n}", checkpoint=result["checkpoint"])["messages"]
                == part
            )

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))

    assert len(artifact(workspace, "topics")) == len(start_server().call("stats")["compactions"]) == 40


@pytest.mark.cold
def test_a_full_disk_costs_nothing_once_there_is_room_again(server, start_server, workspace, prlimit):
    parts = [pi.turn("a"), pi.turns(30), pi.turn("c")]
    compact(server, parts[0])
    before = files_under(archive(workspace))
    unlimited = prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, unlimited[1]))

    full = compact(server, parts[1])

    assert full["checkpoint"] is None and "store-unwritable" in codes(full)
    assert "topic a" in full["summary"] and "topic t29" in full["summary"]
    assert server.call("recall", sessionId="s", query="t7 worker")["hits"]
    assert files_under(archive(workspace)) == before

    prlimit(server.process.pid, resource.RLIMIT_FSIZE, unlimited)
    compact(server, parts[2])
    later = start_server()
    parent = later.call("rollback", sessionId="s")["parent"]
    assert later.call("rollback", sessionId="s", checkpoint=parent)["messages"] == parts[1]


def test_a_read_only_folder_still_chains_and_recalls(server, start_server, workspace):
    compact(server, pi.turn("a"))

    with read_only(archive(workspace)):
        restricted = start_server(preexec_fn=as_ordinary_user)
        assert restricted.call("recall", sessionId="s", query="worker")["hits"]
        results = [compact(restricted, pi.turn(tag)) for tag in "bc"]

    assert results[1]["checkpoint"] is None and results[1]["summary"].count("Please handle") == 3


def test_a_locked_database_is_joined_up_with_later(server, start_service, workspace, monkeypatch):
    monkeypatch.setattr("compactd.archive.connections.BUSY_SECONDS", 0.01)
    compact(server, pi.turn("a"))
    newcomer = start_service()
    with contextlib.closing(sqlite3.connect(archive(workspace) / "compactd.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        locked = compact(newcomer, pi.turn("b"))

    assert "topic b" in locked["summary"] and "locked" in locked["warnings"][0]["message"]
    assert compact(newcomer, pi.turn("c"))["summary"].count("Please handle") == 3


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: b"not a database" * 99, "not a database"),
        (lambda content: content[:200] + bytes(len(content) - 200), "malformed"),
        (lambda content: content[:60] + (99).to_bytes(4) + content[64:], "newer compactd"),
        (lambda content: content[:68] + b"else" + content[72:], "another program"),
    ],
    ids=["garbage", "corrupt", "newer", "foreign"],
)
def test_a_database_that_is_not_understood_is_never_overwritten(start_service, workspace, damage, cause):
    start_service().compact(pi.turn("a"))
    database = archive(workspace) / "compactd.db"
    database.write_bytes(content := damage(database.read_bytes()))
    service = start_service()

    results = [service.compact(pi.turn(tag)) for tag in "bc"]

    assert results[1]["summary"].count("Please handle") == 2
    assert cause in results[0]["warnings"][0]["message"]
    assert database.read_bytes() == content


@pytest.mark.cold
def test_each_limit_is_refused_under_a_memory_cap(server, workspace, prlimit):
    compact(server, pi.turn("a"))
    with (workspace / "huge.jsonl").open("wb") as sparse:
        sparse.truncate(4_096 * MIB)
    os.mkfifo(workspace / "pipe.jsonl")
    laughs = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
    for name, text in {
        "big": "#" * (MIB + 1),
        "deep": "[" * 100_000,
        "laughs": f"a0: &a0 x\n{laughs}",
    }.items():
        write(workspace, f".pi/compaction/{name}.yaml", text)
    prlimit(server.process.pid, resource.RLIMIT_DATA, (1_024 * MIB,) * 2)

    cases = [
        ({"transcriptPath": "huge.jsonl"}, "limit of 256 MiB"),
        ({"transcriptPath": "pipe.jsonl"}, "not a regular file"),
        ({"messages": [], "spec": "big"}, "limit of 1 MiB"),
        ({"messages": [], "spec": "deep"}, "deep.yaml:1:"),
        ({"messages": [], "spec": "laughs"}, r"laughs\.yaml:\d+:"),
    ]
    for params, complaint in cases:
        with pytest.raises(RpcError, match=complaint):
            server.call("compact", **params)


@pytest.mark.parametrize("depth", [200, 600, 950])
def test_deeply_nested_arguments_are_an_answer_or_a_named_error(server, depth):
    nested = "[" * depth + "]" * depth
    call = f'{{"type": "toolCall", "id": "c", "name": "x", "arguments": {{"a": {nested}}}}}'
    write(server.root, "s.jsonl", f'{{"type": "session"}}\n{{"role": "assistant", "content": [{call}]}}\n')

    try:
        assert server.call("compact", transcriptPath="s.jsonl", keepRecentTokens=0)["summary"]
    except RpcError as error:
        assert error.code == -32602 and "nest" in str(error)
