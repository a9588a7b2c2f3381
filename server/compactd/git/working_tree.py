"""The state of a working tree, as git has it now."""

import os
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from compactd.git.checkout import Checkout
from compactd.git.repository import opened

if TYPE_CHECKING:
    import pygit2

_MOST_COUNTED = 1_000
# What git keeps in its folder while each is under way.
_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply/applying": "`git am`",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}


class WorkingTree(Struct):
    root: str
    # Empty if no branch is checked out.
    branch: str = ""
    upstream: str = ""
    ahead: int = 0
    behind: int = 0
    operation: str = ""
    # Each is a short hash and a subject, newest first. With no new commit, there is only the latest.
    commits: list[str] = []
    new_commits: int = 0
    has_more_commits: bool = False
    stashes: list[str] = []
    conflicts: list[str] = []
    staged: list[str] = []
    changed: list[str] = []
    deleted: list[str] = []
    # Only their filter could tell whether these differ, and it is not run.
    touched: list[str] = []
    untracked: list[str] = []
    # For each path asked about that is in the tree, whether it is there.
    exists: Mapping[str, bool] = {}


def working_tree(checkout: Checkout, since: int | None, paths: Iterable[str] = ()) -> WorkingTree | None:
    """None if git cannot tell. Commits are new from `since`, in milliseconds."""
    import pygit2

    root = checkout.root.as_posix()
    tree = WorkingTree(
        root, exists={path: os.path.lexists(path) for path in paths if path.startswith(f"{root}/")}
    )
    try:
        repository = opened(checkout)
        _add_branch(tree, repository)
        _add_files(tree, repository)
        if not repository.head_is_unborn:
            _add_commits(tree, repository, since)
        tree.stashes = [stash.message or "" for stash in repository.listall_stashes()]
    except (pygit2.GitError, OSError, ValueError, KeyError):
        return None
    own = Path(repository.path)
    tree.operation = next((name for file, name in _OPERATIONS.items() if (own / file).exists()), "")
    return tree


def _add_branch(tree: WorkingTree, repository: "pygit2.Repository") -> None:
    if repository.head_is_detached:
        return
    tree.branch = str(repository.references["HEAD"].target).removeprefix("refs/heads/")
    branch = repository.branches.local.get(tree.branch)
    if branch is not None and (upstream := branch.upstream) is not None:
        tree.upstream = upstream.shorthand
        tree.ahead, tree.behind = repository.ahead_behind(branch.target, upstream.target)


def _add_files(tree: WorkingTree, repository: "pygit2.Repository") -> None:
    from pygit2.enums import FileStatus

    staged = (
        FileStatus.INDEX_NEW
        | FileStatus.INDEX_MODIFIED
        | FileStatus.INDEX_DELETED
        | FileStatus.INDEX_TYPECHANGE
    )
    # To libgit2, the files that a sparse checkout leaves out look deleted.
    is_sparse = "core.sparseCheckout" in repository.config and repository.config.get_bool(
        "core.sparseCheckout"
    )
    for path, status in sorted(repository.status(untracked_files="normal").items()):
        if status & FileStatus.CONFLICTED:
            tree.conflicts.append(path)
            continue
        if status & staged:
            tree.staged.append(path)
        if status & FileStatus.WT_NEW:
            tree.untracked.append(path)
        elif status & FileStatus.WT_DELETED and not is_sparse:
            tree.deleted.append(path)
        elif status & (FileStatus.WT_MODIFIED | FileStatus.WT_TYPECHANGE):
            (tree.touched if repository.get_attr(path, "filter") else tree.changed).append(path)


def _add_commits(tree: WorkingTree, repository: "pygit2.Repository", since: int | None) -> None:
    """Along first parents, so that what a merge brought in is one commit."""
    walker = repository.walk(repository.head.target)
    walker.simplify_first_parent()
    for commit in islice(walker, _MOST_COUNTED):
        is_new = since is not None and commit.commit_time >= since // 1000
        if is_new or not tree.commits:
            tree.commits.append(f"{str(commit.id)[:7]} {commit.message.strip().partition(chr(10))[0]}")
        if not is_new:
            return
        tree.new_commits += 1
    tree.has_more_commits = tree.new_commits == _MOST_COUNTED
