"""A folder that a server may not write to."""

import contextlib
import ctypes
import os


def as_ordinary_user():
    """Root may write anywhere, until it gives up that capability."""
    if os.geteuid() == 0:
        drop_from_bounding_set, override_permissions = 24, 1
        ctypes.CDLL(None).prctl(drop_from_bounding_set, override_permissions)


@contextlib.contextmanager
def read_only(folder):
    paths = [folder, *folder.rglob("*")]
    for path in paths:
        path.chmod(0o500)
    try:
        yield
    finally:
        for path in paths:
            path.chmod(0o700)
