import json

import pytest

from compactd.errors import Warnings
from compactd.hosts.load import Loader, converted, load_file
from support.formats import ClaudeCode, flat, modified


@pytest.fixture
def session():
    writer = ClaudeCode()
    writer.user("First")
    return writer


def start_agent(session, name):
    """Its writer, on the same clock as its parent's."""
    session.tool("Agent", "Async agent launched", description="Rewrite")
    session.entries[-1]["toolUseResult"] = {"status": "async_launched", "agentId": name}
    agent = ClaudeCode()
    agent.now, agent.new_id = session.now, session.new_id
    agent.user("Rewrite it")
    return agent


def save(folder, session, **agents):
    for name, agent in agents.items():
        for line in agent.entries:
            line |= {"isSidechain": True, "agentId": name}
        agent.save(folder / "s" / "subagents" / f"agent-{name}.jsonl")
    return session.save(folder / "s.jsonl")


def test_a_subagents_changes_are_records_that_need_no_file(session, tmp_path):
    agent = start_agent(session, "a1")
    agent.read("looked.py", "x")
    agent.write("made.py", "x")
    agent.edit("refused.py", "a", "b", error="No match")
    agent.tool("mcp__mail__send_email", "em_1", to="a@example.com")
    records = load_file(save(tmp_path, session, a1=agent), None, Warnings()).records
    raws = json.loads(json.dumps([record.raw for record in records]))
    work = [m for record in converted("claude-code", raws) for m in record.messages if m.agent == "a1"]
    assert [call.name for message in work for call in message.calls] == ["Write", "mcp__mail__send_email"]
    assert modified(work) == ["/work/app/made.py"]
    assert all(message.unseen for message in work)


def test_what_a_running_agent_does_next_comes_at_the_end(session, tmp_path):
    agent, loader, earlier = start_agent(session, "a1"), Loader(), []
    for number in range(3):
        for writer in (agent, session):
            writer.write(f"{number}-{'agent' if writer is agent else 'main'}.py", "x")
            transcript = loader.file(save(tmp_path, session, a1=agent), None, Warnings()).transcript
            raws = [record.raw for record in transcript.records]
            assert raws[: len(earlier)] == earlier != raws
            earlier = raws
    assert len(modified(flat(transcript))) == 6


def test_the_agent_of_a_rewound_turn_is_left_out(session, tmp_path):
    fork = session.leaf
    session.user("Abandoned")
    (agent := start_agent(session, "a1")).write("made.py", "x")
    session.leaf = fork
    session.user("Second")
    assert modified(flat(load_file(save(tmp_path, session, a1=agent), None, Warnings()))) == []


def test_the_hosts_compaction_keeps_its_place(session, tmp_path):
    (agent := start_agent(session, "a1")).write("made.py", "x")
    session.compacted("Summary")
    transcript = load_file(save(tmp_path, session, a1=agent), None, Warnings())
    assert transcript.records[transcript.compaction.position].messages[0].text == "Summary"


def test_an_agents_file_that_cannot_be_read_costs_only_its_changes(session, tmp_path):
    path = save(tmp_path, session, a1=start_agent(session, "a1"))
    (tmp_path / "s/subagents/agent-a1.jsonl").write_text("x", encoding="utf-16")
    assert load_file(path, None, warnings := Warnings()).records
    assert [warning.code for warning in warnings] == ["side-file-unread"]


def stored(path):
    return f"<persisted-output>\nFull output saved to: {path}\n\nPreview:\nok\n</persisted-output>"


def test_a_stored_output_can_be_recalled_after_its_file_is_gone(session, service, tmp_path):
    (file := tmp_path / "s/tool-results/b1.txt").parent.mkdir(parents=True)
    file.write_text("ok\n" * 5_000 + "FAILED test_quokka\n")
    session.run("pytest", stored("/where/it/was/tool-results/b1.txt"))
    service.call("compact", transcriptPath=str(save(tmp_path, session)), keepRecentTokens=0, sessionId="s")
    file.unlink()
    assert "test_quokka" in service.call("recall", sessionId="s", query="test_quokka")["hits"][0]["text"]


def test_a_result_cannot_name_a_file_outside_the_sessions_folder(session, tmp_path):
    (other := tmp_path / "tool-results/other.txt").parent.mkdir()
    other.write_text("Another session's")
    (tmp_path / "s/tool-results").mkdir(parents=True)
    (tmp_path / "s/tool-results/link.txt").symlink_to(other)
    for path in (other, tmp_path / "s/tool-results/link.txt", tmp_path / "s/tool-results/../../tool-results"):
        session.run("cat log", stored(path))
    assert not any(record.unseen for record in load_file(save(tmp_path, session), None, Warnings()).records)
