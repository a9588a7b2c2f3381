"""What Codex and its app put in the user's role, and the user's own words inside their wrappers."""

import re
from typing import Any

from compactd.conversation.loose import as_list, as_mapping, as_text, first_text, parsed, parsed_object
from compactd.conversation.model import HostMessage, Message, SummaryMessage, ToolResult, UserMessage
from compactd.hosts.reading.user_text import SUMMARY_OPENINGS, injected, leading_blocks, tagged
from compactd.patterns import lazy_pattern

_QUESTION_REPLY = "send_user_message_question_reply"
_TAGS = frozenset(
    "environment_context user_instructions skill turn_aborted user_shell_command subagent_notification "
    "hook_prompt user_action goal_context recommended_plugins heartbeat realtime_delegation appshot "
    f"ide_selection side_conversation {_QUESTION_REPLY}".split()
)
# The app gains wrappers with every release. They are known by how they are named.
_APP_TAG = lazy_pattern(r"(?:codex|external|in-app)[_-]")
_CONTEXT_TAG = lazy_pattern(r".+[_-](?:context|instructions|info|notification|notice|reminder|state)$")
_HOSTS_BLOCK = lazy_pattern(
    r"\s*+(?:# AGENTS\.md instructions(?: for [^\n]*+)?\s*+<INSTRUCTIONS>"
    r"|# AGENTS\.md instructions for (?:/|[A-Z]:)"
    r"|</(?:image|audio)>\s*\Z|Warning: (?:apply_patch was requested via|The maximum number of unified exec"
    r"|Your account was flagged)|The next image (?:is untrusted page evidence|shows PDF page \d))"
)
_MEDIA_LABEL = lazy_pattern(r'<(?:image|audio)(?: name=[^>\n]*?)?(?: path="([^"\n]+)")?>\s*\Z')
_CONTEXT_OPENING = lazy_pattern(r"\s*+(?:# [A-Z][^\n]{0,80}:[ \r]*\n|<[a-z])")
_REQUEST = lazy_pattern(r"^## My request(?: for Codex)?:\s*", re.M)
_SECTION = lazy_pattern(r"^(?=# [A-Z][^\n]{0,80}:[ \r]*$)", re.M)
_NAMED_FILE = lazy_pattern(r"^## [^\n]{1,300}?: ((?:[/~]|[A-Za-z]:[/\\])[^\r\n]*)", re.M)
_COMMENT_START = lazy_pattern(r"^## (?:User )?Comment \d+.*", re.M)
_USERS_GOAL = lazy_pattern(r"^User set the goal: (\".*\")$", re.M)
_LONGEST_LABEL = 2_000


def split(text: str, *, is_sent_by_user: bool = False) -> list[Message]:
    """`is_sent_by_user` is Codex's own word for it, though it says so of the app's wrappers as well."""
    if not is_sent_by_user and text.startswith(SUMMARY_OPENINGS[1]):
        return [SummaryMessage(text)]
    if _HOSTS_BLOCK.match(text):
        return injected([text])
    if len(text) < _LONGEST_LABEL and (label := _MEDIA_LABEL.match(text)):
        return [HostMessage(text), UserMessage(attachments=(label[1],) if label[1] else ())]
    if _CONTEXT_OPENING.match(text) and (requests := list(_REQUEST.finditer(text))):
        context, request = text[: requests[-1].start()], text[requests[-1].end() :]
        own = [] if _HOSTS_BLOCK.match(request) else [UserMessage(request)]
        return [HostMessage(context), *_in_context(context), *own]

    def is_hosts(name: str, attributes: str) -> bool:
        if name in _TAGS or _APP_TAG.match(name):
            return True
        is_whole = not is_sent_by_user and text.endswith((f"</{name}>", f"</{name}>\n"))
        return _CONTEXT_TAG.match(name) is not None and (is_whole or ' source="' in attributes)

    blocks, rest = leading_blocks(text, is_hosts)
    return [*(message for block in blocks for message in _block_messages(block)), UserMessage(rest)]


def split_hosts(text: str) -> list[Message]:
    """For a block that Codex says is its own."""
    messages = [m for m in split(text) if m.text or not isinstance(m, UserMessage)]
    is_typed = any(isinstance(m, UserMessage) and not (m.via or m.question) for m in messages)
    return injected([text]) if is_typed else messages


def agent_ended(agent: str, status: object) -> list[Message]:
    """The end of a sub-agent, from a status such as {"completed": REPORT} or "running"."""
    states = as_mapping(status)
    if not agent or not ("completed" in states or "errored" in states or status == "shutdown"):
        return []
    report = first_text(states, "completed", "errored")
    return [ToolResult(report, ends_job=agent, failed="errored" in states, status_hidden=not states)]


def _block_messages(block: str) -> list[Message]:
    found: list[Message] = []
    if block.startswith(f"<{_QUESTION_REPLY}>"):
        replies = parsed(tagged(block, _QUESTION_REPLY))
        found = [_reply(as_mapping(reply)) for reply in as_list(replies) or [replies]]
        found = [message for message in found if message.text]
    elif block.startswith("<subagent_notification>"):
        fields = parsed_object(tagged(block, "subagent_notification"))
        found = agent_ended(first_text(fields, "agent_id", "agent_path"), fields.get("status"))
    elif block.startswith("<codex_delegation>"):
        sender = tagged(block, "source_thread_id") or "another thread"
        found = [HostMessage(tagged(block, "input") or block, sender=sender)]
    elif block.startswith('<codex_internal_context source="user_goal">'):
        goal = _USERS_GOAL.search(block)
        found = [UserMessage(as_text(parsed(goal[1])), via="goal")] if goal else []
    return found or injected([block])


def _reply(fields: dict[str, Any]) -> Message:
    return UserMessage(as_text(fields.get("answer")), question=as_text(fields.get("question")))


def _in_context(context: str) -> list[Message]:
    """The files that the user attached, and the comments that they left on a diff, a page or a reply."""
    found: list[Message] = []
    for section in _SECTION.split(context):
        title = section.partition("\n")[0]
        if title.startswith("# Files "):
            found.append(UserMessage(attachments=tuple(_NAMED_FILE.findall(section))))
        elif "comments:" in title:
            comments = (part.partition("\nComment:\n")[2] for part in _COMMENT_START.split(section))
            found += [UserMessage(comment.partition("\n<in-app-")[0].strip()) for comment in comments]
        elif "annotations:" in title:
            notes = map(as_mapping, as_list(parsed(tagged(section, "response-annotations"))))
            found += [UserMessage(first_text(note, "annotation", "comment")) for note in notes]
    return found
