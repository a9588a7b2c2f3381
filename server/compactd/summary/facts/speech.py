"""What the user, the assistant and other agents said."""

import re

from compactd.conversation.model import AssistantMessage, HostMessage, Kind, ToolResult, UserMessage
from compactd.patterns import lazy_pattern
from compactd.summary.facts.events import Event
from compactd.summary.facts.model import Facts, Request, Said, append
from compactd.summary.facts.outcome import REFUSED
from compactd.summary.facts.passages import passages_of
from compactd.summary.instructions.scoring import scored_sentences
from compactd.text import head, one_line

_MOST_REPLIES, _MOST_REMARKS = 300, 400
# The rest of a longer reply is a listing that nobody read.
_REPLY_CHARS, _REPORT_CHARS = 16_000, 6_000
_QUOTE_CHARS, _ITEM_CHARS, _MOST_ITEMS = 200, 160, 4
# A message of up to this many bytes may answer a question; a bare one means nothing by itself.
_ANSWER_BYTES, _BARE_BYTES, _ASSENT_CHARS, _PICKING_CHARS = 70, 22, 16, 240
_SENTENCE_START = lazy_pattern(r"(?<=[^\d\s][.!?]) +|(?<=[。！？])(?=.)|\n+")
_ITEM = lazy_pattern(
    r"^[#*_> -]{0,8}(?:\w+ )?[\[(]?([A-Ea-e]|\d{1,2})(?:[.):\]]|[*_]* [—–-])[*_]{0,2} +\S.*", re.M
)
_LABEL = lazy_pattern(r"(?<![\w./-])(\d{1,2}|[A-E]|^[a-e](?!\s+\w))(?:[-–](\d))?(?![\w/%]|\.\d)", re.A)
_NAMED_ITEM = lazy_pattern(r"#|\b(?:option|approach|item|point|step|number)", re.I)
_PICKING_WORDS = 5
_ORDINALS = {"first": "1a", "second": "2b", "third": "3c", "fourth": "4d"}
_ORDINAL = lazy_pattern(rf"\b({'|'.join(_ORDINALS)}) (?:one|option|approach)\b")


def is_bare(text: str) -> bool:
    """Whether it is as short as "ok, go ahead". Bytes weigh the scripts about evenly."""
    size = len(text[: _BARE_BYTES + 1].encode(errors="replace"))
    return size <= _BARE_BYTES and (text.count(" ") < 3 or size <= _BARE_BYTES * 3 // 4)


def see_request(facts: Facts, event: Event) -> None:
    message = event.message
    assert isinstance(message, UserMessage)
    since = facts.requests[-1].position if facts.requests else 0
    reply = next((each for each in reversed(facts.replies) if not each.source), None)
    last = max(filter(None, (reply, *facts.remarks[-1:])), default=None)
    step = facts.last_steps[-1] if facts.last_steps else None
    acted = step.position if step else 0
    is_stopped = bool(step and acted > since and step.outcome == REFUSED)
    # Only the words straight before it can be what it answers.
    before = last.text if last and last.position > max(since, acted) and not message.question else ""
    text = message.text.strip()
    request = Request(
        *event.where,
        message.text,
        message.timestamp,
        question=head(one_line(message.question), 2 * _QUOTE_CHARS) or _ending(before, text),
        picks=_items_named(before, text),
        is_answer=bool(message.question),
        interrupts=bool(since) and not is_stopped and not (reply and reply.position > since),
        via=message.via,
        speaker=message.speaker,
        images=message.images,
        attachments=message.attachments,
        sentences=scored_sentences(message.text),
    )
    facts.requests.append(request)


def see_assistant(facts: Facts, event: Event) -> None:
    message = event.message
    assert isinstance(message, AssistantMessage)
    if message.agent:
        return
    if message.calls and facts.replies:
        # Some hosts write a message's text, its thinking and its calls as separate records.
        last = facts.replies[-1]
        if not last.source and last.turn == event.turn and event.position - last.position <= 2:
            append(facts.remarks, facts.replies.pop(), _MOST_REMARKS)
    if not (text := message.text.strip()):
        return
    step = facts.last_steps[-1] if facts.last_steps else None
    is_first_since = step and step.turn == event.turn and step.position >= event.position - 2
    follows_failure = bool(step and is_first_since and (step.failed or step.is_alarming))
    said = Said(*event.where, start_of(text, _REPLY_CHARS), "", follows_failure)
    if message.calls or message.interrupted:
        append(facts.remarks, said, _MOST_REMARKS)
    else:
        append(facts.replies, said, _MOST_REPLIES)


def see_sender(facts: Facts, event: Event) -> None:
    if isinstance(event.message, HostMessage) and event.message.sender:
        _add_report(facts, event, f"From {head(one_line(event.message.sender), 60)}, not the user")


def see_report(facts: Facts, event: Event) -> None:
    call, result = event.call, event.message
    assert isinstance(result, ToolResult)
    if call and call.kind is Kind.AGENT and not (result.failed or result.job or result.agent):
        _add_report(
            facts, event, f"The sub-agent for “{head(one_line(call.task) or call.name, 60)}” reported"
        )


def find_passages(facts: Facts) -> None:
    """It comes last, since a long run of messages leaves only its latest words among the facts."""
    for said in (facts.replies, facts.remarks):
        said[:] = (
            each._replace(passages=passages_of(each.text)) if each.passages is None else each for each in said
        )


def start_of(text: str, chars: int) -> str:
    """In whole lines, where it has any."""
    return text if len(text) <= chars else text[:chars].rpartition("\n")[0] or head(text, chars)


def _add_report(facts: Facts, event: Event, source: str) -> None:
    if text := event.message.text.strip():
        append(facts.replies, Said(*event.where, start_of(text, _REPORT_CHARS), source), _MOST_REPLIES)


def _ending(said: str, text: str) -> str:
    """The last sentence of what was `said`, or from its last question on, if `text` needs it."""
    if (
        not said
        or len(text.encode(errors="replace")) > _ANSWER_BYTES
        or text.startswith("/")
        or text.endswith("?")
    ):
        return ""
    sentences = [each for each in _SENTENCE_START.split(said[-4 * _QUOTE_CHARS :]) if each.strip("`-* ")][-4:]
    asked = [n for n, sentence in enumerate(sentences) if sentence.rstrip("*_ ").endswith(("?", "？", "؟"))]
    if not (asked or (sentences and len(text) <= _ASSENT_CHARS)):
        return ""
    start = asked[-1] if asked else len(sentences) - 1
    # "Shall I?" and "Which?" lean on the sentence before them.
    start -= start > 0 and len(sentences[start]) < 16 and not sentences[start - 1][0].islower()
    return head(one_line(" ".join(sentences[start:]).replace("**", "")), _QUOTE_CHARS)


def _opening(text: str) -> str:
    return " ".join(text.split()[:_PICKING_WORDS])


def _items_named(said: str, text: str) -> tuple[str, ...]:
    """Every list item with a number or letter that `text` has. Which list was meant is left to the reader."""
    if not said or len(text) > _PICKING_CHARS:
        return ()
    labels = {label for word in _ORDINAL.findall(text.lower()) for label in _ORDINALS[word]}
    # Far into a message, a number is a quantity, unless it is called an option.
    places = [found.start() for found in _NAMED_ITEM.finditer(text)]
    for first, last in (each for start in (0, *places) for each in _LABEL.findall(_opening(text[start:]))):
        labels |= (
            {*map(str, range(int(first), int(last) + 1))} if last and first.isdigit() else {first.lower()}
        )
    items = [item[0] for item in _ITEM.finditer(said) if item[1].lower() in labels] if labels else []
    brief = (head(one_line(item.replace("**", "").lstrip("#>-* ")), _ITEM_CHARS) for item in items)
    return tuple(item for item in brief if item[:40] not in text)[-_MOST_ITEMS:]
