"""What a summary needs from outside the conversation: git, files, and what the host has written.

Text from a file or from git is redacted here.
"""

import json
import os
from pathlib import Path

from msgspec.structs import fields, replace

from compactd.archive.artifacts import read_artifact, read_source
from compactd.archive.database import Database
from compactd.archive.forgetting.sieve import Sieve
from compactd.compaction import redacted
from compactd.conversation.model import Transcript, UserMessage
from compactd.conversation.paths import within
from compactd.errors import InputError, Warnings
from compactd.git.checkout import checkouts_of
from compactd.git.working_tree import WorkingTree, working_tree
from compactd.spec.model import Spec
from compactd.summary.facts.model import Facts
from compactd.summary.inputs import HostSummary, Observations
from compactd.text import Json, map_strings, well_formed
from compactd.workspace import Workspace


def shared_artifact(workspace: Workspace, path: str) -> Json:
    return redacted.value(read_artifact(workspace, path))


def files_of(database: Database, spec: Spec, warnings: Warnings) -> Observations:
    """The files that the spec shares, and those that it shows and does not write."""
    parsed: dict[str, Json] = {}
    texts: dict[str, str] = {}
    written = {extract.persist: extract.scope == "project" for extract in spec.extracts.values()}
    for path in dict.fromkeys([*written, *(source.source for source in spec.sources)]):
        text = ""
        try:
            if written.get(path):
                parsed[path] = shared_artifact(database.workspace, path)
            elif path not in written and database.workspace.has(path):
                text = read_source(database, path)
                parsed[path] = redacted.value(json.loads(text, parse_constant=lambda _: None))
        except InputError as error:
            warnings.add("unreadable-source", str(error))
        except (ValueError, RecursionError):
            texts[path] = redacted.text(text.replace("\r\n", "\n")).strip()
    return Observations(json_files=parsed, text_files=texts)


def tree_of(workspace: Workspace, sieve: Sieve, facts: Facts, is_live: bool) -> WorkingTree | None:
    """Only the project's own. A conversation that names no directory is here if a host has just sent it."""
    project = workspace.project.checkout
    directory = facts.directory or (workspace.root.as_posix() if is_live else "")
    if not project or not os.path.isabs(directory) or not os.path.isdir(directory):
        return None
    checkout = next(iter(checkouts_of(Path(os.path.realpath(directory), ".git"))), None)
    if not checkout or checkout.common != project.common:
        return None
    # A relative path may have been meant from another folder, so only absolute ones are looked for.
    tree = working_tree(checkout, facts.began, (within("", path) for path in facts.files))
    if not tree:
        return None

    def safe(text: str) -> str:
        return redacted.text(sieve.text(well_formed(text)))

    texts = {each.name: getattr(tree, each.name) for each in fields(tree) if each.name != "exists"}
    return replace(tree, **{name: map_strings(value, safe) for name, value in texts.items()})


def host_summary_of(transcript: Transcript) -> HostSummary:
    if not (compaction := transcript.compaction):
        return HostSummary()
    since = [message for record in transcript.records[compaction.position :] for message in record.messages]
    has_gone_on = any(message.calls or message.role in ("user", "assistant") for message in since)
    return HostSummary(
        compaction.summary, sum(isinstance(each, UserMessage) for each in since), not has_gone_on
    )
