"""Reasoning that a model wrote into its reply, where the server gave it no field of its own."""

import re

from compactd.conversation.model import AssistantMessage
from compactd.patterns import lazy_pattern

_TAGS = "think|thinking|thought|reasoning|seed:think|mm:think"
_OPENING = lazy_pattern(rf"\s*+<({_TAGS})>")
_LATER_OPENING = lazy_pattern(rf"^<({_TAGS})>", re.M)
# Some chat templates write the opening tag themselves, so that the reply has only the closing one.
_CLOSING = lazy_pattern(r"^</think>[ \r]*+$", re.M)


def set_reasoning_apart(reply: AssistantMessage) -> None:
    """Tags count at the start of a line. From a code fence on, they may be quoted."""
    text, said, thoughts, start = reply.text, [], [], 0
    if "<" not in text:
        return
    fence = text.find("```") if "```" in text else len(text)
    if (closing := _CLOSING.search(text, 0, fence)) and "<think>" not in text[: closing.start()]:
        thoughts, start = [text[: closing.start()]], closing.end()
    while opening := _OPENING.match(text, start) or _LATER_OPENING.search(text, start, fence):
        tag = f"</{opening[1]}>"
        end = text.find(tag, opening.end())
        # Only a reply that was cut off leaves it open.
        if end < 0 and opening.start():
            break
        end = len(text) if end < 0 else end
        said.append(text[start : opening.start()])
        thoughts.append(text[opening.end() : end])
        start = end + len(tag)
        if fence < start and (fence := text.find("```", start)) < 0:
            fence = len(text)
    if thoughts:
        reply.text = "\n".join(filter(None, map(str.strip, [*said, text[start:]])))
        reply.thinking += "".join(thoughts)
