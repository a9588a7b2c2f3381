"""A process that goes on from what the archive remembers gives what one that reads everything gives."""

import json
import random
import sqlite3
from contextlib import closing, suppress

import pytest

from compactd.compaction import conversation
from compactd.conversation.markers import stub_mark
from compactd.hosts import load
from compactd.hosts.reading import lines
from support import formats, pi
from support.direct import Direct
from support.formats import ClaudeCode, Codex
from support.specs import archive

ALL = {"sessionId": "s", "keepRecentTokens": 0, "skipLlm": True}


class Pi(formats.Pi):
    """With its tree of entries."""

    def __init__(self):
        super().__init__()
        self.parents = {}

    def compacted(self, summary):
        self.entries.append({"summary": summary, "firstKeptEntryId": f"e{len(self.entries) - 2}"})

    def save(self, path):
        header, *lines = pi.entries(self.entries)
        for n, line in enumerate(lines):
            line["parentId"] = self.parents.get(n, line["parentId"])
            if "summary" in line["message"]:
                line |= {"type": "compaction", **line.pop("message")}
        return pi.write_jsonl(path, [header | {"cwd": self.cwd}, *lines])


class Story:
    """A transcript file, and what may happen to it."""

    def __init__(self, writer, seed):
        self.writer, self.random, self.starts, self.turns = writer, random.Random(seed), [], 0

    def append(self, turns=2):
        writer = self.writer
        for _ in range(turns):
            n = self.turns = self.turns + 1
            self.starts.append((len(writer.entries), getattr(writer, "leaf", None)))
            writer.user(f"Task {n}. Never touch the file word{n}.py. Say pelican{n}.")
            writer.edit(f"src/f{n}.py", "old", f"LIMIT = {n}")
            writer.run(f"pytest t{n % 3}.py", f"1 failed in {n} s", code=self.random.randrange(2))
            writer.tool("frob", path=f"frobbed{n}.txt") if hasattr(writer, "tool") else None
            writer.say(f"Task {n} is done, because the limit was {n}.")

    def rewind(self):
        writer, back = self.writer, self.random.randrange(1, len(self.starts))
        (length, leaf), self.starts = self.starts[-back], self.starts[:-back]
        if isinstance(writer, ClaudeCode):
            writer.leaf = leaf
        elif isinstance(writer, Codex):
            writer.line("event_msg", type="thread_rolled_back", num_turns=back)
        elif isinstance(writer, Pi):
            writer.parents[len(writer.entries)] = f"e{length - 1}"
        else:
            del writer.entries[length:]
        self.append(3)

    def truncate(self):
        length, self.writer.leaf = self.starts.pop()
        del self.writer.entries[length:]
        getattr(self.writer, "parents", {}).pop(length, None)

    def edit(self):
        """The file keeps its length."""
        word = f"pelican{self.random.randrange(self.turns) + 1}."
        self.writer.entries[:] = json.loads(json.dumps(self.writer.entries).replace(word, word.upper()))

    def compact(self):
        if hasattr(self.writer, "compacted"):
            self.writer.compacted(f"The host's summary of {self.turns} tasks")


@pytest.fixture
def resumed(monkeypatch):
    """For each reading that went on from a bookmark, whether that did. Short conversations get one here."""
    for module in ("hosts.bookmark", "compaction.bookmarks", "tokens.sizing"):
        monkeypatch.setattr(f"compactd.{module}.RECENT_RECORDS", 4)
    outcomes, judge = [], conversation.skips_nothing_needed
    monkeypatch.setattr(
        conversation, "skips_nothing_needed", lambda *given: outcomes.append(judge(*given)) or outcomes[-1]
    )
    return outcomes


def anew(root, method, **params):
    with Direct(root) as service:
        return service.call(method, **params)


def from_nothing(root, method, **params):
    store = archive(root) / "compactd.db"
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{store}?mode=rw", uri=True)) as db, db:
        db.execute("DELETE FROM progress")
    return anew(root, method, **params)


@pytest.fixture
def both(tmp_path):
    """Calls a method in two projects, of which one is never let to resume."""
    roots = [tmp_path / "resuming", tmp_path / "fresh"]
    for root in roots:
        root.mkdir()

    def call(method, **params):
        result, expected = anew(roots[0], method, **params), from_nothing(roots[1], method, **params)
        assert method == "forget" or result == expected
        return result

    return call


WRITERS = {name: make for make, name in reversed(formats.WRITERS.items())} | {"pi": Pi}


@pytest.mark.parametrize("make", WRITERS.values())
def test_whatever_happens_to_a_file_a_resumed_reading_is_as_a_fresh_one(make, both, resumed, tmp_path):
    story = Story(make(), make.__name__)
    story.append(4)
    steps = [story.rewind, story.truncate, story.compact, story.append]
    story.random.shuffle(steps)
    for step in (story.append, *steps, story.edit, story.append):
        step()
        story.append(story.random.randrange(2))
        path = str(story.writer.save(tmp_path / "t.jsonl"))
        if step == story.compact:
            both("plan", sessionId="s", transcriptPath=path, contextWindow=2_000)
            both("preview", **ALL | {"transcriptPath": path, "keepRecentTokens": 100, "force": True})
        both("compact", transcriptPath=path, **ALL)
    assert sum(resumed) >= 2


@pytest.fixture
def story(both, resumed, tmp_path):
    """One that has been compacted. `again` compacts it a turn later."""
    story = Story(ClaudeCode(), 0)

    def again(**params):
        story.append(1)
        return both("compact", transcriptPath=str(story.writer.save(tmp_path / "t.jsonl")), **ALL | params)

    story.append(6)
    story.again = again
    assert "pelican2" in again()["summary"]
    return story


@pytest.fixture
def parsed(monkeypatch):
    """The lines that are parsed from now on."""
    seen, parse = [], lines._entry_in
    monkeypatch.setattr(lines, "_entry_in", lambda line: seen.append(line) or parse(line))
    return seen


def resuming_alone(story, tmp_path):
    story.append(1)
    path = story.writer.save(tmp_path / "t.jsonl")
    return anew(tmp_path / "resuming", "compact", transcriptPath=str(path), **ALL)


def test_nothing_old_is_parsed_again(story, parsed, tmp_path):
    for turn in (8, 9):
        parsed.clear()
        assert "pelican3" in resuming_alone(story, tmp_path)["summary"]
        assert f"pelican{turn}" in str(parsed) and f"pelican{turn - 3}" not in str(parsed)


def test_where_a_file_is_a_log_of_changes_nothing_old_becomes_messages_again(resumed, tmp_path, monkeypatch):
    (tmp_path / "resuming").mkdir()
    (story := Story(Codex(), 0)).append(6)
    resuming_alone(story, tmp_path)
    read, convert = [], load._convert
    monkeypatch.setattr(load, "_convert", lambda *given: read.extend(given[1]) or convert(*given))

    summary = resuming_alone(story, tmp_path)["summary"]

    assert "pelican3" in summary and "pelican8" in str(read) and "pelican3" not in str(read)


@pytest.mark.parametrize("turn", [0, 1, 2])
def test_a_rewind_to_a_line_that_is_not_parsed_is_followed(story, turn):
    story.again()
    story.writer.leaf = story.starts[turn][1]
    summary = story.again()["summary"]
    assert "pelican9" in summary and f"pelican{turn + 1}" not in summary


def test_a_rewind_to_the_very_start_is_followed_from_inside_a_long_turn(story):
    for n in range(10):
        story.writer.run(f"make step{n}", "ok")
    story.append = lambda turns: story.writer.say("Going on.")
    story.again()
    story.writer.leaf = None
    story.writer.user("Start afresh.")

    assert "pelican" not in story.again()["summary"]


def test_an_old_line_that_is_written_again_is_not_said_again(story):
    writer = story.writer
    writer.entries.append(writer.entries[story.starts[1][0]] | {"parentUuid": writer.leaf})
    assert "2 times" not in story.again()["summary"]


@pytest.fixture
def agent_writes(story, tmp_path):
    """Has a sub-agent that the story has just started write a file."""
    writer = story.writer
    writer.tool("Agent", "Async agent launched", description="Rewrite")
    writer.entries[-1]["toolUseResult"] = {"status": "async_launched", "agentId": "a1"}
    (agent := ClaudeCode()).now, agent.new_id = writer.now, writer.new_id

    def writes(name):
        agent.write(name, "x")
        agent.entries[:] = (line | {"isSidechain": True, "agentId": "a1"} for line in agent.entries)
        agent.save(tmp_path / "t" / "subagents" / "agent-a1.jsonl")

    return writes


def test_a_subagent_whose_work_follows_the_last_live_message_is_read_again(
    story, agent_writes, both, tmp_path
):
    story.append(1)
    agent_writes("late.py")
    path = str(story.writer.save(tmp_path / "t.jsonl"))
    both("compact", transcriptPath=path, liveEntryIds=[story.writer.leaf], **ALL)

    assert "late.py" in str(story.again()["files"]["modified"])


def test_a_subagent_whose_work_is_in_the_tail_is_read_again(story, agent_writes, both, tmp_path):
    launch = len(story.writer.entries) - 2
    agent_writes("late.py")
    story.append(1)
    path = str(story.writer.save(tmp_path / "t.jsonl"))
    tail = both("compact", transcriptPath=path, **ALL | {"keepFromIndex": launch, "keepRecentTokens": 1})

    assert "late.py" not in str(tail["files"]) and "late.py" in str(story.again()["files"]["modified"])


def test_an_old_subagent_is_read_again_only_if_it_goes_on(story, agent_writes, resumed, parsed, tmp_path):
    def modified():
        story.append(3)
        return str(story.again()["files"]["modified"])

    agent_writes("early.py")
    assert "early.py" in modified() and "early.py" in modified()
    agent_writes("late.py")
    assert "late.py" in modified() and resumed == [True] * 3
    modified()
    parsed.clear()
    assert "late.py" in str(resuming_alone(story, tmp_path)["files"]) and "late.py" not in str(parsed)


def test_forgetting_in_another_conversation_costs_one_whole_reading(story, both, resumed):
    both("compact", **ALL | {"sessionId": "other", "messages": [pi.user("The stork is a secret.")]})
    both("forget", text="The stork", confirm=True)
    story.again()
    story.again()
    assert resumed == [True]


def test_an_old_summary_that_only_its_place_tells_from_a_prompt_stays_one(story, resumed):
    story.writer.compacted(story.again()["summary"])
    del story.writer.entries[-1]["isCompactSummary"]
    story.append(3)
    story.compact()
    story.again()
    resumed.clear()

    assert story.again()["summary"].count("# Conversation summary") == 1 and resumed == [True]


def test_what_is_forgotten_does_not_come_back(story, both):
    both("forget", text="pelican2", confirm=True)
    assert "pelican2" not in story.again()["summary"] + story.again()["summary"]


def test_new_settings_apply_to_old_messages(story):
    assert "pelican2" not in story.again(settings={"redact": ["pelican2"]})["summary"]
    assert "/frobbed1.txt" not in str(story.again()["files"]["modified"])
    assert "frobbed1.txt" in str(story.again(settings={"tools": {"frob": "write"}})["files"]["modified"])


def test_other_code_reads_everything_again(story, resumed, monkeypatch):
    monkeypatch.setattr("compactd.archive.resuming._CODE", "a later one")
    story.again()
    assert not resumed


@pytest.mark.parametrize("content", [b"no frame", formats.zstd.compress(b'{"requests": 1}')])
def test_damage_to_what_is_remembered_costs_only_time(story, tmp_path, content):
    with closing(sqlite3.connect(archive(tmp_path / "resuming") / "compactd.db")) as db, db:
        assert db.execute("UPDATE progress SET content = ?", (content,)).rowcount == 2
    story.again()


def test_a_result_that_comes_long_after_its_call_is_read_with_it(story, resumed):
    writer = story.writer
    writer.add("assistant", [call := writer.call("AskUserQuestion", questions=[{"question": "Which?"}])])
    story.append(3)
    story.again()
    answer = {"questions": [{"question": "Which?"}], "answers": {"Which?": "The heron"}}
    writer.add("user", [writer.result(call)], toolUseResult=answer)

    assert "The heron" in story.again()["summary"] and resumed == [True]


def test_an_answer_that_a_compaction_parted_from_its_question_outlives_the_stored_facts(story):
    writer = story.writer
    writer.add("assistant", [call := writer.call("AskUserQuestion", questions=[{"question": "Which?"}])])
    story.again()
    answer = {"questions": [{"question": "Which?"}], "answers": {"Which?": "The heron"}}
    writer.add("user", [writer.result(call)], toolUseResult=answer)
    story.again()

    assert "The heron" in story.again()["summary"]


def test_an_old_call_that_a_trim_writes_again_is_not_made_again(story):
    writer = story.writer
    old = writer.entries[story.starts[1][0] + 3 :][:2]
    story.compact()
    for line in json.loads(json.dumps(old)):
        block, mark = line["message"]["content"][0], stub_mark("9 lines", "m123456789")
        block |= {"input": {"command": mark}} if "input" in block else {"content": mark}
        writer.add(line["type"], [block])

    assert "compactd pruned" not in story.again()["summary"]
