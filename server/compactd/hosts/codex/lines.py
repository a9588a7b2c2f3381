"""Which lines of a Codex rollout are the conversation, and what its other lines add to them."""

import html
from typing import Any

from compactd.conversation.loose import as_id, as_int, as_list, as_mapping, as_text, parsed_object
from compactd.conversation.model import Record, Transcript, UserMessage
from compactd.hosts.codex import user_text as codex_text
from compactd.hosts.codex.events import tool_event
from compactd.hosts.reading import added
from compactd.hosts.reading.content import read_content
from compactd.hosts.reading.printed import SCRIPT_HEADER
from compactd.hosts.reading.user_text import tagged, user_messages
from compactd.patterns import lazy_pattern

Line = dict[str, Any]

# The kinds of the records that only this reader adds.
RESUMED, JOB_END = "script", "job-end"
# The field that it adds to a sub-agent's prompts, which its parent wrote in the user's role.
FROM_PARENT = "from_parent"

_RUNNING = lazy_pattern(r'(?:"session_id": ?|session ID )(\d{1,12})')
_GOAL_REMINDERS = ('<codex_internal_context source="goal">', "<goal_context>")
_HEADER_CHARS = 200
# Such an id begins with the time at which it was made.
_TIMED_ID = lazy_pattern(r"([0-9a-f]{8}-[0-9a-f]{4})-7")


def item_of(raw: object) -> Line:
    return as_mapping(as_mapping(raw).get("payload", raw))


def _cell_of(call: Line) -> str:
    return as_id(parsed_object(call.get("arguments", {})).get("cell_id"))


class Rollout:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript, self._records = transcript, transcript.records
        self._has_items = False
        self._directory = self._branch = self._goal = ""
        self._agent_sets_goal = False
        # A sub-agent's header; and whether what follows it is a copy of its parent's thread.
        self._subagent: Line = {}
        self._is_replaying = False
        # The calls that are items of their own; and the processes that outlived theirs.
        self._calls: dict[str, Line] = {}
        self._running: set[str] = set()
        # The last script, with the events since; and by cell, those that have yielded.
        self._script: Line = {}
        self._cells: dict[str, Line] = {}

    def add(self, index: int, line: Line) -> None:
        kind, payload = line.get("type"), as_mapping(line.get("payload"))
        if self._is_replaying and self._is_own(line, payload):
            self._is_replaying = False
            self._drop_history()
        # The earliest files hold bare items.
        if kind == "response_item" or ("type" in line and "payload" not in line):
            self._add_item(index, line, item_of(line))
        elif kind == "event_msg":
            self._add_event(index, line, payload)
        elif kind == "compacted":
            # Its history repeats earlier items, unless the file begins here.
            opens_file = self._transcript.session_id and not self._has_items
            kept = as_list(payload.get("replacement_history")) if opens_file else []
            self._records += [Record(raw, [], index) for raw in (line, *kept)]
            self._has_items = True
        elif kind == "session_meta":
            self._add_header(index, line, payload)
        elif kind == "turn_context":
            self._add_place(index, line, payload)

    def _add_header(self, index: int, line: Line, payload: Line) -> None:
        thread = as_text(payload.get("id")) or None
        # One that points back follows its base's.
        if not self._transcript.session_id or payload.get("history_base"):
            self._transcript.session_id = thread
            is_subagent = "subagent" in as_mapping(payload.get("source")) or payload.get("parent_thread_id")
            self._subagent = payload if is_subagent else {}
            self._is_replaying = bool(is_subagent and payload.get("subagent_history_start_ordinal"))
            if is_subagent:
                self._drop_history()
        elif thread != self._transcript.session_id:
            # A fork goes on with a copy of its parent's file, whose branch is not the one that it is on.
            self._is_replaying, payload = bool(self._subagent), payload | {"git": None}
        self._add_place(index, line, payload)

    def _is_own(self, line: Line, payload: Line) -> bool:
        """Whether a sub-agent's own work starts here."""
        first, ordinal = (
            as_int(self._subagent.get("subagent_history_start_ordinal")),
            as_int(line.get("ordinal")),
        )
        if first is not None and ordinal is not None:
            return ordinal >= first
        turn, thread = (
            _TIMED_ID.match(as_text(each)) for each in (payload.get("turn_id"), self._subagent.get("id"))
        )
        if thread:
            return turn is not None and turn[1] >= thread[1]
        return payload.get("type") == "agent_message" and "author" in payload

    def _drop_history(self) -> None:
        """The requests and the work of a sub-agent's parent are not the sub-agent's."""
        self._records[:] = [each for each in self._records if as_mapping(each.raw).get(added.KIND) == "place"]
        self._has_items, self._goal = False, ""

    def _add_place(self, index: int, line: Line, payload: Line) -> None:
        directory = as_text(payload.get("cwd")) or self._directory
        branch = as_text(as_mapping(payload.get("git")).get("branch"))
        # A resumed session may repeat its first header, whose branch is out of date.
        branch = "" if branch == self._branch else branch
        if directory != self._directory or branch:
            self._records.append(added.place(index, directory, branch, line.get("timestamp")))
            self._directory, self._branch = directory, branch or self._branch
            self._transcript.directory = self._transcript.directory or directory

    def _add_item(self, index: int, line: Line, item: Line) -> None:
        kind, call_id = as_text(item.get("type")), as_text(item.get("call_id"))
        if kind.endswith("_call"):
            self._calls[call_id] = item
            self._note_call(item)
        elif kind.endswith("_call_output"):
            self._note_output(index, self._calls.get(call_id, {}), item)
        is_parents = item.get("role") == "user" and self._subagent and not self._is_replaying
        self._records.append(Record(line | {FROM_PARENT: True} if is_parents else line, [], index))
        self._has_items = True
        if item.get("role") == "user" and not is_parents:
            self._note_user(index, line, read_content(item.get("content")).text)

    def _note_call(self, item: Line) -> None:
        name, source = item.get("name"), as_text(item.get("input"))
        self._agent_sets_goal |= name == "create_goal" or "create_goal" in source
        if name == "exec":
            self._script = {"text": source, "done": []}
        elif name == "wait":
            self._script = self._cells.get(_cell_of(item), self._script)

    def _note_output(self, index: int, call: Line, item: Line) -> None:
        if call.get("name") not in ("exec", "wait", "exec_command"):
            return
        texts = read_content(item.get("output")).texts
        for text in texts:
            if "session" in text[:_HEADER_CHARS]:
                self._running.update(_RUNNING.findall(text, 0, _HEADER_CHARS))
        header = SCRIPT_HEADER.match(texts[0]) if texts else None
        if header and header[2]:
            self._cells[header[2]] = self._script
        elif header and (script := self._cells.pop(_cell_of(call), None)):
            # By the time that a script ends, its own line may be in another part of the archive.
            fields = {"of": item.get("call_id"), "text": script["text"], "done": list(script["done"])}
            self._records.append(added.record(RESUMED, index, **fields))

    def _note_user(self, index: int, line: Line, text: str) -> None:
        if text.startswith(_GOAL_REMINDERS):
            objective = tagged(text, "objective") or tagged(text, "untrusted_objective")
            self._add_goal(index, line, html.unescape(objective))
        elif 'source="user_goal"' in text[:_HEADER_CHARS]:
            goals = [message.text for message in codex_text.split(text) if isinstance(message, UserMessage)]
            self._goal, self._agent_sets_goal = "".join(goals) or self._goal, False

    def _add_goal(self, index: int, line: Line, objective: str) -> None:
        if objective.strip() in ("", self._goal.strip()):
            return
        if not self._agent_sets_goal:
            self._records.append(added.record("goal", index, text=objective, timestamp=line.get("timestamp")))
        self._goal, self._agent_sets_goal = objective, False

    def _add_event(self, index: int, line: Line, payload: Line) -> None:
        kind = payload.get("type")
        if kind == "thread_rolled_back":
            self._roll_back(as_int(payload.get("num_turns")) or 0)
        elif kind == "thread_goal_updated":
            self._add_goal(index, line, as_text(as_mapping(payload.get("goal")).get("objective")))
        elif event := tool_event(payload):
            if event.process in self._running:
                self._running.remove(event.process)
                self._records.append(Record(line | {"type": JOB_END}, [], index))
                self._script.get("done", []).append(["write_stdin", event.process])
            # Other events only repeat the items.
            elif event.id not in self._calls and self._script:
                self._records.append(Record(line, [], index))
                self._script["done"].append([event.name, event.command])

    def _roll_back(self, turns: int) -> None:
        """Drop the last `turns` requests, with all that followed them."""
        while turns > 0 and self._records:
            raw = self._records.pop().raw
            item = item_of(raw)
            said = read_content(item.get("content") if item.get("role") == "user" else None)
            turns -= any(
                isinstance(message, UserMessage) for message in user_messages(said, codex_text.split)
            )
            if as_mapping(raw).get(added.KIND) == "place":
                self._directory = ""
