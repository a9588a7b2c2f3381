"""Bringing a spec's model extracts up to date with a conversation."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from compactd.api.params import ConversationParams
from compactd.api.results import Strategy
from compactd.errors import InputError
from compactd.extract.facts import EARLIER_SUMMARY, Facts
from compactd.redaction import redact
from compactd.service.conversation import Conversation, archived_segment
from compactd.service.scope import Scope
from compactd.spec.model import Spec
from compactd.store.artifacts import merged, read_artifact
from compactd.store.model import ModelValue, Segment
from compactd.summarize.asking import Asker
from compactd.summarize.backends import direct_model
from compactd.summarize.backends.host import HostedModel
from compactd.summarize.fold import Job, fold
from compactd.summarize.grounding import Grounds
from compactd.summarize.model import Model, Usage
from compactd.summarize.prompt import Task
from compactd.summarize.providers import named_model
from compactd.text import Json, head, plural, strings
from compactd.transcript.model import (
    Message,
    SummaryMessage,
)

_REMOVALS_NAMED = 5


def choose_model(scope: Scope, params: ConversationParams) -> Model | None:
    """The most specific choice wins. No failure ever leads to another provider."""
    options, host = scope.process.options, scope.process.host
    if params.host_model and host:
        return HostedModel(params.host_model, host.ask)
    if options.model:
        return direct_model(options.model)
    if scope.settings.model:
        try:
            return direct_model(named_model(scope.settings.model))
        except InputError as error:
            if not (options.host_model and scope.settings.model == "cheap"):
                scope.warnings.add("model-unavailable", f"The 'model' setting is not used: {error}")
    return HostedModel(options.host_model, host.ask) if options.host_model and host else None


@dataclass
class Notes:
    """The model extracts of one compaction."""

    spec: Spec
    conversation: Conversation
    segment: Segment
    facts: Facts
    focus: str
    # Those of other specs travel on too, so that switching back loses nothing.
    values: dict[str, ModelValue] = field(init=False)
    failures: dict[str, str] = field(default_factory=dict)
    strategy: Strategy = "mechanical"
    usage: Usage = field(default_factory=Usage)

    def __post_init__(self) -> None:
        lineage, again = self.conversation.lineage, self.conversation.superseded
        self.values = dict(lineage[-1].model_values) if lineage else {}
        if again and again.focus == self.focus and again.spine == [r.key for r in self.segment.spoken]:
            self.values |= again.model_values
        self.tasks = tuple(
            Task(name, extract.description, extract.format, extract.max_tokens)
            for name, extract in self.spec.extracts.items()
            if extract.strategy == "llm"
        )
        self._archived = sum(len(checkpoint.spine) for checkpoint in lineage)
        self._end = self._archived + len(self.segment.spoken)
        self._earlier = next(iter(self.facts.data(EARLIER_SUMMARY)), {"text": "", "ref": ""})

    @property
    def current(self) -> dict[str, ModelValue]:
        """The values that have this spec's shapes."""
        known = ((task, self.values.get(task.name)) for task in self.tasks)
        return {task.name: value for task, value in known if value and value.format == task.format}

    @property
    def behind(self) -> list[str]:
        """The extracts that do not account for every message."""
        wanted = self._end, self._earlier["ref"]
        fresh = {name for name, value in self.current.items() if (value.covers, value.seed) == wanted}
        return [task.name for task in self.tasks if task.name not in fresh]

    @property
    def holds_earlier_summary(self) -> bool:
        seeds = [value.seed for value in self.current.values()]
        return bool(seeds) and seeds == [self._earlier["ref"]] * len(self.tasks)

    async def refine(self, scope: Scope, model: Model, seconds: float) -> None:
        self.strategy = "single"
        if not self.behind:
            return
        asker = Asker(model, seconds)
        job = await asyncio.to_thread(self._job, scope)

        def report(chunk: int, chunks: int) -> None:
            scope.report(f"Asking the model, part {chunk} of {chunks}", 10 + 85 * (chunk - 1) // chunks)

        outcome = await fold(job, asker, scope.process.folds, report)
        self.usage, self.failures = asker.usage, outcome.failures
        grounded = await asyncio.to_thread(self._grounded, scope, job, outcome.values)
        for task in (task for task in self.tasks if task.name in grounded):
            self.values[task.name] = ModelValue(
                grounded[task.name], self._end, self._earlier["ref"], task.format
            )
        if self.failures:
            self.strategy = "fallback"
            scope.warnings.add("model-failed", f"No new value for {', '.join(self.failures)}: {self.reason}")
        elif outcome.chunks > 1:
            self.strategy = "fold"
        if asker.usage.requests:
            scope.process.breaker = scope.process.breaker.after(
                failed=not outcome.values, now=time.monotonic()
            )

    @property
    def reason(self) -> str:
        return "; ".join(dict.fromkeys(self.failures.values()))

    def _job(self, scope: Scope) -> Job:
        current, conversation = self.current, self.conversation
        # An extract that failed, was skipped or is new to the session catches up from the archive.
        start = min(current[task.name].covers if task.name in current else 0 for task in self.tasks)
        seed = "" if self.holds_earlier_summary else self._earlier["text"]
        compaction = conversation.transcript.compaction
        if compaction and compaction.summary and compaction.first_kept > conversation.first_new:
            # The host has paid for a summary of these already.
            covered = conversation.records[conversation.first_new : compaction.first_kept]
            if (covers := self._archived + sum(not record.is_frame for record in covered)) > start:
                start, seed = covers, compaction.summary
        messages: list[Message] = [SummaryMessage(seed)] if seed else []
        messages += self._messages_from(scope, start)
        previous = {name: value.value for name, value in current.items()}
        for task in (task for task in self.tasks if self.spec.extracts[task.name].scope == "project"):
            with suppress(InputError):
                shared = read_artifact(scope.workspace, self.spec.extracts[task.name].persist)
                previous |= {} if shared is None else {task.name: merged(shared, previous.get(task.name))}
        settings = scope.settings
        return Job(
            self.tasks,
            previous,
            messages,
            self.focus,
            settings.max_summarizer_chunks,
            settings.reserve_tokens,
        )

    def _messages_from(self, scope: Scope, start: int) -> list[Message]:
        records, position = [], 0
        for checkpoint in self.conversation.lineage:
            if position + len(checkpoint.spine) > start and (
                old := archived_segment(scope, checkpoint.segment)
            ):
                records += old.spoken[max(0, start - position) :]
            position += len(checkpoint.spine)
        records += self.segment.spoken[max(0, start - position) :]
        return [message for record in records for message in record.messages]

    def _grounded(self, scope: Scope, job: Job, values: dict[str, Json]) -> dict[str, Json]:
        if not values:
            return {}
        # What an earlier note or summary says of the user was checked then, or cannot be now.
        summaries = [message.text for message in job.messages[:1] if isinstance(message, SummaryMessage)]
        said = [*self.facts.user_texts, self.focus, *summaries, *strings(job.previous)]
        shown = [self.facts.data("file-awareness"), [task.description for task in job.tasks]]
        grounds = Grounds(job.messages, said, shown)
        grounded = {name: grounds.grounded(value) for name, value in values.items()}
        if grounds.removed:
            scope.warnings.add("ungrounded", _removal_message(list(dict.fromkeys(grounds.removed))))
        return grounded


def _removal_message(removed: Sequence[str]) -> str:
    named = ", ".join(head(redact(text), 80) for text in removed[:_REMOVALS_NAMED])
    count = plural(len(removed), "path or quotation", "paths or quotations")
    return f"Removed {count} that the transcript does not contain: {named}"
