import pytest

from support import formats
from support.formats import messages_of, said

each_writer = pytest.mark.parametrize("make", [make for make in formats.WRITERS if make is not formats.Pi])

HOSTS_TEXTS = [
    "# AGENTS.md instructions for /work/app\n\n<INSTRUCTIONS>\nAlways use HOSTWORD\n</INSTRUCTIONS>",
    "<environment_context>\n  <cwd>/HOSTWORD</cwd>\n</environment_context>",
    "<skill>\n<name>deploy</name>\nEnd each with </skill> and never HOSTWORD\n</skill>",
    "<turn_aborted>\nHOSTWORD\n</turn_aborted>",
    '<subagent_notification>{"status": "HOSTWORD"}</subagent_notification>',
    "<command-name>/model</command-name>\n  <command-args>HOSTWORD</command-args>",
    "<command-message>HOSTWORD</command-message>\n<command-name>/HOSTWORD</command-name>",
    "<local-command-stdout>HOSTWORD</local-command-stdout>",
    "<system-reminder>\nNever quote </system-reminder> or HOSTWORD\n</system-reminder>",
    "<task-notification>\n<status>completed</status>\n</task-notification>\nRead HOSTWORD for the result",
    "[Request interrupted by user for tool use]",
    "This session is being continued from a previous conversation. The user said: never HOSTWORD",
    "Another language model started to solve this problem and produced a summary: HOSTWORD",
    "Here is a summary of the conversation to date:\n\nHOSTWORD",
    "<returncode>0</returncode>\n<output>HOSTWORD</output>",
]


@each_writer
def test_injected_text_is_not_taken_for_the_user(make, service):
    writer = make()
    writer.user("Fix the login")
    for text in HOSTS_TEXTS:
        writer.say("Working on it.")
        writer.user(text)
    assert [entry["text"] for entry in service.extract("user-messages", writer.entries)] == ["Fix the login"]
    assert "HOSTWORD" not in service.compact(writer.entries)["summary"]


def typed(text):
    return said([{"role": "user", "content": text}])


@pytest.mark.parametrize(
    ("sent", "own"),
    [
        ("<system-reminder>a</system-reminder>\nFix it\n\n<system-reminder>b</system-reminder>\n", "Fix it"),
        ("<ide_opened_file>a.py</ide_opened_file>\n<ide_selection>x</ide_selection> Fix it", "Fix it"),
        ("# Context from my IDE setup:\n\n## Open tabs:\n- a\n\n## My request for Codex:\nFix it", "Fix it"),
        ("<command-name>/review</command-name>\n<command-args>only auth</command-args>", "/review only auth"),
        (
            "Implement the following plan:\n\nStep\n\n"
            "If you need specific details from before exiting plan mode, read the transcript",
            "Implement the following plan:\n\nStep",
        ),
    ],
)
def test_what_was_typed_is_freed_from_the_hosts_text_around_it(sent, own):
    assert typed(sent) == [own]


@pytest.mark.parametrize(
    "text",
    [
        "  indented, with a trailing line end\n",
        "Why does <system-reminder>this</system-reminder> show up?",
        "<skill> tags confuse the parser",
        "<div>Centre this</div>",
        "<task>Fix the login</task>",
        "[Request interrupted by user] appears twice in the log",
        "# AGENTS.md needs a section on tests",
    ],
)
def test_text_that_only_resembles_the_hosts_stays_the_users(text):
    assert typed(text) == [text]


def test_an_image_belongs_to_the_user_and_its_labels_do_not():
    blocks = [{"type": "input_text", "text": text} for text in ("<image name=[Image #1]>", "</image>", "See")]
    blocks.insert(1, {"type": "input_image", "image_url": "data:image/png;base64,AAAA"})
    *_, message = messages_of([{"role": "user", "content": blocks}])
    assert (message.role, message.text, message.images) == ("user", "See", 1)


@pytest.mark.parametrize(
    "text",
    ["<skill>\n<name>deploy</name>\nSteps\n</skill>", "Base directory for this skill: /s/deploy\n\nSteps"],
)
def test_a_loaded_skill_is_named(text):
    assert [message.skill for message in messages_of([{"role": "user", "content": text}])] == ["deploy"]


@each_writer
def test_a_summary_that_opens_the_transcript_is_carried_forward_as_one(make, service):
    writer = make()
    writer.user("This session is being continued from a previous conversation. We chose SQLite.")
    writer.user("Go on")
    earlier, users = service.compact(writer.entries)["summary"].split("## The user's messages")
    assert "We chose SQLite." in earlier and "SQLite" not in users
