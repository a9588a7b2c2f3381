"""Folding messages into facts."""

from collections import deque
from collections.abc import Callable, Iterable

from compactd.conversation.model import Role
from compactd.conversation.refs import Cited
from compactd.spec.model import Match, Spec
from compactd.summary.facts import calls, earlier_summary, match, plans, speech, touched_files
from compactd.summary.facts.events import Event
from compactd.summary.facts.model import Facts

# In this order, since later ones read what earlier ones have noted.
_EXTRACTORS: dict[Role, tuple[Callable[[Facts, Event], None], ...]] = {
    Role.USER: (speech.see_request,),
    Role.ASSISTANT: (speech.see_assistant, plans.see_reply),
    Role.TOOL: (touched_files.see, calls.see, speech.see_report, plans.see_result),
    Role.INJECTED: (speech.see_sender, plans.see_skill),
    Role.SUMMARY: (earlier_summary.see,),
    Role.SYSTEM: (),
}


def patterns_of(spec: Spec) -> frozenset[Match]:
    return frozenset(e.match for e in spec.extracts.values() if e.match and e.strategy == "mechanical")


def after(facts: Facts, messages: Iterable[Cited], patterns: Iterable[Match] = ()) -> Facts:
    """New facts, with what the messages add to these."""
    facts, searches = facts.copy(), [(match.name_of(pattern), pattern) for pattern in patterns]
    last_results = deque[Event](maxlen=calls.LAST_STEPS)
    for event in facts.events.read(messages):
        message = event.message
        facts.began = facts.began or message.timestamp
        if message.directory and not message.agent:
            facts.directory, facts.first_directory = (
                message.directory,
                facts.first_directory or message.directory,
            )
        if message.branch and not message.agent:
            facts.branch, facts.branch_position = message.branch, event.position
        for see in _EXTRACTORS[message.role]:
            see(facts, event)
        if facts.last_steps and facts.last_steps[-1].position == event.position:
            last_results.append(event)
        for name, pattern in searches:
            match.see(facts, event, name, pattern)
    calls.quote_looks(facts, last_results)
    speech.find_passages(facts)
    return facts
