"""Which project a folder belongs to, and where that project's archive is.

A repository is named by a random id in git's common folder, so that its worktrees share an archive, a rename
keeps it and a clone starts empty. Until the id is written, or with no repository, the path is the name.
"""

import hashlib
import os
import secrets
from contextlib import suppress
from pathlib import Path

import platformdirs
from msgspec import Struct, field

from compactd.errors import StoreError
from compactd.git.checkout import Checkout
from compactd.patterns import lazy_pattern

HOME_VARIABLE = "COMPACTD_HOME"
_ID_FILE = "compactd-id"
_ID = lazy_pattern(rb"[0-9a-f]{32}")
# In an archive: each folder from which it was written, one to a line.
_FOLDERS_FILE = "folders.txt"


def chosen_home() -> Path | None:
    chosen = os.environ.get(HOME_VARIABLE)
    return Path(os.path.abspath(os.path.expanduser(chosen))) if chosen else None


def archives_folder() -> Path:
    return (chosen_home() or platformdirs.user_data_path("compactd", appauthor=False)) / "projects"


def user_settings_file() -> Path:
    return (chosen_home() or platformdirs.user_config_path("compactd", appauthor=False)) / "settings.json"


def recorded_folders(archive: Path) -> list[Path]:
    try:
        return [
            Path(os.fsdecode(line)) for line in (archive / _FOLDERS_FILE).read_bytes().splitlines() if line
        ]
    except OSError:
        return []


class Project(Struct, frozen=True):
    # The workspace's root, which in a repository may be below the checkout's.
    root: Path
    checkout: Checkout | None
    archives: Path = field(default_factory=archives_folder)

    @property
    def archive(self) -> Path:
        """The folder, which need not exist. It changes when the repository gets its id."""
        if not self.checkout:
            return self.archive_named_by(self.root)
        with suppress(OSError):
            file = self.checkout.common / _ID_FILE
            if file.is_file() and (found := _ID.fullmatch(file.read_bytes().strip())):
                return self.archives / found[0].decode()
        return self.archive_named_by(self.checkout.main)

    def archive_named_by(self, folder: Path) -> Path:
        return self.archives / f"path-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]}"

    def make_archive(self) -> Path:
        """Before each write. It holds whole conversations, so it is private."""
        if not (archives := self.archives).is_absolute():
            raise StoreError(f"There is no home folder; set {HOME_VARIABLE}")
        if not archives.is_dir():
            archives.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Some keep their home folder in git.
            (archives / ".gitignore").write_bytes(b"*\n")
        if self.checkout and not os.path.lexists(file := self.checkout.common / _ID_FILE):
            _write_id(file)
        (archive := self.archive).mkdir(mode=0o700, exist_ok=True)
        if self.root not in recorded_folders(archive):
            with (archive / _FOLDERS_FILE).open("ab") as folders:
                folders.write(os.fsencode(self.root) + b"\n")
        return archive


def _write_id(file: Path) -> None:
    """A link appears whole, and only for the first process that tries."""
    name = secrets.token_hex(16)
    draft = file.with_name(f"{_ID_FILE}.{name}")
    with suppress(OSError):
        try:
            draft.write_text(f"{name}\n")
            os.link(draft, file)
        finally:
            draft.unlink()
