"""What compactd reads from git's files, beside what real git says."""

import random

import pytest

from compactd.errors import InputError
from compactd.git.ignore import exact_pattern
from compactd.git.repository import repositories_of
from support.git import git
from support.specs import write


@pytest.mark.parametrize("hashing", ["sha1", "sha256"])
@pytest.mark.parametrize("layout", ["--index-version=2", "--index-version=4", "--split-index"])
def test_every_layout_of_the_index_gives_the_names_that_git_lists(workspace, hashing, layout):
    git(workspace, "init", "--quiet", f"--object-format={hashing}")
    git(workspace, "config", "splitIndex.maxPercentChange", "100")
    for name in [*(f"d/many/{n:03}" for n in range(200)), f"d/{'long' * 50}/é 한", "d/Upper", "other"]:
        write(workspace, name, "")
    git(workspace, "add", "--all")
    git(workspace, "update-index", *layout.split("="))
    git(workspace, "rm", "--cached", "--quiet", "d/many/0*", "d/many/1[0-4]*", "d/many/177")
    git(workspace, "add", "--intent-to-add", write(workspace, "d/later", ""))

    (repository,) = repositories_of(workspace / "d")

    listed = git(workspace, "ls-files", "-z", "d").lower().split("\0")[:-1]
    assert repository.tracked_from(workspace / "d") == sorted(name[1:] for name in listed)
    assert len(listed) == 52


def test_a_damaged_index_is_named_and_not_taken_for_an_empty_one(workspace):
    git(workspace, "init", "--quiet")
    write(workspace, ".git/index", "DIRC")

    with pytest.raises(InputError, match="index: cannot tell which files git tracks"):
        repositories_of(workspace / "a")[0].tracked_from(workspace / "a")


PATHS = ["a.json", "out/a.json", "out/deep/a.json", "out/deep/b.txt", "Out/é.json", "deep/out/[a] b.json"]
PLAIN = "* *.json out out/ /out out/* out/** **/deep **/a.json out/**/a.json deep/ /a.json */ b.* #*".split()
UNUSUAL = [
    "[[:alpha:]].json",
    "[oO]ut/",
    "?.json",
    "??.json",
    "ou**/a.json",
    "OUT/",
    "\\[a]*",
    "out\\/a.json",
]


@pytest.mark.parametrize("patterns", [PLAIN, PLAIN + UNUSUAL], ids=["plain", "unusual"])
def test_a_file_is_called_ignored_only_if_git_ignores_it(workspace, patterns):
    git(workspace, "init", "--quiet")
    (repository,), chance = repositories_of(workspace / "a"), random.Random(1)
    paths = [path for path in PATHS if patterns != PLAIN or path.islower()]
    for path in paths:
        write(workspace, path, "")
    for _ in range(120):
        for file in (".git/info/exclude", ".gitignore", "out/.gitignore"):
            lines = [chance.choice(["", "!"]) + chance.choice(patterns) for _ in range(chance.randrange(4))]
            write(workspace, file, chance.choice(["", "\ufeff"]) + chance.choice(["\n", " \r\n"]).join(lines))
        said = git(workspace, "check-ignore", "-z", "--stdin", stdin="\0".join(paths), check=False)

        ours, gits = (
            {path for path in paths if repository.ignores(workspace / path)},
            {*said.split("\0")[:-1]},
        )
        assert ours == gits if patterns == PLAIN else ours <= gits


def test_an_exact_pattern_matches_its_path_alone(workspace):
    git(workspace, "init", "--quiet")
    name, other = "#d/[a] *?.json", "#d/a bc.json"
    write(workspace, ".git/info/exclude", exact_pattern(name))

    assert git(workspace, "check-ignore", name, other).splitlines() == [name]
    assert repositories_of(workspace / name)[0].ignores(workspace / name)
