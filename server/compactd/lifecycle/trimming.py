"""Records with their old calls, results and attachments as stubs. Stubs are always made from originals."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from compactd.conversation.markers import holds_mark, image_mark
from compactd.conversation.model import AssistantMessage, Call, HostMessage, Message, Record, ToolResult
from compactd.conversation.refs import ref_text
from compactd.lifecycle.allowances import Allowance, Exchange, Place, Policy, allowances, exchanges
from compactd.lifecycle.provider_rules import has_signed_thinking
from compactd.lifecycle.stubs import (
    LEAST_CUT,
    Cleaner,
    is_short,
    result_stub,
    shortened_arguments,
    shortened_text,
)
from compactd.text import strings

# The allowance of a message that loses only its thinking.
WHOLE = 10**9


class Trim(NamedTuple):
    """One message, as the context shows it now and as it is to."""

    allowance: Allowance
    before: Message
    after: Message
    loses_thinking: bool = False

    @property
    def shortened_calls(self) -> list[Call]:
        return [new for old, new in zip(self.before.calls, self.after.calls, strict=True) if new is not old]

    @property
    def stubs(self) -> int:
        return len(self.shortened_calls) if isinstance(self.after, AssistantMessage) else 1


class Trimmed(Struct, frozen=True):
    # Each shows what the context will.
    records: list[Record]
    trims: dict[Place, Trim]
    # Those that are not in force already.
    new: Collection[Place]

    @property
    def stubs(self) -> int:
        return sum(self.trims[place].stubs for place in self.new)


def _any_ref(place: Place) -> str:
    return ref_text(123_456_789)


def trim(
    records: Sequence[Record],
    policy: Policy,
    ref_of: Callable[[Place], str] = _any_ref,
    clean: Cleaner = str,
    *,
    has_new_start: bool = False,
) -> Trimmed:
    """Without `ref_of` and `clean` it is good only for measuring. A new summary is a new start."""
    found = exchanges(records, policy.protected_tools)
    earlier = {
        (position, part): allowance
        for position, record in enumerate(records if policy.in_force else ())
        for part in range(len(record.messages))
        if (allowance := policy.in_force.get((record.identity.digest, part)))
    }
    allowed = earlier | {
        place: Allowance(ref_of(place), chars)
        for place, chars in allowances(records, found, policy).items()
        if place not in earlier or chars < earlier[place].chars
    }
    trims = _shortened(records, found, allowed, clean)
    first_change = min((p for p in trims if allowed[p] != earlier.get(p)), default=(len(records), 0))
    signed = [] if "thinking" in policy.forbidden else list(_signed_thinking(records))
    # What precedes the first change is still valid. It goes with the rest, since there must be no gap.
    is_stale = has_new_start or any(place[0] >= first_change[0] for place in signed)
    for place in (place for place in signed if is_stale or place in earlier):
        original = records[place[0]].messages[place[1]]
        shown = _as_shown(records[place[0]], original) or original
        each = trims.get(place) or Trim(earlier.get(place) or Allowance(ref_of(place), WHOLE), shown, shown)
        assert isinstance(each.after, AssistantMessage)
        trims[place] = each._replace(after=replace(each.after, thinking=""), loses_thinking=True)
    trims = dict(sorted(trims.items()))
    return Trimmed(showing(records, trims), trims, [p for p in trims if trims[p].allowance != earlier.get(p)])


def showing(records: Sequence[Record], trims: Mapping[Place, Trim]) -> list[Record]:
    changed = list(records)
    for (position, _), each in trims.items():
        shown = [each.after if message is each.before else message for message in changed[position].shown]
        changed[position] = replace(changed[position], pruned=shown)
    return changed


def _signed_thinking(records: Sequence[Record]) -> Iterator[Place]:
    for position, record in enumerate(records):
        parts = [n for n, m in enumerate(record.messages) if isinstance(m, AssistantMessage) and not m.unseen]
        # An earlier trim has taken it from any record that it marked.
        is_edited = record.pruned is not None and any(map(holds_mark, record.pruned))
        if parts and not is_edited and has_signed_thinking(record.stubbed or record.raw):
            yield position, parts[0]


def _shortened(
    records: Sequence[Record], found: Sequence[Exchange], allowed: Mapping[Place, Allowance], clean: Cleaner
) -> dict[Place, Trim]:
    """The messages that become shorter than the context shows them. None ever grows again."""
    answers = {each.answered: each.call for each in found}
    asked = {(each.asked, each.call.id) for each in found}
    trims = {}
    for place, allowance in sorted(allowed.items()):
        record = records[place[0]]
        original = record.messages[place[1]]
        if allowance.chars >= WHOLE or not (shown := _as_shown(record, original)):
            continue
        if isinstance(original, ToolResult):
            call = answers.get(place)
            after = _result(call, original, shown, allowance, clean) if call else shown
        elif isinstance(original, AssistantMessage):
            free = {call.id: call for call in original.calls if (place, call.id) in asked}
            calls = [_call(free.get(call.id), call, allowance, clean) for call in shown.calls]
            after = replace(shown, calls=tuple(calls))
        else:
            after = _attachment(shown, allowance, clean)
        if after != shown:
            trims[place] = Trim(allowance, shown, after)
    return trims


def _as_shown(record: Record, original: Message) -> Message | None:
    def key(message: Message) -> object:
        return message.role, getattr(message, "call_id", ""), [call.id for call in message.calls]

    if record.pruned is None or any(each is original for each in record.pruned):
        return original
    return next((each for each in record.pruned if key(each) == key(original)), None)


def _result(
    call: Call, original: ToolResult, shown: Message, allowance: Allowance, clean: Cleaner
) -> Message:
    # One that has been forgotten is short only in the archive.
    if is_short(call, replace(original, text=max(original.text, shown.text, key=len))):
        return shown
    stub = result_stub(call, original, *allowance, clean)
    # A host that has left the images beside a stub cannot remove them.
    gains = (shown.images and not holds_mark(shown)) or len(stub) + LEAST_CUT // 2 < len(shown.text)
    return replace(shown, text=stub, images=0) if gains else shown


def _call(original: Call | None, shown: Call, allowance: Allowance, clean: Cleaner) -> Call:
    size = sum(map(len, strings(shown.arguments)))
    if not original or size <= allowance.chars + LEAST_CUT:
        return shown
    if original.arguments.keys() != shown.arguments.keys():
        # It has been forgotten, and only the context still has it.
        original, allowance = shown, allowance._replace(chars=0)
    arguments = shortened_arguments(original, *allowance, clean)
    gains = sum(map(len, strings(arguments))) + LEAST_CUT // 2 < size
    return replace(shown, arguments=arguments) if gains else shown


def _attachment(shown: Message, allowance: Allowance, clean: Cleaner) -> Message:
    if shown.images:
        return replace(shown, text=f"{shown.text}\n{image_mark(shown.images, allowance.ref)}", images=0)
    if isinstance(shown, HostMessage):
        return replace(shown, text=shortened_text(shown.text, *allowance, clean))
    return shown
