"""The extracts that follow what the agent did."""

from support import pi
from support.specs import mechanical, write_spec


def test_a_failure_is_never_shown_as_success(service):
    messages = [
        pi.user("Fix it"),
        *pi.bash("npm test", "ok\n" * 3_400, code=143),
        *pi.edit("a.ts", error=True),
    ]

    assert "failed, exit 143" in service.compact(messages)["summary"]
    assert service.extract("file-awareness", messages)["modified"] == []
    assert [error["status"] for error in service.extract("error-observations", messages)] == ["open", "open"]


def test_a_search_that_finds_nothing_is_no_error(service):
    assert service.extract("error-observations", pi.bash("grep -r needle src", "", code=1)) == []


def test_nothing_needs_reading_again(service):
    paths = [f"src/module_{n}.py" for n in range(30)]
    command = "pytest tests/test_auth.py -k expiry -x"
    messages = [
        pi.user("Fix the expiry bug"),
        *(message for path in paths for message in pi.read(path, pi.log(path))),
        *pi.edit("src/auth.py"),
        *pi.bash(command, "collected 1 item\nE   AssertionError: token outlived its expiry", code=1),
        *pi.edit("src/auth.py"),
        *pi.bash(command, "1 passed"),
    ]

    summary = service.compact(messages)["summary"]

    assert all(path in summary for path in paths)
    assert f"`{command}` → 1 passed" in summary and "token outlived its expiry" in summary


def test_files_changed_through_the_shell_or_a_patch_count(service):
    patch = (
        "*** Begin Patch\n*** Add File: new.py\n+x = 1\n*** Update File: old.py\n@@\n-a\n+b\n*** End Patch"
    )
    messages = [*pi.bash("cat a.py && sed -i s/x/y/ b.py"), *pi.tool("apply_patch", input=patch)]

    assert service.extract("file-awareness", messages) == {
        "read": ["a.py"],
        "modified": ["b.py", "new.py", "old.py"],
    }


def test_one_file_under_two_spellings_is_listed_once(service):
    messages = [*pi.edit("/work/app/src/a.py"), *pi.edit("./src/a.py")]

    assert service.extract("file-awareness", messages)["modified"] == ["src/a.py"]


def test_the_last_todo_list_is_kept_with_its_statuses(service):
    updates = [("pending", "pending"), ("in_progress", "pending"), ("completed", "in_progress")]
    for first, second in updates:
        todos = [{"content": "Parse", "status": first}, {"content": "Render", "status": second}]
        summary = service.compact(pi.tool("todo", todos=todos))["summary"]

    assert "- [x] Parse\n- [>] Render (in progress)" in summary
    assert summary.count("Parse") == 1


def test_done_marks_tick_a_numbered_plan(service):
    messages = [pi.assistant("Plan:\n1. Parse\n2. Render"), pi.assistant("Parsed. [DONE:1]")]

    assert [todo["status"] for todo in service.extract("plan", messages)["todos"]] == ["done", "unmarked"]


def test_a_plan_file_follows_its_edits_and_a_skill_is_named(service):
    messages = [
        pi.user('<skill name="release" location="/s/SKILL.md">\nSteps\n</skill>\n\nShip it'),
        *pi.tool("write", path="PLAN.md", content="# Plan\n- [ ] tag\n- [ ] publish"),
        *pi.tool("edit", path="PLAN.md", edits=[{"oldText": "[ ] tag", "newText": "[x] tag"}]),
    ]

    plan = service.extract("plan", messages)

    assert plan["files"][0]["text"] == "# Plan\n- [x] tag\n- [ ] publish"
    assert plan["skills"] == ["release"]


def test_replies_are_closing_answers_and_the_last_steps_of_an_open_turn(service):
    remark = pi.assistant("Let me look.", pi.call("read", path="a.py"))
    messages = [
        pi.user("Why?"),
        remark,
        pi.assistant("Because of the cache."),
        pi.user("Fix it"),
        *pi.edit("a.py"),
    ]

    replies = service.extract("replies", messages)

    assert [(reply["status"], reply["text"]) for reply in replies] == [
        ("answered", "Because of the cache."),
        ("in progress", "→ edit a.py"),
    ]


def test_an_unknown_mechanical_name_is_empty_and_warned_of(service, workspace):
    write_spec(workspace, {"file-awarenes": mechanical()})

    result = service.call("preview", messages=pi.turn("a"), keepRecentTokens=0)

    assert result["extracts"][0]["data"] == []
    assert "Did you mean 'file-awareness'?" in result["warnings"][0]["message"]
