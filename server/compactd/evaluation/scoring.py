"""Running each spec over a conversation, in a workspace of its own, and scoring what comes back."""

import shutil
import tempfile
import time
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct, field
from msgspec.structs import asdict

from compactd.api.params import Options
from compactd.conversation.model import Record, Transcript
from compactd.evaluation.truth import Fact, expected_facts, letters, parts, plain_text, truth_of, unescaped
from compactd.service import Service
from compactd.spec.resolve import ResolvedSpec
from compactd.text import Json
from compactd.tokens.counting import MOST_CHARS_PER_TOKEN, count
from compactd.workspace import Workspace

ROUNDS = 10
_TAIL_STEP_CHARS = 100
MEASURES = (
    "userMessages1",
    "userMessages10",
    "modifiedFiles1",
    "modifiedFiles10",
    "openErrors",
    "expected1",
    "expected10",
)


class Score(Struct):
    kept: int = 0
    lost: list[str] = []

    def add(self, label: str, is_kept: bool) -> None:
        self.kept += is_kept
        self.lost += [] if is_kept else [label]


class Scores(Struct):
    measures: dict[str, Score] = field(default_factory=lambda: {name: Score() for name in MEASURES})
    # Of the largest summary, in o200k tokens.
    tokens: int = 0
    # Of one compaction of the whole conversation.
    milliseconds: int = 0
    model_tokens: int = 0

    def dump(self) -> Json:
        costs = {"tokens": self.tokens, "milliseconds": self.milliseconds, "modelTokens": self.model_tokens}
        return {name: asdict(score) for name, score in self.measures.items()} | costs


class Comparison(NamedTuple):
    spec: Scores
    # The end of the conversation as plain text, cut to the size of each of the spec's summaries.
    tail: Scores
    warnings: list[str]


class Trial(Struct, frozen=True):
    workspace: Workspace
    resolved: ResolvedSpec
    options: Options
    budget: int | None
    # Patterns for the user's own facts.
    expected: Sequence[str] = ()


async def evaluate(transcript: Transcript, trial: Trial) -> Comparison:
    records, truth = transcript.records, truth_of(transcript.records)
    comparison = Comparison(Scores(), Scores(), [])

    async def summaries(rounds: Sequence[Sequence[Record]]) -> list[tuple[Scores, str]]:
        result, seconds = await _compact(trial, transcript.format, rounds, comparison.warnings)
        if rounds == [records]:
            comparison.spec.milliseconds = round(seconds * 1000)
            comparison.spec.model_tokens = result["usage"]["inputTokens"] + result["usage"]["outputTokens"]
        tail = _tail([record for part in rounds for record in part], count(result["summary"]))
        both = [(comparison.spec, result["summary"]), (comparison.tail, tail)]
        for scores, text in both:
            scores.tokens = max(scores.tokens, count(text))
        return both

    expected = expected_facts(records, trial.expected, comparison.warnings)
    for rounds in (ROUNDS, 1):
        for scores, text in await summaries(parts(records, rounds)):
            wanted = {
                f"userMessages{rounds}": truth.user_messages,
                f"modifiedFiles{rounds}": truth.modified_files,
            }
            for fact in expected:
                scores.measures[f"expected{rounds}"].add(fact, fact in text or fact in unescaped(text))
            _look_for(wanted | ({"openErrors": truth.open_errors} if rounds == 1 else {}), text, scores)
    return comparison


def _look_for(wanted: dict[str, list[Fact]], text: str, scores: Scores) -> None:
    found = letters(text)
    for measure, facts in wanted.items():
        for fact in facts:
            scores.measures[measure].add(fact.label, fact.letters in found)


async def _compact(
    trial: Trial, format_name: str, rounds: Sequence[Sequence[Record]], warnings: list[str]
) -> tuple[Json, float]:
    """The last round's result, and how long it took."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        cleanup.callback(shutil.rmtree, Workspace.at(folder).project.archive, ignore_errors=True)
        _copy_spec(trial, Path(folder))
        service = Service(Path(folder), trial.options)
        params = {
            "sessionId": "evaluation",
            "format": format_name,
            "spec": trial.resolved.path or trial.resolved.name,
            "budget": trial.budget,
            "keepRecentTokens": 0,
            "skipLlm": trial.options.model is None,
        }
        for part in rounds:
            start = time.perf_counter()
            result = await service.call("compact", params | {"messages": [record.raw for record in part]})
            warnings += (
                w["message"] for w in result["warnings"] if w["code"] in ("model-failed", "over-budget")
            )
        if names := ", ".join(result["standIns"]):
            warnings.append(
                f"it had nothing to show, or no model, so built-in sections stood in and are scored: {names}"
            )
        return result, time.perf_counter() - start


def _copy_spec(trial: Trial, folder: Path) -> None:
    """With the files that it shows, but none of its artifacts, which would hold other conversations."""
    spec = trial.resolved.spec
    shown = {source.source for source in spec.sources} - {e.persist for e in spec.extracts.values()}
    for path in filter(None, [*trial.resolved.files, *shown]):
        if (original := trial.workspace.path(path)).is_file():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(original, folder / path)


def _tail(records: Sequence[Record], tokens: int) -> str:
    text = plain_text(records)
    starts = range(max(0, len(text) - tokens * MOST_CHARS_PER_TOKEN), len(text) + 1, _TAIL_STEP_CHARS)
    fitting = bisect_left(starts, True, key=lambda start: count(text[start:]) <= tokens)
    return text[starts[fitting] :] if fitting < len(starts) else ""
