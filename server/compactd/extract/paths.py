"""One file, named in several ways."""

import posixpath
from collections import Counter
from collections.abc import Iterable


def spellings(paths: Iterable[str]) -> dict[str, str]:
    """Map each path to one spelling of its file: the relative one, where the agent used both."""
    normal = {path: posixpath.normpath(path) if "./" in path else path for path in paths}
    relative: dict[str, list[str]] = {}
    for path in set(normal.values()):
        if not path.startswith("/"):
            relative.setdefault(path.rpartition("/")[2], []).append(path)
    # The project's root is the prefix that most often turns a relative path into an absolute one.
    roots = Counter(
        path.removesuffix(twin)
        for path in sorted(set(normal.values()))
        if path.startswith("/")
        for twin in relative.get(path.rpartition("/")[2], ())[:20]
        if path.endswith(f"/{twin}")
    )
    if not roots:
        return normal
    root = min(roots, key=lambda root: (-roots[root], root))
    known = {twin for twins in relative.values() for twin in twins}
    return {
        path: short if (short := full.removeprefix(root)) in known else full for path, full in normal.items()
    }
