"""`user-messages` and `user-corrections`: the user's words, verbatim."""

import re
from collections.abc import Iterator

from compactd.patterns import lazy_pattern
from compactd.summary.facts.model import Request
from compactd.summary.facts.speech import is_bare
from compactd.summary.fitting.view import EntryPath, Step, Tier, indented
from compactd.summary.importance import Importance
from compactd.summary.instructions import without
from compactd.summary.sections.base import FactView, Viewpoint
from compactd.summary.sections.lengths import BRIEF_CHARS, forms_of, lasting_sentences, task_steps
from compactd.summary.sections.pastes import without_pastes
from compactd.summary.sections.ranking import Line, ranked
from compactd.text import Json, common_start, plural

TASK_HEADING = "The user's latest requests (newer ones may follow this summary):"
_LEAD = "These are not new requests."
_STRUCTURE = lazy_pattern(r"\n(?= {0,3}(?:#|\[\d+\]))")
_CORRECTION = lazy_pattern(
    r"\b(?:no|wrong|not what|instead|actually|don['’]?t|do not|stop|should be|prefer|always|never)\b", re.I
)
# A host's own summary lists a message of up to this length whole.
_LISTED_CHARS = 300
_ESSENTIAL_CHARS, _BRIEF_ESSENTIAL_CHARS, _OTHERS_CHARS = 2_400, 1_700, 5_000
# Some 100,000 tokens. Any messages beyond these follow them, newest first.
_RANKED_CHARS = 400_000
_OPENING_CHARS, _COMPARED_CHARS = 160, 6_000
_REPEATED_CHARS, _REPEAT_WITHIN, _TURNS_LISTED = 300, 3, 12


class UserMessages(FactView):
    gives_way = True

    def data(self) -> Json:
        requests, task = self.viewpoint.facts.requests, self.viewpoint.task
        current = next((each for each in reversed(task) if not each.is_answer), None)
        return [entry_of(each) | ({"current": True} if each is current else {}) for each in requests]

    def shown(self, data: Json) -> Json:
        viewpoint, entries, firsts = self.viewpoint, list[Json](), dict[str, Json]()
        task, elsewhere = {request.turn for request in viewpoint.task}, kept_by_host(viewpoint)
        for entry in data:
            if entry["turn"] in elsewhere or (entry["turn"] in task and "now" in viewpoint.sections):
                continue
            if entry := unrepeated(entry | {"current": entry["turn"] in task}, viewpoint):
                key = _repeat_key(entry)
                if first := firsts.get(key):
                    first.setdefault("again", []).append(entry["turn"])
                    first.pop("answers", None)
                else:
                    firsts[key] = _without_resent_part(entry, entries[-_REPEAT_WITHIN:])
                    entries.append(firsts[key])
        return entries

    def steps(self, data: Json, importance: Importance) -> Iterator[Step]:
        viewpoint = self.viewpoint
        is_brief = viewpoint.notes.tell_the_story or viewpoint.is_supplement
        left = _BRIEF_ESSENTIAL_CHARS if is_brief else _ESSENTIAL_CHARS
        wholes = [without_pastes(entry["text"], entry["ref"]) for entry in data]
        # Where all of them will fit, no time is spent on choosing.
        room = min(left if is_brief else viewpoint.room * 2 // 3, viewpoint.room - _OTHERS_CHARS)
        is_tight = sum(min(len(whole), BRIEF_CHARS) for whole in wholes) > room
        scores = lasting_sentences(wholes, viewpoint.facts.requests) if is_tight else [{} for _ in wholes]
        forms = [[*forms_of(*each)] for each in zip(data, wholes, scores, strict=True)]
        lines = []
        for index, entry in enumerate(data):
            weight = _weight(entry) + 15 * max(scores[index].values(), default=0)
            recency = 1 + importance(index, len(data), wholes[index]) / 3
            lines.append(Line(forms[index][0][0], weight * recency, index))
        best = ranked(lines, _RANKED_CHARS) if is_tight else ()
        for rank, index in enumerate(dict.fromkeys([*best, *reversed(range(len(data)))])):
            entry, worth = data[index], -rank / len(data)
            if entry.get("current"):
                yield from task_steps((index,), entry, 8, viewpoint.is_task_told)
                continue
            for level, (text, tier) in enumerate(forms[index]):
                if level == 0 and left > 0:
                    tier, left = Tier.ESSENTIAL, left - len(text)
                yield Step((index,), entry | {"text": text}, tier, worth - level)

    def line(self, path: EntryPath, value: Json) -> str:
        return request_line(value)

    def markdown(self, data: Json) -> str:
        history = self.lines((), [entry for entry in data if not entry.get("current")])
        current = self.lines((), [entry for entry in data if entry.get("current")])
        blocks = (history and f"{_LEAD}\n{history}", current and f"{TASK_HEADING}\n{current}")
        return "\n\n".join(filter(None, blocks))


class UserCorrections(FactView):
    repeated_by = ("user-messages",)

    def data(self) -> Json:
        corrections = (each for each in self.viewpoint.facts.requests if _CORRECTION.search(each.text))
        return [{"timestamp": each.timestamp, "text": each.text, "ref": each.ref} for each in corrections]

    def line(self, path: EntryPath, value: Json) -> str:
        return f"- {indented(value['text'])}"


def entry_of(request: Request) -> dict[str, Json]:
    optional = {
        "answers": request.question,
        "picks": [*request.picks],
        "via": request.via,
        "speaker": request.speaker,
        "images": request.images,
        "attachments": [*request.attachments],
    }
    entry = {"turn": request.turn, "timestamp": request.timestamp, "text": request.text}
    return entry | {key: value for key, value in optional.items() if value} | {"ref": request.ref}


def unrepeated(entry: Json, viewpoint: Viewpoint) -> Json:
    """The entry without what the standing instructions or the host's summary say. None if that is all."""
    text, turn = entry["text"].strip(), entry["turn"]
    is_task = any(turn == each.turn for each in viewpoint.task)
    if not is_task and "picks" not in entry and host_has_message(viewpoint, text, turn):
        return None
    if not text or "instructions" not in viewpoint.sections:
        return entry
    instructions = viewpoint.instructions_by_turn.get(turn, ())
    if rest := without(text, instructions):
        # A hole would leave "then" or "otherwise" pointing at the wrong thing, so only the task's end may go.
        return entry | {"text": rest} if not is_task or text.startswith(rest.rstrip("… \n")) else entry
    has_remark = not entry.keys().isdisjoint(("picks", "images", "attachments", "speaker", "via"))
    pointer = f"(see [{turn}] under Standing instructions)"
    return entry | {"text": pointer} if is_task or has_remark or "?" in entry.get("answers", "") else None


def host_has_message(viewpoint: Viewpoint, text: str, turn: int) -> bool:
    """A host's summary lists the user's messages, and abridges the long ones."""
    return viewpoint.host_tells(text[:_COMPARED_CHARS], turn, is_usual=len(text) <= _LISTED_CHARS)


def kept_by_host(viewpoint: Viewpoint) -> set[int]:
    """The turns whose words the host puts into the context itself. It knows of no answer to a tool."""
    turns, room = set(), viewpoint.observations.bytes_kept_by_host
    for request in reversed(viewpoint.latest.requests) if room else ():
        if not (request.is_answer or request.via):
            if (room := room - len(request.text.encode(errors="replace"))) < 0:
                break
            turns |= set() if request.picks else {request.turn}
    return turns


def request_line(entry: Json) -> str:
    remarks = [plural(entry["images"], "image")] if "images" in entry else []
    if again := entry.get("again"):
        turns = (
            f"also {', '.join(map(str, again))}" if len(again) <= _TURNS_LISTED else f"last in {again[-1]}"
        )
        remarks.append(f"{len(again) + 1} times: {turns}")
    if "attachments" in entry:
        remarks.append(f"attached: {', '.join(entry['attachments'])}")
    if "via" in entry:
        remarks.append("set as the goal" if entry["via"] == "goal" else f"sent through {entry['via']}")
    if quotes := [*dict.fromkeys([*entry.get("picks", ()), *filter(None, [entry.get("answers")])])]:
        remarks.append(f'after the assistant\'s "{" … ".join(quotes)}"')
    speaker = f"({entry['speaker']}) " if "speaker" in entry else ""
    line = f"[{entry['turn']}] {speaker}{entry['text'].strip()}" + "".join(
        f" ({remark})" for remark in remarks
    )
    return _STRUCTURE.sub("\n    ", line.replace("\r\n", "\n"))


def _weight(entry: Json) -> float:
    """The first message sets out the job, and an answer or a correction is a decision."""
    if entry["turn"] == 1 or "picks" in entry:
        return 8
    is_decision = ("answers" in entry and not is_bare(entry["text"])) or _CORRECTION.search(
        entry["text"][:_OPENING_CHARS]
    )
    return 4 if is_decision else 1


def _repeat_key(entry: Json) -> str:
    """The same word after another question is another answer."""
    has_more = "?" in entry.get("answers", "") or not entry.keys().isdisjoint(
        ("picks", "images", "attachments")
    )
    return str(entry["turn"]) if has_more or entry["current"] else f"{entry.get('speaker')} {entry['text']}"


def _without_resent_part(entry: Json, earlier: list[Json]) -> Json:
    """Users interrupt a long message and send it again, changed at its end."""
    text = entry["text"]
    for other in earlier if len(text) > _REPEATED_CHARS and not entry["current"] else ():
        if other["text"].startswith(text[:_REPEATED_CHARS]):
            same = text[: common_start(other["text"], text)]
            end = len(same) if same == text else max(same.rfind("\n"), same.rfind(". ") + 1)
            if end > _OPENING_CHARS:
                return entry | {"text": f"[starts like message {other['turn']}] {text[end:].strip()}"}
    return entry
