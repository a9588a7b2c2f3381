"""What the user answered through a question tool."""

import re
from collections.abc import Iterator
from typing import Any

from compactd.conversation.loose import as_list, as_mapping, as_text, first_text, parsed_object
from compactd.conversation.model import Call, Message, ToolResult, UserMessage
from compactd.patterns import lazy_pattern
from compactd.text import Json

_QUESTION = ("question", "prompt", "title", "message", "query", "text", "header")
_ANSWER = ("answer", "answers", "response", "selections", "selected", "selectedOptions", "label", "value")
_TYPED = ("text", "customInput", "custom", "notes", "note", "comment")
_NO_ANSWER = lazy_pattern(
    r"\[[^\]]*+\]\Z|\W{0,3}"
    r"(?:(?:the )?(?:user|question|questionnaire|request|dialog|prompt|selection) (?:has |was )?"
    r"(?:cancel|dismiss|declin|skip|did not|didn't|reject|timed out|sent|posted|queued|submitted)"
    r"|no (?:answer|response|reply)|error:|waiting for|unanswered\Z|cancell?ed\W?\Z|timed out)",
    re.I,
)
_PAIRS_OPENING = lazy_pattern(r"(?:The user|User has|Your questions have been) answered", re.I)
_PAIR = lazy_pattern(r'"([^"\n]{1,2000})"="(.{0,2000}?)"(?=[,.] |\.?\Z| notes: )', re.S)
_LEAD_IN = lazy_pattern(
    r"(?:the )?(?:user|human)(?:'s)? (?:answer(?:ed)?|(?P<chose>selected|chose)|wrote|respon(?:ded|se)|"
    r"repl(?:ied|y)|said): ?(?(chose)(?:\d{1,2}\. )?)|<answer>\s*",
    re.I,
)
_MOST_PAIRS_CHARS = 20_000
_DEEPEST, _MOST_OPTIONS = 4, 50


def answers(call: Call, result: ToolResult, details: dict[str, Any]) -> list[Message]:
    """`details` is the host's own record of the result, which is believed before its text."""
    details = details if _has_answer(details) else parsed_object(result.text) or details
    if result.failed or details.get("cancelled"):
        return []
    asked = [as_mapping(item) or {"question": item} for item in as_list(call.arguments.get("questions"))]
    asked = asked or [call.arguments]
    if _has_answer(details):
        pairs = list(_recorded(asked, details))
    else:
        pairs = [] if result.text.startswith("{") else _written(asked, result.text.strip())
    return [answer(question, given) for question, given in pairs if given]


def answer(question: dict[str, Any], given: list[str]) -> UserMessage:
    """A label such as "Option B" means little without its description."""
    labels = {*given, *(label for text in given for label in text.split(", "))}
    meanings = [
        f"{label}: {meaning}"
        for option in map(as_mapping, as_list(question.get("options"))[:_MOST_OPTIONS])
        if (label := first_text(option, "label", "title")) in labels
        and (meaning := as_text(option.get("description")))
    ]
    chosen = f" ({'; '.join(meanings)})" if meanings else ""
    return UserMessage(", ".join(given), question=first_text(question, *_QUESTION) + chosen)


def _has_answer(details: dict[str, Any]) -> bool:
    return not details.keys().isdisjoint((*_ANSWER[:-2], "responses"))


def _recorded(asked: list[dict[str, Any]], details: dict[str, Any]) -> Iterator[tuple[Json, list[str]]]:
    named = _by_name(asked)
    listed = details.get("answers", details.get("responses"))
    if isinstance(listed, dict):
        notes = as_mapping(details.get("annotations"))
        for name, given in listed.items():
            note = as_mapping(notes.get(name))
            chosen = [] if note.get("unanswered") else _given(given)
            yield named.get(name, {"question": name}), chosen + _given(note.get("notes"))
        yield asked[0], _given(details.get("response"))
    elif isinstance(listed, list):
        for rank, given in enumerate(listed):
            name = first_text(as_mapping(given), "id", "question")
            yield named.get(name) or (asked[rank] if rank < len(asked) else {}), _given(given)
    else:
        yield asked[0], _given(details)


def _by_name(asked: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    return {name: item for item in asked for key in ("id", *_QUESTION) if (name := as_text(item.get(key)))}


def _given(value: Json, depth: int = 0) -> list[str]:
    if isinstance(value, bool):
        return ["yes" if value else "no"]
    if isinstance(value, str):
        # What was typed beside a choice may be marked.
        return [value.removeprefix("user_note: ")] if value.strip() else []
    if depth > _DEEPEST:
        return []
    if isinstance(value, list):
        return [text for item in value for text in _given(item, depth + 1)]
    fields = as_mapping(value)
    chosen = next(filter(None, (_given(fields[key], depth + 1) for key in _ANSWER if key in fields)), [])
    return list(dict.fromkeys([*chosen, *filter(None, (as_text(fields.get(key)) for key in _TYPED))]))


def _written(asked: list[dict[str, Any]], text: str) -> list[tuple[Json, list[str]]]:
    if _PAIRS_OPENING.match(text) and (pairs := _PAIR.findall(text[:_MOST_PAIRS_CHARS])):
        named = _by_name(asked)
        return [(named.get(q, {"question": q}), [given]) for q, given in pairs if given != "Unanswered"]
    if lead_in := _LEAD_IN.match(text):
        return [(asked[0], _given(text[lead_in.end() :].removesuffix("</answer>").strip()))]
    # With several questions, the text is the tool's own account of the answers.
    return [] if len(asked) > 1 or _NO_ANSWER.match(text) else [(asked[0], _given(text))]
