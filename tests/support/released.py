"""The compactd that wrote store format 1, from this repository's history."""

import io
import os
import subprocess
import tarfile

from support import needs

COMMIT = "c0e881e"


def environment(folder):
    """Unpacks it in `folder`, and gives the environment in which `python -m compactd` is that version."""
    command = [needs.program("git"), "archive", COMMIT, "server", "specs"]
    done = subprocess.run(command, cwd=needs.REPOSITORY, capture_output=True)
    if done.returncode:
        needs.missing(f"needs the commit {COMMIT} in the repository's history")
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extractall(folder, filter="data")
    return {"PATH": os.environ["PATH"], "HOME": str(folder), "PYTHONPATH": str(folder / "server")}
