"""The state of the working tree, as git gives it; and the places that the work was in."""

from collections.abc import Iterator

from compactd.git.working_tree import WorkingTree
from compactd.patterns import lazy_pattern
from compactd.summary.facts.model import Said
from compactd.summary.facts.plans import PROPOSAL, READ
from compactd.summary.sections.base import Viewpoint
from compactd.summary.sections.evidence import listed
from compactd.text import head, plural

_MOST_PATHS, _MOST_COMMITS, _MOST_STASHES, _MOST_PLACES, _SUBJECT_CHARS = 10, 6, 3, 5, 90
_MAY_SWITCH = lazy_pattern(r"\b(?:checkout|switch)\b")


def branch_of(viewpoint: Viewpoint) -> str:
    """Git's word; or else the host's, unless a later command may have changed it."""
    latest, tree = viewpoint.latest, viewpoint.observations.tree
    if tree:
        return tree.branch
    later = (
        run
        for run in (*latest.runs.values(), *latest.actions.values())
        if run.position > latest.branch_position
    )
    return "" if any(_MAY_SWITCH.search(run.call) for run in later) else latest.branch


def state_lines(viewpoint: Viewpoint) -> Iterator[str]:
    latest, paths = viewpoint.latest, viewpoint.paths
    if tree := viewpoint.observations.tree:
        yield "\n".join(_tree_lines(tree))
    elif latest.directory or branch_of(viewpoint):
        known = (("directory", latest.directory), ("branch", branch_of(viewpoint)))
        yield "The host last recorded: " + ", ".join(f"{name} {value}" for name, value in known if value)
    for goal in [each for each in latest.requests if each.via == "goal"][-1:]:
        if goal not in viewpoint.task:
            yield f"The user set a goal in [{goal.turn}]."
    for path, plan in plans_in_use(viewpoint)[-1:]:
        place = "" if path == PROPOSAL else f" in {paths.relative(path)}"
        yield f"Plan{place}: {plan.source} in [{plan.turn}] ({plan.ref})."
    if places := working_places(viewpoint):
        yield f"Files last worked in, newest first: {'; '.join(places.values())}"


def plans_in_use(viewpoint: Viewpoint) -> list[tuple[str, Said]]:
    """The agent's own, and one that it read at the start or for the task in hand."""
    plans = viewpoint.facts.plans.items()
    since = viewpoint.task[0].turn if viewpoint.task else viewpoint.facts.events.turn
    read = [pair for pair in plans if pair[1].source == READ and not 1 < pair[1].turn < since]
    return [pair for pair in plans if pair[1].source != READ or pair in read[-1:]]


def working_places(viewpoint: Viewpoint) -> dict[str, str]:
    """By path. Finding these again is what an agent spends its first steps on."""
    facts, task, places = viewpoint.facts, viewpoint.task, dict[str, str]()
    since = task[0].position if task and not viewpoint.has_tail else facts.events.position
    for path, use in reversed(facts.files.items()):
        if max(use.read, use.written) <= since or len(places) == _MOST_PLACES:
            break
        if not use.is_removed and not viewpoint.paths.is_scratch(path):
            ways = {use.read: f"read lines {use.lines}" if use.lines else "read", use.written: "edited"}
            told = ", then ".join(way for position, way in sorted(ways.items()) if position > since)
            name = viewpoint.paths.short(path) if use.written else viewpoint.paths.relative(path)
            places.setdefault(viewpoint.paths.relative(path), f"{name} ({told})")
    return places


def _tree_lines(tree: WorkingTree) -> Iterator[str]:
    place = f"on branch {tree.branch}" if tree.branch else "on no branch"
    if tree.upstream:
        place += f", {tree.ahead} ahead of {tree.upstream} and {tree.behind} behind, as last fetched"
    elif tree.branch:
        place += ", with no upstream"
    yield f"Git, asked as this summary was made: {tree.root} is {place}."
    if tree.operation:
        yield f"A {tree.operation} is under way."
    groups = {
        "In conflict": tree.conflicts,
        "Staged": tree.staged,
        "Changed, not staged": tree.changed,
        "Deleted, not staged": tree.deleted,
        "Touched, and perhaps changed": tree.touched,
        "Untracked": tree.untracked,
    }
    yield from (f"{name}: {listed(paths, _MOST_PATHS)}" for name, paths in groups.items() if paths)
    if not any(groups.values()):
        yield "No changed or untracked files."
    commits = "; ".join(head(commit, _SUBJECT_CHARS) for commit in tree.commits[:_MOST_COMMITS])
    if tree.new_commits:
        count = "At least " * tree.has_more_commits + plural(tree.new_commits, "commit")
        yield f"{count} dated since the conversation began, newest first: {commits}" + "; …" * (
            tree.new_commits > _MOST_COMMITS
        )
    elif commits:
        yield f"Latest commit: {commits}"
    if tree.stashes:
        yield f"Stashes: {listed([head(each, _SUBJECT_CHARS) for each in tree.stashes], _MOST_STASHES)}"
