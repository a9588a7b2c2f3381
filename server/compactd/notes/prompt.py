"""One request for all of a spec's model extracts."""

from collections.abc import Mapping, Sequence
from string import Template

from compactd.notes.ballot import BALLOT_FIELDS, Ballot
from compactd.notes.entries import carried_tokens, numbered
from compactd.notes.excerpt import TAGS
from compactd.notes.model import Prompt
from compactd.notes.task import Task
from compactd.notes.templates import prompt_text
from compactd.spec.format import object_schema
from compactd.text import Json, json_without_tags, to_json, without_tags

STRIKE = "_strike"
# Models overshoot a limit that they are given.
_OUTPUT_SHARE = 0.7
# Models count words better than tokens. Notes are full of paths and names, which take several tokens each.
_WORDS_PER_100_TOKENS = 55
# A handover note is asked for in proportion to what it tells of, so that later compactions find room in it.
_LEAST_HANDOVER, _READ_PER_TOKEN = 450, 17


def token_limits(tasks: Sequence[Task], output: int) -> dict[str, int]:
    """Each extract's own limit, lowered alike where one reply could not hold them all."""
    wanted = {task.name: task.tokens for task in tasks}
    scale = min(1, output * _OUTPUT_SHARE / sum(wanted.values()))
    return {name: max(1, int(tokens * scale)) for name, tokens in wanted.items()}


def build_request(
    tasks: Sequence[Task],
    state: Mapping[str, Json],
    excerpt: str | None,
    focus: str,
    output: int,
    read: int = 1_000_000,
    ballot: Ballot | None = None,
) -> Prompt:
    """With no excerpt it is a follow-up, for a model that has the conversation before it.

    `read` is the size in tokens of what the model is to take notes on.
    """
    follow_up = excerpt is None
    limits, previous = token_limits(tasks, output), numbered(tasks, state)
    keys = [_described(task, limits[task.name], read, state.get(task.name)) for task in tasks]
    fields = {task.name: task.schema for task in tasks}
    if any(carried_tokens(task, state.get(task.name)) for task in tasks):
        keys.append(prompt_text("strike").strip())
        fields[STRIKE] = {"type": "array", "items": {"type": "integer"}}
    if ballot:
        # First, so that the notes are written in the knowledge of what they need not repeat.
        keys.insert(0, prompt_text("choice").strip())
        fields = BALLOT_FIELDS | fields
    wishes = f"The user asks that the notes dwell on this:\n<focus>{without_tags(focus, TAGS)}</focus>\n"
    prompt = Template(prompt_text("follow_up" if follow_up else "request")).substitute(
        system=prompt_text("system"),
        excerpt=excerpt,
        sentences=ballot.text if ballot else "",
        previous=f"<previous-notes>\n{json_without_tags(previous, TAGS)}\n</previous-notes>\n"
        if previous
        else "",
        focus=wishes if focus else "",
        extracts="\n\n".join(keys),
    )
    return Prompt(
        "" if follow_up else prompt_text("system"), prompt, output, object_schema(fields), follow_up
    )


def ballot_request(ballot: Ballot, output: int) -> Prompt:
    """For sentences that found no room beside the transcript."""
    prompt = (
        f"{ballot.text}\nReply with a JSON object that has exactly these keys:\n\n{prompt_text('choice')}"
    )
    return Prompt(prompt_text("choice_system"), prompt, output, object_schema(BALLOT_FIELDS))


def _described(task: Task, limit: int, read: int, previous: Json) -> str:
    own = f"{to_json(task.name)}: {task.description.strip()}\nShape: {task.format.strip()}"
    lines, asked = [without_tags(own, TAGS)], limit
    if task.is_handover:
        asked = min(limit, _LEAST_HANDOVER + read // _READ_PER_TOKEN)
    lines.append(f"Length: at most {asked} tokens, or about {_words(asked)} words.")
    if task.is_handover:
        # Given only a limit, a strong model stops at two thirds of it.
        lines[-1] += " Use most of that room, if there is that much to tell."
    if carried := carried_tokens(task, previous):
        lists = ", ".join(".".join(path) or "this list" for path in task.carried)
        lines.append(
            f"In {lists}, write only new entries: the numbered ones are kept for you. "
            + ("Write every other field whole, as it is now. " if task.carried != [()] else "")
            + f"The numbered ones have about {_words(carried)} words; less those that you strike, and with "
            f"your reply, they must stay under {_words(task.tokens)}."
        )
    elif previous is not None:
        lines.append("Your reply replaces the previous value, so carry over all of it that still holds.")
    return "\n".join(lines)


def _words(tokens: int) -> int:
    return tokens * _WORDS_PER_100_TOKENS // 100
