"""How many characters each call, result and attachment keeps in a trim. The older it is, the fewer."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from compactd.conversation.handoffs import holds_note
from compactd.conversation.model import (
    AssistantMessage,
    Call,
    HostMessage,
    Kind,
    Message,
    Record,
    Role,
    ToolResult,
    UserMessage,
)
from compactd.conversation.tools.kinds import words_of
from compactd.lifecycle.provider_rules import providers_own_calls
from compactd.patterns import lazy_pattern
from compactd.tokens.counting import Meter
from compactd.tokens.sizing import messages_tokens

# A record's position, and that of one of its messages.
Place = tuple[int, int]

# Counting calls back from the tail: up to this many, each keeps this many characters.
_BY_AGE = ((6, 1_000), (24, 440))
_OLDEST_CHARS = 240
# In the tail, a result over this size is a giant. It keeps `_GIANT_CHARS`.
_GIANT_TOKENS, _GIANT_CHARS = 25_000, 8_000
TAIL_CHARS = 1_600
# The files that the last calls wrote are being edited. Their latest reads stay whole, within a limit.
_EDITING_CALLS, _SPARED_TOKENS, _SPARED_SHARE = 30, 6_000, 0.04
# An attachment may be the very task, so it stays until the user has said this many things more.
_ATTACHMENT_TURNS = 3
_INSTRUCTIONS = lazy_pattern(r"(?:^|/)(?:(?:SKILL|AGENTS|CLAUDE|GEMINI|PLAN|plan)\.md|plans/[^/]+\.md)$")
# A tool so named carries instructions or an agent's words: any tool, and one that steers the host.
_WORDY_ANYWHERE = frozenset(("skill", "agent", "subagent"))
_WORDY = frozenset("plan search goal message findings answer submit finish completion".split())


class Allowance(NamedTuple):
    ref: str
    chars: int


class Policy(Struct, frozen=True):
    keep_tokens: int
    meter: Meter
    window: int | None = None
    protected_tools: Collection[str] = ()
    # As `cannotTrim`. With "results", there are no new stubs at all.
    forbidden: Collection[str] = ()
    # What earlier trims allowed, where the records come whole. By a record's digest and a message's position.
    in_force: Mapping[tuple[int, int], Allowance] = {}
    # The index of the tail's first record, if the host has chosen it.
    keep_from: int | None = None
    # Room is short, so every stub is as the oldest are, and no read is spared.
    is_deep: bool = False
    # The tail's large calls and results are trimmed too.
    trims_tail: bool = False
    # Nothing older than the tail is trimmed yet.
    only_giants: bool = False

    def without_new_stubs(self) -> "Policy":
        return replace(self, forbidden=[*self.forbidden, "results"])


class Exchange(NamedTuple):
    """A call that may be trimmed, and its result."""

    call: Call
    result: ToolResult
    asked: Place
    answered: Place


def exchanges(records: Sequence[Record], protected_tools: Collection[str]) -> list[Exchange]:
    protected = {name.lower() for name in protected_tools}
    waiting: dict[str, tuple[Call, Place]] = {}
    found, commands_running = [], set()
    for place, message in _shown_places(records):
        # A command that the user ran has no call or result of its own for a host to edit.
        if isinstance(message, AssistantMessage) and message.calls:
            fixed = providers_own_calls(records[place[0]].raw)
            waiting.update((call.id, (call, place)) for call in message.calls if call.id not in fixed)
        elif isinstance(message, ToolResult) and message.call_id in waiting:
            call, asked = waiting.pop(message.call_id)
            commands_running.update([message.job] * bool(call.command))
            # What any other job gives back may be a sub-agent's report.
            is_report = bool(call.job) and call.job not in commands_running and call.kind is Kind.READ
            is_protected = call.name.lower() in protected or _holds_words(call) or holds_note(message.text)
            if not (is_report or message.refused or is_protected):
                found.append(Exchange(call, message, asked, place))
    return found


def allowances(records: Sequence[Record], found: Sequence[Exchange], policy: Policy) -> dict[Place, int]:
    """By message. One that has none stays whole."""
    if "results" in policy.forbidden:
        return {}
    giant, tail = _tail(records, policy)
    unread = max((n for n, record in enumerate(records) if record.has(Role.ASSISTANT)), default=0)
    whole = {
        *_instructions(found),
        *(() if policy.is_deep or policy.trims_tail else _reads_in_use(found, policy)),
    }
    chars: dict[Place, int] = {}
    age = 0
    for exchange in reversed(found):
        position = exchange.answered[0]
        if position < tail and not policy.only_giants:
            age += 1
            allowed = next((n for most, n in _BY_AGE if age <= most and not policy.is_deep), _OLDEST_CHARS)
        elif policy.trims_tail and position < unread:
            allowed = TAIL_CHARS
        else:
            if len(exchange.result.text) > giant and messages_tokens([exchange.result], policy.meter) > giant:
                chars[exchange.answered] = min(_GIANT_CHARS, (policy.window or 2 * _GIANT_CHARS) // 2)
            continue
        chars[exchange.answered] = allowed
        if "calls" not in policy.forbidden:
            chars.setdefault(exchange.asked, allowed)
    if "attachments" not in policy.forbidden and not policy.only_giants:
        chars |= dict.fromkeys(_old_attachments(records, tail), _BY_AGE[-1][1])
    # A giant must not hold the context full, whatever it is.
    return {
        place: n for place, n in chars.items() if place not in whole or _length(records, place) > 4 * giant
    }


def tail_start(records: Sequence[Record], policy: Policy) -> int:
    return _tail(records, policy)[1]


def _shown_places(records: Sequence[Record]) -> Iterator[tuple[Place, Message]]:
    for position, record in enumerate(records):
        yield from (((position, part), m) for part, m in enumerate(record.messages) if not m.unseen)


def _length(records: Sequence[Record], place: Place) -> int:
    return len(records[place[0]].messages[place[1]].text)


def _holds_words(call: Call) -> bool:
    if call.kind in (Kind.TODO, Kind.ASK, Kind.AGENT) or call.skill or call.proposal:
        return True
    words = words_of(call.name, {})
    return not _WORDY_ANYWHERE.isdisjoint(words) or (call.kind is Kind.OTHER and not _WORDY.isdisjoint(words))


def _tail(records: Sequence[Record], policy: Policy) -> tuple[int, int]:
    """The size of a giant, and where the tail begins. It always has what the model has not yet seen."""
    giant = min(_GIANT_TOKENS, policy.window // 4) if policy.window else _GIANT_TOKENS
    start, counted, total, is_answered = len(records), 0, 0, False
    while start:
        tokens = messages_tokens(records[start - 1].shown, policy.meter)
        weight = giant // 4 if tokens > giant else tokens
        # A record belongs to the side that has most of it.
        is_outside = counted + weight / 2 > policy.keep_tokens
        if is_answered and (
            is_outside if policy.keep_from is None else records[start - 1].index < policy.keep_from
        ):
            break
        start -= 1
        counted += weight
        total += tokens * (tokens <= giant)
        is_answered = is_answered or records[start].has(Role.ASSISTANT)
    if policy.window and total > max(2 * policy.keep_tokens, policy.window // 2):
        # Parallel calls can fill the window with results of which none is a giant.
        giant //= 8
    return giant, start


def _instructions(found: Sequence[Exchange]) -> Iterator[Place]:
    """The latest copy of each skill, rule file and plan."""
    latest = {}
    for call, result, asked, answered in found:
        if result.failed:
            continue
        if any(map(_INSTRUCTIONS.search, call.reads)):
            latest[call.name, *map(str, call.arguments.values())] = answered
        elif call.kind is Kind.WRITE and any(map(_INSTRUCTIONS.search, call.writes)):
            latest[call.writes] = asked
    yield from latest.values()


def _reads_in_use(found: Sequence[Exchange], policy: Policy) -> Iterator[Place]:
    room = min(_SPARED_TOKENS, _SPARED_SHARE * (policy.window or 2**53))
    edited = {path for each in found[-_EDITING_CALLS:] for path in each.call.writes}
    for call, result, _, answered in reversed(found):
        if call.kind is Kind.WRITE:
            # An earlier read shows what is no longer there.
            edited.difference_update(call.writes)
        elif not call.writes and not result.failed and not edited.isdisjoint(call.reads):
            edited.difference_update(call.reads)
            if (tokens := messages_tokens([result], policy.meter)) <= room:
                room -= tokens
                yield answered


def _old_attachments(records: Sequence[Record], tail: int) -> Iterator[Place]:
    turns = [position for position, record in enumerate(records) if record.has(Role.USER)]
    end = min(tail, turns[-_ATTACHMENT_TURNS] if len(turns) >= _ATTACHMENT_TURNS else 0)
    for place, message in _shown_places(records[:end]):
        record = records[place[0]]
        is_file = (
            isinstance(message, HostMessage)
            and not (message.skill or message.sender or message.text.startswith("<system-reminder>"))
            and any(each.attachments for each in record.messages)
        )
        has_images = isinstance(message, UserMessage | HostMessage) and message.images
        if record.pruned is None and (is_file or has_images) and not holds_note(message.text):
            yield place
