"""`forget`. The package `archive.forgetting` says how it works."""

import asyncio
from collections.abc import Mapping

from compactd.api.archive import ForgetParams, ForgetResult
from compactd.api.base import milliseconds
from compactd.archive.artifacts import write_artifacts
from compactd.archive.database import Database
from compactd.archive.forgetting import subjects
from compactd.archive.forgetting.erasure import Erasure
from compactd.archive.forgetting.fingerprint import skeleton
from compactd.archive.forgetting.report import report
from compactd.archive.forgetting.subjects import Subject
from compactd.archive.history import History
from compactd.archive.inventory import Inventory
from compactd.errors import InputError
from compactd.service.preview import made_again
from compactd.service.scope import Scope, uninterrupted


async def forget(scope: Scope, params: ForgetParams) -> ForgetResult:
    subject = _subject(params)
    if params.allow:
        return await uninterrupted(lambda: _allow(scope.history.database, subject.text or "", params.confirm))
    # A bad subject must be refused before a store is created.
    if not (params.confirm and scope.history.database.exists()):
        erasure, inventory = await asyncio.to_thread(_erase, scope.history, subject, confirm=False)
    if params.confirm:
        erasure, inventory = await uninterrupted(lambda: _erase(scope.history, subject, confirm=True))
        await _make_files_again(scope, erasure.files.to_make_again)
    return report(params, erasure, inventory, scope.warnings)


def _erase(history: History, subject: Subject, *, confirm: bool) -> tuple[Erasure, Inventory]:
    if confirm:
        history.archive.write_waiting()
    found = subjects.forget(subject, history.database, history.warnings, confirm=confirm)
    history.catch_up()
    return found


def _subject(params: ForgetParams) -> Subject:
    if params.text is not None and not skeleton(params.text.lstrip("\ufeff")):
        raise InputError("text: it is empty, or has only quotes and marks, which are not compared")
    return Subject(
        params.text and params.text.lstrip("\ufeff").strip(),
        params.ref and params.ref.strip(),
        params.session_id,
        None if params.before is None else milliseconds(params.before),
    )


def _allow(database: Database, text: str, confirm: bool) -> ForgetResult:
    found = subjects.allow(database, text, confirm=confirm)
    outcome = (
        "Later messages may hold the text again." if confirm else "The text is erased from later messages."
    )
    text = outcome if found else "That text is not among the forgotten ones."
    return ForgetResult(matches=found, removed=found * confirm, text=text)


async def _make_files_again(scope: Scope, made_by: Mapping[str, str]) -> None:
    for checkpoint_id in set(made_by.values()):
        for checkpoint in scope.history.archive.up_to(checkpoint_id).lineage[-1:]:
            _, artifacts = await made_again(scope, checkpoint)
            wanted = [each for each in artifacts if made_by.get(each.path) == checkpoint_id]
            await asyncio.to_thread(
                write_artifacts,
                scope.history.database,
                wanted,
                scope.warnings,
                scope.history.sieve.generation,
            )
