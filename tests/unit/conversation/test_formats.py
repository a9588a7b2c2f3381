"""What holds for all six formats."""

import json

import pytest

from compactd.conversation.cut import cut_points
from compactd.errors import InputError, Warnings
from compactd.hosts.load import Loader, converted, load_file
from support import formats
from support.formats import REQUEST, RULE, WRITERS, conversation, loaded

each_writer = pytest.mark.parametrize("make", WRITERS)
each_line_writer = pytest.mark.parametrize(
    "make", [make for make in WRITERS if not issubclass(make, formats.OpenCode)]
)


def work(transcript):
    """Without what is particular to a host: its tools' names, its wrappers, and the folder."""
    messages = formats.flat(transcript)
    steps = [
        (call.reads, call.writes, call.changes, call.todos, result.failed, result.failed and result.text)
        for call, result in formats.outcomes(messages)
        if call.kind != "other"
    ]
    said = [(m.role, m.text) for m in messages if m.text and m.role in ("user", "assistant")]
    return repr([said, steps]).replace("/work/app/", "").replace("apply_patch verification failed", "Error")


@each_writer
def test_one_conversation_gives_the_same_work_in_every_format(make, tmp_path):
    expected = work(loaded(conversation(formats.Pi()).entries))
    assert all(text in expected for text in (REQUEST, RULE, "src/backoff.py", "slept 8 s", "Test it"))

    writer, warnings = conversation(make()), Warnings()
    assert work(loaded(writer.entries)) == expected
    assert work(load_file(writer.save(tmp_path / "t"), None, warnings)) == expected
    assert list(warnings) == []


@each_writer
def test_a_format_is_recognised_from_its_records(make):
    assert loaded(conversation(make()).entries).format == WRITERS[make]


@pytest.mark.parametrize("make", [formats.OpenAI, formats.Anthropic])
def test_messages_with_a_time_are_not_mistaken_for_pi(make):
    entries = [entry | {"timestamp": 1_750_000_000_000} for entry in conversation(make()).entries]
    assert loaded(entries).format == WRITERS[make]


@pytest.mark.parametrize("make", WRITERS)
def test_rollback_gives_back_the_hosts_own_records(make, service):
    entries = conversation(make()).entries
    service.compact(entries)
    headers = ("session_meta", "event_msg", "idle", "session.start")
    spoken = [entry for entry in entries if entry.get("type") not in headers and "projectHash" not in entry]
    assert service.call("rollback", sessionId="s")["messages"] == spoken


@each_writer
def test_records_read_the_same_from_any_cut_point(make):
    transcript = loaded(conversation(make()).entries)
    for start in cut_points(transcript.records):
        run = transcript.records[start:]
        again = converted(WRITERS[make], [record.raw for record in run], directory=transcript.directory)
        assert [record.messages for record in again] == [record.messages for record in run]


@each_writer
def test_a_loader_reads_a_growing_file_as_a_new_one_would(make, tmp_path):
    writer, loader, earlier = conversation(make()), Loader(), []
    entries = writer.entries
    for length in range(3, len(entries) + 1):
        writer.entries = entries[:length]
        path = writer.save(tmp_path / "t")
        records = loader.file(path, WRITERS[make], Warnings()).transcript.records
        assert records == load_file(path, WRITERS[make], Warnings()).records
        assert [record.raw for record in records[: len(earlier)]] == earlier
        earlier = [record.raw for record in records]


@each_writer
def test_indexes_count_only_the_hosts_messages_and_no_tail_starts_elsewhere(make, tmp_path):
    transcript = load_file(conversation(make()).save(tmp_path / "t"), None, Warnings())
    own = [record for record in transcript.records if not record.unseen]
    assert [*(record.index for record in own), transcript.end_index] == list(range(len(own) + 1))
    assert not any(transcript.records[point].unseen for point in cut_points(transcript.records))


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


@each_writer
def test_a_large_file_whose_texts_are_shared_reads_the_same(make, tmp_path, monkeypatch):
    path = conversation(make()).save(tmp_path / "t")
    expected = load_file(path, WRITERS[make], Warnings())
    monkeypatch.setattr("compactd.hosts.reading.lines._LARGE_BYTES", 0)

    assert load_file(path, WRITERS[make], Warnings()) == expected
