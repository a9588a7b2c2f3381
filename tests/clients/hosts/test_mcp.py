"""`compactd mcp` as a process, under the official MCP client."""

import contextlib
import json
import os
import re
import subprocess
import sys

import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client

from support import pi, warm
from support.direct import Direct
from support.editors import write_conversation
from support.specs import write


@contextlib.asynccontextmanager
async def connected(workspace, **environment):
    """Gives the session, and a function that calls a tool for its text."""
    program, *arguments = warm.command()
    parameters = StdioServerParameters(
        command=program,
        args=[*arguments, "mcp"],
        cwd=workspace,
        env={"HOME": os.environ["HOME"]} | environment,
    )
    async with stdio_client(parameters, errlog=sys.__stderr__) as pipes, ClientSession(*pipes) as session:
        await session.initialize()

        async def call(tool, meta=None, fails=False, **arguments):
            result = await session.call_tool(tool, arguments, meta=meta)
            assert result.is_error == fails, result
            return result.content[0].text

        yield session, call


def archive(workspace, **said):
    """A compacted session for each keyword, in that order."""
    with Direct(workspace) as service:
        for session, text in said.items():
            service.compact([pi.user(text)], sessionId=session)


@pytest.fixture
def archived(workspace):
    archive(workspace, older="The deploy port is 4711", newer="The deploy port is 8080")


async def test_a_client_that_names_no_conversation_gets_the_latest_and_is_told_so(workspace, archived):
    async with connected(workspace) as (session, call):
        tools = {tool.name: tool for tool in (await session.list_tools()).tools}
        found = await call("recall", query="deploy port")
        read = await call("recall", ref=re.search(r"\bm\d+", found)[0])
        pinned = await call("pin", text="Use 한국어")

    assert (
        list(tools) == ["recall", "pin", "sessions", "resume"] and tools["recall"].annotations.read_only_hint
    )
    assert "8080" in found and "4711" not in found and "8080" in read.partition("──")[2]
    assert "latest: session newer" in found and "latest: session newer" in pinned


@pytest.fixture
def image_ref(workspace):
    call, shot = pi.tool("screenshot", "Taken")
    shot["content"].append({"type": "image", "data": "AAAA", "mimeType": "image/png"})
    with Direct(workspace) as service:
        params = {"sessionId": "s", "keepRecentTokens": 1, "force": True}
        (edit,) = service.call("prune", messages=[call, shot, pi.assistant("Seen")], **params)["edits"]
    return edit["ref"]


async def test_a_trimmed_image_comes_back_as_an_image(workspace, image_ref):
    async with connected(workspace) as (session, _):
        said, shown = (await session.call_tool("recall", {"ref": image_ref})).content

    assert "Taken" in said.text and (shown.type, shown.data) == ("image", "AAAA")


async def test_codex_names_its_thread_and_a_pin_is_the_agents(workspace, archived, cli):
    async with connected(workspace) as (_, call):
        found = await call("recall", {"threadId": "older"}, query="deploy port")
        await call("pin", {"threadId": "older"}, text="Use 한국어")
        child = {"threadId": "child", "x-codex-turn-metadata": {"parent_thread_id": "older"}}
        inherited = await call("recall", child, query="deploy port")
        stranger = await call("recall", {"threadId": "another"}, query="deploy port")

    assert "4711" in found and "8080" not in found and "latest" not in found
    assert "4711" in inherited and "parent" in inherited
    assert "deploy port is" not in stranger and 'scope: "project"' in stranger
    (pin,) = json.loads(cli("call", "pin", stdin='{"sessionId": "older"}').stdout)["pins"]
    assert (pin["text"], pin["scope"], pin["byAgent"]) == ("Use 한국어", "session", True)


async def test_claude_code_is_known_by_its_call_and_not_by_its_stale_variable(workspace, archived, home):
    write(home, ".claude/projects/p/older.jsonl", '{"message":{"content":[{"id":"toolu_1"}]}}\n')
    write(home, ".claude/projects/p/newer.jsonl", '{"message":{"content":"What is toolu_1?"}}\n')

    async with connected(workspace, CLAUDE_CODE_SESSION_ID="newer") as (_, call):
        found = await call("recall", {"claudecode/toolUseId": "toolu_1"}, query="deploy port")

    assert "4711" in found and "8080" not in found


async def test_a_bad_call_is_explained_to_the_agent_and_the_server_goes_on(workspace, archived):
    async with connected(workspace) as (_, call):
        assert "give a query" in await call("recall", fails=True)
        assert "m1234567890" in await call("recall", ref="m1234567890", fails=True)
        assert "scope" in await call("recall", query="port", scope="all", fails=True)
        assert "text" in await call("pin", text=" ", fails=True)
        assert "8080" in await call("recall", query='port" OR (')


async def test_before_any_compaction_it_searches_the_transcript_and_others_only_on_request(
    workspace, archived, home
):
    said = [pi.user("The mascot is a wombat"), *pi.turn("a")]
    write_conversation(home, workspace, said)
    (below := workspace / "src").mkdir()
    (workspace / ".pi/compaction").mkdir(parents=True)

    async with connected(below) as (_, call):
        own = await call("recall", query="mascot or deploy port")
        write_conversation(home, workspace, [*said, pi.user("The colour is mauve")])
        later = await call("recall", query="colour")
        everywhere = await call("recall", query="deploy port", scope="project")

    assert "──" in own and "wombat" in own.partition("──")[2] and "8080" not in own
    assert 'scope: "project"' in own and "mauve" in later
    assert "4711" in everywhere and "8080" in everywhere


def test_a_client_that_gives_up_its_first_handshake_may_initialize(workspace):
    envelope = {"protocolVersion": "2026-07-28", "clientCapabilities": {}}
    modern = {"_meta": {f"io.modelcontextprotocol/{key}": value for key, value in envelope.items()}}
    older = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "c", "version": "1"}}
    messages = [
        {"id": 1, "method": "server/discover", "params": modern},
        {"id": 2, "method": "initialize", "params": older},
        {"method": "notifications/initialized"},
        {"id": 3, "method": "tools/list"},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}

    with subprocess.Popen([sys.executable, "-m", "compactd", "mcp"], cwd=workspace, **pipes) as server:
        server.stdin.writelines(json.dumps({"jsonrpc": "2.0"} | each) + "\n" for each in messages)
        server.stdin.flush()
        replies = {}
        while 3 not in replies:
            reply = json.loads(server.stdout.readline())
            replies[reply["id"]] = reply

    assert replies[2]["result"]["protocolVersion"] == "2025-06-18" and replies[3]["result"]["tools"]
    assert server.returncode == 0


async def test_an_agent_lists_conversations_and_carries_one_on(workspace, home):
    write_conversation(home, workspace, [pi.user("The mascot is a wombat"), *pi.turn("a")])

    async with connected(workspace) as (_, call):
        listed = await call("sessions", {"threadId": "new"})
        earlier = listed.splitlines()[1].split()[0]
        note = await call("resume", {"threadId": "new"}, sessionId=earlier[:-1] or earlier)
        found = await call("recall", {"threadId": "new"}, query="mascot")

    assert "wombat" in listed and "wombat" in note and "wombat" in found.partition("──")[2]
