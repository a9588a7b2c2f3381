"""Things that a user's machine may lack. CI provides them all, and there a missing one is a failure."""

import os
import shutil
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]
SAMPLE = REPOSITORY / "docs" / "synthetic-session.jsonl"


def missing(reason):
    (pytest.fail if os.environ.get("COMPACTD_TEST_ALL") else pytest.skip)(reason)


def program(name):
    return shutil.which(name) or missing(f"needs '{name}' on PATH")


def variable(name, what):
    return os.environ.get(name) or missing(f"set {name} to {what}")


def corpus():
    return Path(variable("COMPACTD_CORPUS", "a folder of real transcripts, with a folder for each format"))
