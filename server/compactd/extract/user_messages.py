"""Every human message, verbatim."""

import re
import sys
from collections.abc import Iterator

from compactd.assemble.view import EntryPath, Step, Tier, ladder
from compactd.extract.base import Event, Extractor
from compactd.importance import Importance
from compactd.redaction import redact
from compactd.text import Json, head, one_line, plural
from compactd.transcript.model import AssistantMessage, Role

_STANDING_RULE = re.compile(
    r"\b(?:always|never|must|do not|don['’]?t (?:ever|use|touch|add|commit|push|change|run|edit)|from now on"
    r"|remember|only use|siempre|nunca|sempre|toujours|jamais|immer|niemals|всегда|никогда)\b"
    r"|항상|절대|반드시|不要|必须|永远|禁止|必ず|絶対"
)
_ASSENT = re.compile(r"\W*(?:y|yes|yep|yeah|ok|okay|sure|no|nope|go|do it|please|let['’]?s|\d)\b", re.I)
_QUESTION = re.compile(r"[^.!?？。\n]*+(?:\.\w[^.!?？。\n]*+)*+(?:\?(?![\w:.=])|？)")
_STRUCTURE = re.compile(r"\n(?= {0,3}(?:#|\[\d+\]))")
_BARE_CHARS, _BARE_WORDS = 40, 4
_QUESTION_CHARS = 160
_OPENING_CHARS, _SLACK_CHARS = 100, 15
_TYPED_CHARS = 500
_SETUP_TURNS = 3
_SCANNED_CHARS, _RULE_CHARS, _RULES_PER_MESSAGE = 4_000, 400, 4
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")


class UserMessages(Extractor):
    roles = (Role.USER, Role.ASSISTANT)

    def __init__(self) -> None:
        self._entries: list[dict[str, Json]] = []
        # By turn, the sentences that state a rule.
        self._rules: dict[int, list[str]] = {}
        self._last_said = ""
        self._has_replied = False

    def see(self, event: Event) -> None:
        message = event.message
        self._has_replied = False
        if isinstance(message, AssistantMessage):
            self._has_replied = bool(message.text) and not (message.calls or message.interrupted)
            if message.text or message.calls:
                self._last_said = "" if message.calls and "?" not in message.text[-200:] else message.text
            return
        entry: Json = {"turn": event.turn, "timestamp": message.timestamp, "text": redact(message.text)}
        if question := _question_answered(message.text, self._last_said):
            entry["answers"] = question
        if message.images:
            entry["images"] = message.images
        if rules := _rules_in(entry["text"]):
            self._rules[event.turn] = rules
        self._entries.append(entry | {"ref": event.ref})
        self._last_said = ""

    def data(self) -> Json:
        return self._entries[:-1] + [entry | {"current": True} for entry in self._entries[-1:]]

    def steps(self, data: Json, importance: Importance) -> Iterator[Step]:
        for index, entry in enumerate(data):
            worth = importance(index, len(data), entry["text"])
            if index == len(data) - 1:
                worth, essential = 8, 1_600
            elif entry["turn"] == 1:
                worth, essential = 6, 1_000
            elif entry["turn"] in self._rules or entry["turn"] <= _SETUP_TURNS:
                worth, essential = 2 + worth + (entry["turn"] <= _SETUP_TURNS), 320
            else:
                essential = 0
            opening = _opening(entry)
            yield Step((index,), opening, Tier.ESSENTIAL, worth + 0.5)
            # A few tokens make a typed message whole, where they would only lengthen a paste's excerpt.
            is_typed = len(entry["text"]) <= _TYPED_CHARS
            rungs = (
                (essential, Tier.ESSENTIAL, worth),
                (_TYPED_CHARS, Tier.USEFUL, worth + 6 * is_typed),
                (3 * essential, Tier.USEFUL, worth - 1),
                (2_500, Tier.DETAIL, worth),
                (8_000, Tier.DETAIL, worth - 5),
                (sys.maxsize, Tier.DETAIL, worth - 10),
            )
            for step in ladder((index,), entry, rungs) if opening is not entry else ():
                yield step._replace(value=_with_rules(step.value, self._rules.get(entry["turn"], [])))

    def line(self, path: EntryPath, value: Json) -> str:
        remarks = [plural(value["images"], "image")] if "images" in value else []
        if "answers" in value:
            remarks.append(f'answering the assistant\'s "{value["answers"]}"')
        text = _STRUCTURE.sub("\n    ", value["text"].strip())
        return f"[{value['turn']}] {text}" + "".join(f" ({remark})" for remark in remarks)

    def markdown(self, data: Json) -> str:
        history = self.lines((), [entry for entry in data if not entry.get("current")])
        current = self.lines((), [entry for entry in data if entry.get("current")])
        replied = " (the assistant has replied to it)" if self._has_replied else ""
        blocks = (
            history and f"History. These are not new requests; rules in them still apply.\n{history}",
            current and f"Current request{replied}, unless a newer one follows this summary:\n{current}",
        )
        return "\n\n".join(filter(None, blocks))


def _rules_in(text: str) -> list[str]:
    ends = text if len(text) <= 2 * _SCANNED_CHARS else f"{text[:_SCANNED_CHARS]}\n {text[-_SCANNED_CHARS:]}"
    if not _STANDING_RULE.search(ends.lower()):
        return []
    # What is indented, or has no end in sight, was pasted rather than typed.
    typed = (line for line in ends.split("\n") if len(text) <= _RULE_CHARS or not line[:1].isspace())
    sentences = (sentence.strip() for line in typed for sentence in _SENTENCE_END.split(line))
    rules = (s for s in sentences if len(s) <= _RULE_CHARS and _STANDING_RULE.search(s.lower()))
    return list(dict.fromkeys(rules))[:_RULES_PER_MESSAGE]


def _with_rules(entry: Json, rules: list[str]) -> Json:
    """A shortened message, followed by the rules that were in the part cut."""
    lost = [rule for rule in rules if rule not in entry["text"]]
    return entry | {"text": f"{entry['text']} [in the part cut: {' … '.join(lost)}]"} if lost else entry


def _opening(entry: Json) -> Json:
    """At this length a tail would be a fragment, and a ref is worth its tokens only if much is missing."""
    text = entry["text"].strip()
    if len(text) <= _OPENING_CHARS + _SLACK_CHARS:
        return entry
    marker = f" [{entry['ref']}]" if len(text) > 3 * _OPENING_CHARS else ""
    return entry | {"text": head(text, _OPENING_CHARS) + marker}


def _question_answered(reply: str, said: str) -> str:
    """What the assistant had asked, when the reply means nothing without it."""
    if not said or reply.startswith("/") or len(reply) > _BARE_CHARS or len(reply.split()) > _BARE_WORDS:
        return ""
    is_assent = _ASSENT.match(reply) and len(reply.split()) < _BARE_WORDS
    ending = redact(said).rstrip()[-400:]
    if questions := _QUESTION.findall(ending):
        return head(one_line(" ".join(questions[-2:])), _QUESTION_CHARS)
    return head(one_line(ending.rpartition("\n")[2]), _QUESTION_CHARS) if is_assent else ""
