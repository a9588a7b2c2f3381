import pytest

from support.formats import OpenCode, loaded, messages_of, said


@pytest.fixture
def session():
    writer = OpenCode()
    writer.user("First")
    writer.say("Done.")
    return writer


def text(words, **marks):
    return {"type": "text", "text": words} | marks


def test_attached_files_and_hidden_parts_are_not_the_users_words(session):
    image = {"type": "file", "mime": "image/png", "url": "data:image/png;base64,AAAA"}
    session.add(
        "user", text("See @a.py"), text("a.py holds", synthetic=True), text("UI", ignored=True), image
    )
    session.add("user", text("Continue if you have next steps", synthetic=True))
    users = [message for message in messages_of(session.entries) if message.role == "user"]
    assert [(message.text, message.images) for message in users] == [("First", 0), ("See @a.py", 1)]


def test_undone_messages_are_left_out_of_an_export(session, service, tmp_path):
    undone = session.user("Undone")
    path = session.save(tmp_path / "export.json", revert={"messageID": undone})
    result = service.call("preview", transcriptPath=str(path), keepRecentTokens=0)
    assert "First" in result["summary"] and "Undone" not in result["summary"]
    assert result["sessionId"] == "session-1"


def test_a_compaction_is_a_summary_and_names_the_tail_that_stayed(session):
    tail = session.user("Second")
    session.add("user", {"type": "compaction", "auto": True, "tail_start_id": tail})
    session.add("assistant", text("The host's account"), summary=True)
    session.add("assistant", text("Half an acc"), summary=True, error={"name": "MessageAbortedError"})
    assert loaded(session.entries).compaction == ("The host's account", 2, 4)
    assert said(session.entries, "assistant") == ["Done."]


def test_a_killed_command_failed_and_a_running_one_has_no_result(session):
    session.run("sleep 999", "", code=None)
    session.tool("bash", {"status": "running"}, command="make")
    assert [message.failed for message in messages_of(session.entries) if message.role == "tool"] == [True]


def test_text_after_the_calls_of_one_message_is_its_answer(session, service):
    session.run("make", "ok")
    session.entries[-1]["parts"].append(text("It builds."))
    reply = service.extract("replies", session.entries)[-1]
    assert (reply["status"], reply["text"]) == ("answered", "It builds.")


def test_a_patch_modifies_its_files_and_a_listed_folder_is_no_file(session, service):
    session.tool("apply_patch", patchText="*** Begin Patch\n*** Delete File: old.py\n*** End Patch")
    session.read("/work/app", "<path>/work/app</path>\n<type>directory</type>")
    assert service.extract("file-awareness", session.entries) == {"read": [], "modified": ["old.py"]}


def test_an_answer_to_a_question_is_the_users(session):
    session.tool(
        "question", {"metadata": {"answers": [["SQLite", "Redis"]]}}, questions=[{"question": "Which?"}]
    )
    assert said(session.entries) == ["First", "SQLite, Redis"]
