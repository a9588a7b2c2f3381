"""Compactions that a host cannot do without, and files that it is still writing."""

import threading

import pytest

from compactd.errors import InputError
from support.pi import assistant, bash, entries, log, turns, user, write_jsonl


def test_a_forced_compaction_of_a_short_conversation_keeps_a_shorter_tail(service):
    history, params = turns(6), {"keepRecentTokens": 20_000}
    assert service.compact(history, **params)["strategy"] == "noop"
    result = service.compact(history, **params, force=True)

    assert len(history) / 2 < result["firstKeptIndex"] < len(history)
    assert "Please handle topic t0 next" in result["summary"]


@pytest.mark.parametrize(
    "history", [[user("Hello")], [user("Run it"), *bash("make", log("huge", 2_000))]], ids=["one", "huge"]
)
def test_a_forced_compaction_keeps_no_tail_that_would_free_nothing(service, history):
    result = service.compact(history, keepRecentTokens=1_000, force=True)

    assert result["firstKeptIndex"] == len(history)
    assert history[0]["content"][0]["text"] in result["summary"]


def test_archiving_alone_is_not_counted_as_a_compaction(service):
    service.compact(turns(1), countInStats=False)

    assert service.call("stats")["compactions"] == []
    assert service.call("recall", sessionId="s", query="handle_t0")["hits"]


@pytest.fixture
def compact_file(service, tmp_path):
    def compact(written, live, **params):
        path = write_jsonl(tmp_path / "live.jsonl", written)
        ids = [entry["id"] for entry in live]
        return service.call("compact", transcriptPath=str(path), liveEntryIds=ids, **params)

    return compact


def test_what_the_file_gained_since_the_request_is_ignored(compact_file):
    header, *lines = entries([user("First"), assistant("Done."), user("Later")])
    result = compact_file([header, *lines], lines[:2], keepRecentTokens=0)

    assert "First" in result["summary"]
    assert "Later" not in result["summary"]


def test_a_line_that_is_not_yet_written_is_waited_for(compact_file, tmp_path):
    header, *lines = entries([user("First"), assistant("Done."), user("Written late")])
    writer = threading.Timer(0.1, write_jsonl, [tmp_path / "live.jsonl", [header, *lines]])
    writer.start()

    assert "Written late" in compact_file([header, *lines[:2]], lines, keepRecentTokens=0)["summary"]


def test_the_cut_moves_on_to_a_message_that_the_host_can_name(compact_file):
    header, *lines = entries(turns(8))
    usual = compact_file([header, *lines], lines, keepRecentTokens=2_000)["firstKeptEntryId"]
    live = [line for line in lines if line["id"] != usual]
    moved = compact_file([header, *lines], live, keepRecentTokens=2_000)["firstKeptEntryId"]

    ids = [line["id"] for line in lines]
    assert ids.index(moved) > ids.index(usual)


def test_messages_that_a_handoff_archived_still_count_as_context(compact_file):
    header, *lines = entries(turns(20))
    compact_file([header, *lines[:-24]], lines[:-24], keepRecentTokens=0)
    result = compact_file([header, *lines], lines, keepRecentTokens=2_000)

    assert result["tokens"]["before"] > 15_000
    assert result["strategy"] == "mechanical"


def test_ids_of_another_conversation_are_refused(service):
    with pytest.raises(InputError, match="liveEntryIds: none of them"):
        service.compact(entries(turns(1)), liveEntryIds=["elsewhere"])
