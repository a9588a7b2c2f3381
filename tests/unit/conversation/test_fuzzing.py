"""Seeded damage to each format. A reader may misread it, and must not fail on it."""

import copy
import json
import os
import random

import pytest

from compactd.conversation.markers import recall_line
from compactd.errors import InputError, Warnings
from compactd.hosts.load import load_file
from support import formats
from support.formats import WRITERS, conversation

# For a longer search: COMPACTD_FUZZ_ROUNDS=5000 pytest tests/unit/conversation/test_fuzzing.py
ROUNDS = int(os.environ.get("COMPACTD_FUZZ_ROUNDS", "16"))
ODD = [None, True, 0, -1, 1.5, 10**30, "", "\ud83d", "\0", "9" * 5_000, "0001-01-01T00:00:00+23:59", [], {}]
ODD += [[None], [[]], {"type": []}, {"type": {}}, [{"type": "text", "text": 1}], "{", "<skill>", "u1", "cd"]


def with_rare_records(writer):
    """The branches that a plain conversation never takes."""
    if isinstance(writer, formats.ClaudeCode):
        writer.queue("enqueue", "Also this")
        writer.queue("remove")
        writer.line("attachment", attachment={"type": "queued_command", "prompt": "And this"})
        writer.compacted("Summary")
        writer.tool("TaskCreate", "Task #1 created", subject="Parse")
        writer.tool("TaskUpdate", taskId="1", status="completed")
        writer.tool("AskUserQuestion", questions=[])
        writer.entries[-1]["toolUseResult"] = {"answers": {"Which?": "This"}}
        writer.user("<bash-input>ls</bash-input>")
        writer.user("<bash-stdout>a</bash-stdout>")
        writer.line("progress", data={"message": copy.deepcopy(writer.entries[7])})
        writer.tool("Agent", "Report\nagentId: a1", prompt="Look")
        writer.entries[-1]["toolUseResult"] = {"status": "async_launched", "agentId": "a1"}
        writer.user("<task-notification><task-id>a1</task-id><status>failed</status></task-notification>")
        writer.user('<teammate-message teammate_id="a">Hi</teammate-message>')
        writer.add("user", '<channel source="chat">Hi</channel>', origin={"kind": "channel"})
        writer.line("system", subtype="compact_boundary", parentUuid=None)
        writer.user(recall_line("recall"))
        writer.line("user", message=writer.entries[0]["message"], copyOf="u1")
        uses = [{"tool_use_id": "m", "tool": "Bash", "input": {"command": "(cd a; cat <<E >b\nx\nE\n)"}}]
        writer.entries.append({"role": "assistant", "text": "", "toolUses": uses, "handle": "h"})
        writer.entries.append({"role": "user", "toolResults": [{"tool_use_id": "m", "result": {}}]})
    elif isinstance(writer, formats.CodeMode):
        source = "for (const [c] of [['a']]) text(await tools.exec_command({cmd: `${c} b`, ...{x: 1}}))"
        writer.script(source, status="running with cell ID 1")
        refund = {"type": "McpToolCall", "server": "s", "tool": "refund", "result": {"content": []}}
        writer.wait("1", {"session_id": 7, "output": ""}, events=[refund])
        writer.script("text(1)", events=[writer.command_event("a b", "", process_id="7")])
        writer.line("event_msg", type="thread_goal_updated", goal={"objective": "Finish"})
        writer.tool("spawn_agent", '{"agent_id": "a1"}', message="Look")
        writer.tool("wait_agent", '{"status": {"a1": {"completed": "Seen"}}}')
        writer.item("agent_message", author="a1", content="Message Type: FINAL_ANSWER\nPayload:\nSeen")
        writer.user("# Diff comments:\n## Comment 1\nComment:\nNo\n## My request:\nFix")
        writer.entries[0]["payload"]["history_base"] = {"thread_id": "t", "end_byte_offset": 1}
    elif isinstance(writer, formats.Codex):
        writer.tool("exec_command", writer.output("running with session ID 1"), cmd="make", workdir="/w")
        writer.tool("write_stdin", writer.output("exited with code 1"), session_id=1)
        writer.compacted("Summary")
        writer.user("Undone")
        writer.line("event_msg", type="thread_rolled_back", num_turns=1)
    elif isinstance(writer, formats.Responses):
        writer.item("mcp_call", id="m", name="lookup", arguments="{}", error={"message": "x"})
        writer.tool("request_user_input", '{"answers": {"q": {"answers": ["a"]}}}', questions=[{"id": "q"}])
    elif isinstance(writer, formats.OpenCode2):
        writer.add("user", text="Hi", skills=[{"name": "s", "text": "Steps"}], files=[{"name": "a"}])
        writer.add("synthetic", text='<shell id="s" state="completed">\nExited with code 1\n</shell>')
        writer.add("shell", command="ls", exit=1, output={"output": "a"})
        writer.add("location-switched", location={"directory": "C:\\w"})
        writer.tool("shell", command="$p = 'a'; Get-Content $p | Set-Content -Path b")
        writer.tool(
            "execute", {"metadata": {"toolCalls": [{"tool": "s.send", "status": "completed"}]}}, code=""
        )
        writer.add("compaction", summary="So far", metadata={"keepID": "msg_1"})
        writer.entries.append(
            {"role": "assistant", "content": [{"type": "tool-call", "id": "c", "name": "read"}]}
        )
        result = {"type": "tool-result", "id": "c", "result": {"type": "error", "value": {"error": "x"}}}
        writer.entries.append({"role": "tool", "content": [result]})
    elif isinstance(writer, formats.OpenCode):
        writer.add("user", {"type": "compaction", "tail_start_id": "msg_1"})
        writer.add(
            "assistant", {"type": "text", "text": "Summary"}, summary=True, tokens={"cache": {"read": 1}}
        )
        writer.tool("question", {"metadata": {"answers": [["a"]]}}, questions=[{"question": "Which?"}])
    elif isinstance(writer, formats.Gemini):
        writer.user("Read @a", "\n--- Content from referenced files ---", displayContent=[{"text": "/read"}])
        writer.tool("ask_user", '{"answers": {"0": "a"}}', questions=[{"question": "Which?"}])
        writer.tool("list_background_processes", "- [PID 1] EXITED: `a` (Exit Code: 1)")
        writer.tool("invoke_agent", "Subagent 'a' finished.\nTermination Reason: GOAL\nResult:\n{}")[
            "agentId"
        ] = "a"
        writer.add("user", [writer.response(writer.start("glob")["toolCalls"][0], "a", "error")])
        writer.entries.append({"$rewindTo": writer.compacted("Summary", kept=3)[-1]["id"]})
        writer.entries.append({"$set": {"messages": copy.deepcopy(writer.entries[1:4])}})
    elif isinstance(writer, formats.Qwen):
        command = {"phase": "invocation", "rawCommand": "/a", "sentToModel": True}
        writer.line("system", subtype="slash_command", systemPayload=command)
        writer.user("Steps", "<qwen:user-prompt-submit-context>a</qwen:user-prompt-submit-context>")
        writer.tool("ask_user_question", questions=[{}])["resultDisplay"] = {"answers": [{"answer": "a"}]}
        writer.user(
            "<task-id>a</task-id><status>failed</status><exit-code>1</exit-code>", subtype="notification"
        )
        writer.tool("tool_call", name="exit_plan_mode", arguments={"plan": "Steps"})
        writer.compacted("Summary")
    elif isinstance(writer, formats.Copilot):
        writer.user("See", source="user", attachments=[{"path": "a", "mimeType": "image/png"}])
        writer.event("system.notification", kind={"type": "shell_completed", "shellId": "1", "exitCode": 1})
        writer.event(
            "tool.user_requested", toolCallId="u", toolName="local_shell", arguments={"command": "ls"}
        )
        writer.tool("ask_user", "User selected: a", question="Which?")
        writer.event("session.compaction_start")
        writer.compacted("Summary")
        writer.agent = "a"
        writer.event("subagent.started", agentName="a")
        writer.write("a", "b")
    elif isinstance(writer, formats.Pi):
        nested = {"calls": [{"id": "n", "name": "bash", "status": "error", "arguments": {"command": "ls"}}]}
        for name, fields in {
            "codemode": {"nestedCalls": nested, "details": {"calls": [{"id": "n", "args": '{"path": "a'}]}},
            "ask_user": {"details": {"answers": [{"id": "q", "label": "A"}]}},
            "subagent": {"details": {"results": [{"messages": formats.pi.tool("write", path="a")}]}},
            "ipython": {"details": {"diffs": [{"path": "a", "oldStr": "b"}], "todos": ["c"]}},
        }.items():
            call, result = formats.pi.tool(name, questions=[{"id": "q", "options": [{"label": "A"}]}])
            writer.entries += [call, result | fields]
        writer.entries += [
            {"role": "bashExecution", "command": "ls", "output": "a", "exitCode": 1, "timestamp": 1},
            {"type": "message", "id": "a", "parentId": None, "message": formats.pi.user("Hi")},
            {"type": "context_edit", "id": "b", "parentId": "a", "targetId": "a", "replacement": "Hello"},
            {"type": "compaction", "id": "c", "parentId": "b", "summary": "So far", "firstKeptEntryId": "a"},
            {
                "type": "branch_summary",
                "id": "d",
                "parentId": "c",
                "summary": "Left",
                "timestamp": "2026-01-01",
            },
        ]
    return writer.entries


def slots(value):
    for key in (
        list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    ):
        yield value, key
        yield from slots(value[key])


def damaged(entries, rng):
    entries = copy.deepcopy(entries)
    for _ in range(rng.choice((1, 5, 40))):
        places = list(slots(entries))
        (parent, key), (other, other_key) = rng.choice(places), rng.choice(places)
        match rng.randrange(4):
            case 0:
                del parent[key]
            case 1:
                parent[key] = copy.deepcopy(other[other_key])
            case 2 if isinstance(parent[key], str):
                cut = rng.randint(0, len(parent[key]))
                parent[key] = parent[key][:cut] + rng.choice(["", *(v for v in ODD if isinstance(v, str))])
            case _:
                parent[key] = copy.deepcopy(rng.choice(ODD))
    return entries


@pytest.mark.parametrize("make", WRITERS)
def test_damaged_records_still_compact_and_roll_back(make, service):
    clean = with_rare_records(conversation(make()))
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        name = WRITERS[make] if seed % 8 else rng.choice(sorted(WRITERS.values()))
        messages, session = damaged(clean, rng), f"seed-{seed}"
        result = service.compact(messages, format=name, sessionId=session)
        assert result["summary"].encode(), session
        service.call("recall", sessionId=session, query="retries")
        if name in ("openai", "anthropic"):
            assert service.call("rollback", sessionId=session)["messages"] == messages


@pytest.mark.parametrize("make", WRITERS)
def test_damaged_files_are_read_or_refused(make, tmp_path):
    clean, path, read = with_rare_records(conversation(make())), tmp_path / "t", 0
    for seed in range(2 * ROUNDS):
        rng = random.Random(seed)
        content = bytearray("\n".join(map(json.dumps, damaged(clean, rng))).encode())
        for _ in range(rng.randrange(4)):
            start = rng.randrange(len(content))
            content[start : start + rng.randrange(200)] = rng.randbytes(rng.randrange(4))
        path.write_bytes(content)
        try:
            read += bool(load_file(path, None, Warnings()).records)
        except InputError as refusal:
            assert str(path) in str(refusal)
    assert read > ROUNDS


# Each once took time that grew with the square of its size.


@pytest.mark.parametrize("piece", ["<<a ", 'python -c "x";', "<<E\nE\n", "(a|", "a=$a$a;"])
def test_a_huge_command_is_read(piece):
    (writer := formats.Codex()).run(f"cat a.py; {piece * 100_000}", "ok")
    assert formats.messages_of(writer.entries)[1].calls[0].reads == ("/work/app/a.py",)


@pytest.mark.parametrize("piece", ["## No script:\n", "const a = [a, a];", "const a = a + a;"])
def test_a_huge_script_is_read(piece):
    (writer := formats.CodeMode()).script(f'let a = "x"; {piece * 5_000}', "ok")
    assert formats.messages_of(writer.entries)[-1].text == "ok"


def test_a_huge_queue_is_read():
    (writer := formats.ClaudeCode()).user("First")
    for operation in ("enqueue", "remove"):
        for n in range(20_000):
            writer.queue(operation, f"Prompt {n}" if operation == "enqueue" else None)
    assert formats.said(writer.entries)[-1] == "Prompt 19999"


@pytest.mark.parametrize("make", [formats.Gemini, formats.Qwen, formats.Copilot])
@pytest.mark.parametrize(
    "piece", ["<a ", "\nExit Code: ", "- [PID 1] EXITED: ", "<hook_context>", "\n ", "<task-id>"]
)
def test_a_huge_prompt_and_result_are_read(make, piece):
    (writer := make()).user(text := f"Go{piece * 100_000}!")
    writer.run("make", text, code=2)
    for tool in ("list_background_processes", "ask_user_question", "update_todo"):
        writer.tool(tool, text, todos=text)
    messages = formats.messages_of(writer.entries)
    assert (formats.said(writer.entries), formats.ran(messages)) == ([text], [("make", 2, text)])


def test_a_huge_log_of_rewrites_and_rewinds_is_read():
    writer = formats.Gemini()
    prompts = [writer.user(f"Prompt {n}") for n in range(20_000)]
    for prompt in prompts[:0:-1]:
        writer.entries += [{"$patch": {"removeIds": [prompts[0]["id"]]}}, {"$rewindTo": prompt["id"]}]
    assert formats.said(writer.entries) == ["Prompt 0"]
