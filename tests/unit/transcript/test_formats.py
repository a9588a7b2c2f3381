"""What holds for all six formats."""

import json

import pytest

from compactd.errors import InputError, Warnings
from compactd.transcript.load import converted, load_file
from support import formats
from support.formats import REQUEST, RULE, WRITERS, conversation, loaded

each_writer = pytest.mark.parametrize("make", WRITERS)
each_line_writer = pytest.mark.parametrize("make", [make for make in WRITERS if make is not formats.OpenCode])


def extracts(service, **source):
    """Without what is particular to a file or host: refs, times and the edit tool's name."""

    def neutral(value):
        if isinstance(value, dict):
            return {key: neutral(item) for key, item in value.items() if key not in ("ref", "timestamp")}
        if isinstance(value, list):
            return [neutral(item) for item in value]
        return "edit src/legacy.py" if str(value).endswith(" src/legacy.py") else value

    result = service.call("preview", keepRecentTokens=0, **source)
    assert result["warnings"] == []
    return {e["name"]: neutral(e["data"]) for e in result["extracts"] if e["strategy"] == "mechanical"}


@each_writer
def test_one_conversation_gives_the_same_extracts_in_every_format(make, service, tmp_path):
    expected = extracts(service, messages=conversation(formats.Pi()).entries)
    assert len(expected) == 8 and all(expected.values())
    assert [entry["text"] for entry in expected["user-messages"]] == [REQUEST, RULE]
    assert "src/legacy.py" not in expected["file-awareness"]["modified"]

    writer = conversation(make())
    assert extracts(service, messages=writer.entries) == expected
    assert extracts(service, transcriptPath=str(writer.save(tmp_path / "t"))) == expected


@each_writer
def test_a_format_is_recognised_from_its_records(make):
    assert loaded(conversation(make()).entries).format == WRITERS[make]


@pytest.mark.parametrize("make", [formats.OpenAI, formats.Anthropic])
def test_messages_with_a_time_are_not_mistaken_for_pi(make):
    entries = [entry | {"timestamp": 1_750_000_000_000} for entry in conversation(make()).entries]
    assert loaded(entries).format == WRITERS[make]


@each_writer
def test_rollback_gives_back_the_hosts_own_records(make, service):
    entries = conversation(make()).entries
    service.compact(entries)
    spoken = [entry for entry in entries if entry.get("type") not in ("session_meta", "event_msg")]
    assert service.call("rollback", sessionId="s")["messages"] == spoken


@each_writer
def test_a_record_reads_the_same_beside_only_its_call(make):
    records = loaded(conversation(make()).entries).records
    for position in range(1, len(records)):
        pair = records[position - 1 : position + 1]
        again = converted(WRITERS[make], [record.raw for record in pair])
        assert again[1].messages == pair[1].messages


@each_writer
def test_a_growing_conversation_is_counted_once(make, service):
    writer = conversation(make())
    service.compact(writer.entries)
    writer.user("Now document it")
    writer.say("Documented.")
    summary = service.compact(writer.entries)["summary"]
    assert [summary.count(text) for text in (REQUEST, RULE, "Now document it")] == [1, 1, 1]


def read(path):
    warnings = Warnings()
    transcript = load_file(path, None, warnings)
    return [record.messages for record in transcript.records], [warning.code for warning in warnings]


SAVED = {
    "BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "blank lines": lambda text: "\n \n" + text.replace("\n", "\n\n"),
    "trailing spaces": lambda text: text.replace("\n", " \t\n"),
    "no last line end": str.rstrip,
}


@each_writer
@pytest.mark.parametrize("saved", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(make, saved, tmp_path):
    clean = conversation(make()).save(tmp_path / "clean")
    (path := tmp_path / "saved").write_bytes(SAVED[saved](clean.read_text()).encode())
    assert read(path) == (read(clean)[0], [])


@each_writer
@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("shape", ["array", "messages", "input", "values"])
def test_any_container_will_do(make, indent, shape, tmp_path):
    entries = conversation(make()).entries
    documents = {"array": [entries], "values": entries}.get(shape, [{"model": "m", shape: entries}])
    text = "\n".join(json.dumps(document, indent=indent, ensure_ascii=False) for document in documents)
    (path := tmp_path / "t.json").write_text(text, encoding="utf-8")
    assert read(path) == ([record.messages for record in loaded(entries).records], [])


@each_line_writer
def test_a_last_line_that_is_still_being_written_is_skipped_quietly(make, tmp_path):
    clean = conversation(make()).save(tmp_path / "clean")
    (path := tmp_path / "growing").write_bytes(
        clean.read_bytes() + '{"role": "user", "content": "재'.encode()[:-1]
    )
    assert read(path) == (read(clean)[0], [])


@each_line_writer
def test_a_damaged_line_costs_only_that_line(make, service, tmp_path):
    path = conversation(make()).save(tmp_path / "t")
    lines = path.read_text().split("\n")
    lines[5] = lines[5][:30]
    path.write_text("\n".join(lines))
    result = service.call("preview", transcriptPath=str(path), keepRecentTokens=0)
    assert f"{path}:6" in result["warnings"][0]["message"]
    assert REQUEST in result["summary"] and RULE in result["summary"]


def test_a_line_separator_in_a_message_does_not_end_its_line(tmp_path):
    lines = [{"role": "user", "content": "one\u2028two\x85three"}, {"role": "assistant", "content": "ok"}]
    (path := tmp_path / "t").write_bytes("\n".join(json.dumps(m, ensure_ascii=False) for m in lines).encode())
    assert read(path)[0][0][0].text == "one\u2028two\x85three"


@pytest.mark.parametrize(
    "content",
    [
        "",
        "Just some notes\n",
        '{"name": "a-package"}',
        "[1, 2]",
        '{"level": "info"}\n{"level": "warn"}\n',
        "7",
    ],
)
def test_a_file_in_no_known_format_is_refused_with_the_list_of_formats(content, tmp_path):
    (path := tmp_path / "t").write_text(content)
    with pytest.raises(InputError) as refusal:
        read(path)
    assert all(name in str(refusal.value) for name in (str(path), *WRITERS.values()))


@pytest.mark.parametrize("indent", [None, 2])
def test_an_export_that_was_cut_short_names_the_cause(indent, tmp_path):
    export = json.dumps({"messages": conversation(formats.OpenAI()).entries}, indent=indent)
    (path := tmp_path / "t").write_text(export[:-300])
    with pytest.raises(InputError, match=r"not JSON .*line \d+"):
        read(path)


def test_a_utf16_file_names_the_cause(tmp_path):
    (path := tmp_path / "t").write_text('{"role": "user", "content": "hi"}', encoding="utf-16")
    with pytest.raises(InputError, match="save the file as UTF-8"):
        read(path)


@pytest.mark.parametrize("frame", ["[%s]", '{"model": "m", "messages": [%s\n]}'])
def test_a_list_that_was_typed_with_a_message_to_a_line_is_read_whole(frame, tmp_path):
    entries = conversation(formats.OpenAI()).entries
    (path := tmp_path / "t").write_text(frame % ",\n".join(map(json.dumps, entries)))
    assert read(path) == ([record.messages for record in loaded(entries).records], [])


@pytest.mark.parametrize(
    ("make", "refusal"),
    [
        (
            formats.ClaudeCode,
            "The user doesn't want to proceed with this tool use. The tool use was rejected.",
        ),
        (formats.Codex, "patch rejected by user"),
        (formats.OpenCode, "Error: The user rejected permission to use this specific tool call."),
    ],
)
def test_a_call_that_the_user_refused_changed_nothing_and_is_no_open_error(make, refusal, service):
    (writer := make()).edit("a.py", "old", "new", error=refusal)
    assert service.extract("file-awareness", writer.entries)["modified"] == []
    assert "open" not in [error["status"] for error in service.extract("error-observations", writer.entries)]
