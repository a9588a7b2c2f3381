"""Telling what a human typed from what a host sent in the user's name.

Each host has marks of its own, which count only in its transcripts and in the API that it speaks. They count
only at either end of a block, too: a tag in the middle, or one left open, was typed.
"""

import re
from collections.abc import Callable, Iterable

from compactd.conversation.model import HostMessage, Message, UserMessage
from compactd.hosts.reading.content import Content
from compactd.patterns import lazy_pattern

# Gives the messages in one block of text. Those of its `UserMessage`s that are plain typing are joined.
Splitter = Callable[[str], list[Message]]

# Many hosts have taken this one over from Claude Code.
_REMINDER = "system-reminder"
_OPENING_TAG = lazy_pattern(r"\s*+<([a-z][\w-]{0,60}+)( [^<>\n]{0,1000}+)?>")
_EVENT = lazy_pattern(
    r"(?:^|[-_])(?:heartbeat|webhook|cron|inbound|incoming|forwarded|untrusted)(?:[-_]|$)"
    r"|(?:^|[-_])(?:events?|e?mail|alert|wake|wakeup|trigger)$"
)
_ATTRIBUTE = lazy_pattern(r'([\w-]{1,40}+)="([^"]*+)"')
_SKILL_NAME = lazy_pattern(r'\s*+<skill(?:(?:_content)? name="|>\s*+<name>)([^"<\n]+)')
_ATTACHED_FILE = lazy_pattern(r'<file name="([^"\n]{1,1000}+)">')
# SWE-agent and mini-swe-agent give a command's output back in the user's role.
_OBSERVATION = lazy_pattern(r"<returncode>-?\d+</returncode>\s*+<|OBSERVATION:\r?\n")
# Claude Code's, Codex's and LangChain's.
SUMMARY_OPENINGS = (
    "This session is being continued from a previous conversation",
    "Another language model started to solve this problem",
    "Here is a summary of the conversation to date:",
)


def user_messages(content: Content, split: Splitter, speaker: str = "") -> list[Message]:
    """The host's parts of a message in the user's role, then the human's part if there is one."""
    messages: list[Message] = []
    typed, attachments = [], list(content.attachments)
    for text in content.texts:
        for message in split(text):
            if isinstance(message, UserMessage) and not (message.via or message.question):
                events, own = _without_events(message.text)
                messages += events
                typed += [own] * bool(own.strip())
                attachments += message.attachments
            else:
                messages.append(message)
    if typed or content.images or attachments:
        named = tuple(dict.fromkeys(attachments))
        messages.append(
            UserMessage("\n".join(typed), images=content.images, attachments=named, speaker=speaker)
        )
    return messages


def split_plain(text: str) -> list[Message]:
    """For messages whose host is unknown."""
    if _OBSERVATION.match(text):
        return injected([text])
    blocks, rest = leading_blocks(text, lambda name, _: False)
    own, trailer = without_reminders(rest)
    return [*injected([*blocks, trailer]), UserMessage(own)]


def injected(texts: Iterable[str]) -> list[Message]:
    return [HostMessage(text, skill=_skill(text)) for text in texts if text and not text.isspace()]


def leading_blocks(text: str, is_hosts: Callable[[str, str], bool]) -> tuple[list[str], str]:
    """The closed elements that it starts with, and the rest. `is_hosts` gets a tag's name and attributes."""
    blocks, start = [], 0
    while (tag := _OPENING_TAG.match(text, start)) and (
        tag[1] == _REMINDER or is_hosts(tag[1], tag[2] or "")
    ):
        if not (end := _block_end(text, tag)):
            break
        blocks.append(text[start:end].lstrip())
        start = end
    return blocks, text[start:].lstrip() if start else text


def elements(text: str, tag: str) -> list[tuple[dict[str, str], str]]:
    """The attributes and the content of each such element."""
    found = []
    for piece in text.split(f"<{tag} ")[1:]:
        attributes, content = piece.split('">', 1) if '">' in piece else ("", piece)
        content = content.rpartition(f"</{tag}>")[0] or content
        found.append((dict(_ATTRIBUTE.findall(f'{attributes[:2_000]}"')), content.strip()))
    return found


def tagged(text: str, tag: str) -> str:
    """What is inside `tag`."""
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()


def attached_files(text: str) -> list[Message]:
    """Files whose text a host put in the user's message, each in a `file` element."""
    return [HostMessage(text), UserMessage(attachments=tuple(_ATTACHED_FILE.findall(text)))]


def without_reminders(text: str) -> tuple[str, str]:
    """The text, and the reminders that were appended to it."""
    opening, closing = f"\n<{_REMINDER}>", f"</{_REMINDER}>"
    end = len(text)
    while True:
        last = end
        while last and text[last - 1].isspace():
            last -= 1
        if not text.endswith(closing, 0, last) or (start := text.rfind(opening, 0, last)) < 0:
            return (text[:last], text[last:].lstrip()) if end < len(text) else (text, "")
        end = start


def _without_events(text: str) -> tuple[list[Message], str]:
    """Any program can prompt any host, and says by an element's name that it is passing something on."""
    blocks, rest = leading_blocks(text, lambda name, _: _EVENT.search(name) is not None)
    events: list[Message] = []
    for block in blocks:
        tag = _OPENING_TAG.match(block)
        assert tag
        about, said = dict(_ATTRIBUTE.findall(tag[2] or "")), block[tag.end() : -len(tag[1]) - 3].strip()
        sender = about.get("from") or about.get("sender") or tag[1]
        is_routine = tag[1] == _REMINDER or "heartbeat" in tag[1]
        events.append(HostMessage(block) if is_routine else HostMessage(said, sender=sender))
    return events, rest


def _block_end(text: str, tag: re.Match[str]) -> int:
    """As late as it can be, since the text inside may quote the closing tag. 0 if it is not closed."""
    closing, limit = f"</{tag[1]}>", len(text)
    first = text.find(closing, tag.end())
    if first < 0:
        return 0
    # Only reminders stand on both sides of what was typed.
    if tag[1] == _REMINDER and (following := text.find(f"<{_REMINDER}>", first)) >= 0:
        limit = following
    return text.rfind(closing, first, limit) + len(closing)


def _skill(text: str) -> str:
    if named := _SKILL_NAME.match(text):
        return named[1]
    if text.startswith("Base directory for this skill: "):
        return re.split(r"[/\\]", text[:2_000].partition("\n")[0].rstrip("/\\ \r"))[-1]
    return ""
