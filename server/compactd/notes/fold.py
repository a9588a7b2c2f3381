"""Refining a spec's model extracts over a history, in as few requests as fit."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import accumulate

from msgspec import Struct
from msgspec.structs import replace

from compactd.conversation.refs import Cited
from compactd.memo import Memo
from compactd.notes.asking import Asker
from compactd.notes.ballot import Ballot, Sentences
from compactd.notes.chunks import Chunk, Chunker
from compactd.notes.entries import entries
from compactd.notes.grounding import Grounds
from compactd.notes.model import Fault, ModelError, Prompt
from compactd.notes.progress import FoldProgress
from compactd.notes.prompt import ballot_request, build_request, token_limits
from compactd.notes.task import Task
from compactd.notes.window import METER, Window
from compactd.summary.facts.events import Events
from compactd.summary.fitting.fill import capped
from compactd.summary.fitting.notes import NotesView
from compactd.summary.fitting.section import Section
from compactd.summary.importance import Importance
from compactd.summary.instructions.candidates import Candidate
from compactd.summary.instructions.choice import Choice
from compactd.text import Json, head_and_tail, to_json
from compactd.tokens.counting import count

_SMALLEST_EXCERPT = 120
_MOST_HALVINGS = 5
# What the words around the previous notes take.
_STATE_FRAME_TOKENS = 260
# A model overlooks sentences in a longer list. A follow-up's context is nearly full already.
_BALLOT_TOKENS, _FOLLOW_UP_BALLOT_TOKENS = 24_000, 6_000


class Job(Struct, frozen=True):
    tasks: tuple[Task, ...]
    previous: dict[str, Json]
    messages: Sequence[Cited]
    grounds: Grounds
    # The user's, from the whole conversation; none if the spec shows no instructions.
    sentences: Sequence[Candidate]
    choice: Choice
    focus: str
    most_requests: int
    reserve: int
    # The model can be asked on top of a context that shows all of the messages.
    may_follow_up: bool = False


class FoldCache:
    """Finished chunks, by everything that they depend on. A longer history finds those of its beginning."""

    def __init__(self) -> None:
        self.finished: Memo[int, FoldProgress] = Memo(256)
        self.locks: Memo[int, asyncio.Lock] = Memo(64)


async def fold(job: Job, asker: Asker, cache: FoldCache, report: Callable[[int, int], None]) -> FoldProgress:
    """It ends by the deadline; a failure is part of the result. `report` gets each chunk and the total."""
    # A task's length follows the margin, which must not cost a cached reply.
    tasks = tuple(replace(task, tokens=0) for task in job.tasks)
    question = hash((asker.model.name, tasks, to_json([job.previous, job.choice.stored]), job.focus))
    keys = list(accumulate(job.messages, lambda key, m: hash((key, m.ref, m.message.text)), initial=question))
    run, progress = _Fold(job, asker, report), FoldProgress(job.previous, job.choice)
    try:
        # A `compact` that follows a running `preview` waits for its chunks rather than paying for them again.
        async with asyncio.timeout_at(asker.deadline), cache.locks.setdefault(keys[:2][-1], asyncio.Lock()):
            progress = next(filter(None, (cache.finished.get(key) for key in reversed(keys))), progress)
            while progress.position < len(job.messages) and len(progress.failures) < len(job.tasks):
                progress = await run.step(progress)
                if not progress.failures:
                    cache.finished[keys[progress.position]] = progress
    except (ModelError, TimeoutError) as error:
        failures = {task.name: str(error) or asker.too_late for task in job.tasks}
        return FoldProgress({}, job.choice, failures=failures)
    if progress.state and not progress.has_offered_all:
        progress = replace(progress, choice=await run.choose(progress.choice), has_offered_all=True)
        if not progress.failures:
            cache.finished[keys[-1]] = progress
    return progress


class _Fold:
    def __init__(self, job: Job, asker: Asker, report: Callable[[int, int], None]) -> None:
        self._job, self._asker, self._report = job, asker, report
        self._tasks = job.tasks
        self._window = Window.of(asker.model, job.reserve)
        self._state_room = METER.plain(self._window.output)
        self._focus = head_and_tail(job.focus, max(200, self._window.input // 8))
        # Lowered when the model turns out to take less than its window promised.
        self._most_room = self._window.input
        self._chunker: Chunker | None = None
        self._done = 0
        self._may_follow_up = job.may_follow_up

    async def step(self, progress: FoldProgress) -> FoldProgress:
        self._tasks = tuple(task for task in self._job.tasks if task.name not in progress.failures)
        if self._may_follow_up:
            # It is tried once. It fails if the context is full, or if the model goes back to its tools.
            self._may_follow_up = False
            with suppress(ModelError):
                chunk = await asyncio.to_thread(self._rest, progress)
                if (whole := await self._read(progress, chunk, follow_up=True)).state:
                    return whole
        for _ in range(_MOST_HALVINGS):
            chunk = await asyncio.to_thread(self._next_chunk, progress)
            try:
                return await self._read(progress, chunk)
            except ModelError as error:
                self._halve(error, count(chunk.text))
        return await self._read(progress, await asyncio.to_thread(self._next_chunk, progress))

    async def choose(self, choice: Choice) -> Choice:
        """Offers the sentences that are left, in requests of their own. What a failure leaves waits."""
        sentences = Sentences(self._job.sentences, choice)
        frame = self._window.room_beside(ballot_request(Ballot((), ()), self._window.output))
        with suppress(ModelError, TimeoutError):
            async with asyncio.timeout_at(self._asker.deadline):
                while ballot := await asyncio.to_thread(
                    sentences.ballot, min(frame, self._most_room, _BALLOT_TOKENS)
                ):
                    try:
                        checked = await self._asker.ask(ballot_request(ballot, self._window.output), {})
                    except ModelError as error:
                        self._halve(error, count(ballot.text))
                        continue
                    if not sentences.take(ballot, checked.answers):
                        break
        return sentences.choice

    def _halve(self, error: ModelError, size: int) -> None:
        if error.fault is not Fault.OVERFLOW or size // 2 < _SMALLEST_EXCERPT:
            raise error
        self._most_room, self._chunker = size // 2, None

    async def _read(self, progress: FoldProgress, chunk: Chunk, follow_up: bool = False) -> FoldProgress:
        self._report(progress.chunks + 1, progress.chunks + 1 + chunk.following)
        shown, sentences = self._bounded(progress.state), Sentences(self._job.sentences, progress.choice)
        request, ballot = await asyncio.to_thread(self._with_ballot, shown, chunk, sentences, follow_up)
        checked = await self._asker.ask(request, progress.state)
        if ballot:
            sentences.take(ballot, checked.answers)
        instructions = [each.text for each in self._job.sentences if sentences.choice.holds(each)]
        numbered = entries(self._tasks, shown)
        advanced = await asyncio.to_thread(
            progress.after, self._tasks, chunk, checked, numbered, self._job.grounds, instructions
        )
        if not advanced.state:
            # A model that failed at the notes is not believed about the sentences either.
            return advanced
        self._done += 1
        return replace(advanced, choice=sentences.choice, has_offered_all=ballot is not None)

    def _with_ballot(
        self, state: dict[str, Json], chunk: Chunk, sentences: Sentences, follow_up: bool
    ) -> tuple[Prompt, Ballot | None]:
        """The last request has the sentences too, if it holds them all."""
        excerpt, read = None if follow_up else chunk.text, count(chunk.text)
        room = _FOLLOW_UP_BALLOT_TOKENS if follow_up else min(_BALLOT_TOKENS, self._most_room - read)
        ballot = sentences.ballot(room) if chunk.end == len(self._job.messages) else None
        if ballot and len(ballot.offered) == len(sentences.waiting):
            request = build_request(
                self._tasks, state, excerpt, self._focus, self._window.output, read, ballot
            )
            if self._window.room_beside(request) >= 0:
                return request, ballot
        return build_request(self._tasks, state, excerpt, self._focus, self._window.output, read), None

    def _rest(self, progress: FoldProgress) -> Chunk:
        """What a follow-up is about. It is not sent, and serves to judge the reply."""
        room = self._window.input
        return Chunker(list(Events().read(self._job.messages)), room).next_chunk(progress.position, room, 1)

    def _next_chunk(self, progress: FoldProgress) -> Chunk:
        room = min(self._room_beside(self._bounded(progress.state)), self._most_room)
        if not self._chunker:
            least_room = min(self._room_beside({}) - self._state_room - _STATE_FRAME_TOKENS, room)
            if least_room < _SMALLEST_EXCERPT:
                window = self._asker.model.context_window
                raise ModelError(f"a window of {window:,} is too small for this spec")
            self._chunker = Chunker(list(Events().read(self._job.messages)), least_room)
        return self._chunker.next_chunk(progress.position, room, max(1, self._job.most_requests - self._done))

    def _room_beside(self, state: dict[str, Json]) -> int:
        return self._window.room_beside(
            build_request(self._tasks, state, "", self._focus, self._window.output)
        )

    def _bounded(self, state: dict[str, Json]) -> dict[str, Json]:
        """As much of the state as may be shown. Entries that are not are carried on all the same."""
        if count(to_json(state)) <= self._state_room:
            return state
        limits = token_limits(self._tasks, self._state_room)
        sections = [Section(name, state[name], NotesView()) for name in limits if name in state]
        return {
            section.name: capped(section, limits[section.name], Importance("")).data for section in sections
        }
