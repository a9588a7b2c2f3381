"""Installing the Pi extension. Pi finds it in its `extensions` folder, so no settings file is edited."""

import json
import os
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from compactd.errors import InputError
from compactd.resources import bundled
from compactd.settings import pi_agent_dir, read_json_object
from compactd.transcript.loose import as_list, as_mapping, as_text

_FILES, _FOLDERS = ("package.json", "index.ts"), ("src", "skills")
# It tells the extension how to start the server, and marks the folder as this installer's.
_RECORD = "server.json"
_REPLACED = ("pi-custom-compactor", "@dieulc/autocompact")


def install(project: Path | None, undo: bool) -> list[str]:
    """Install for `project`, or else for the user. Gives the lines to print."""
    if project and not project.is_dir():
        raise InputError(f"{project}: no such folder")
    pi_folder = project / ".pi" if project else pi_agent_dir()
    target = pi_folder / "extensions" / "compactd"
    if project and not target.resolve().is_relative_to(project.resolve()):
        raise InputError(f"{target}: a link leads out of the project; it is left as it is")
    try:
        is_there = os.path.lexists(target)
        if is_there and (target.is_symlink() or not (target / _RECORD).is_file()):
            raise InputError(f"{target}: `compactd install` did not make this; move it away first")
        if undo and not is_there:
            return [f"The Pi extension is not installed in {target.parent}."]
        if undo:
            shutil.rmtree(target)
            return [f"Removed {target}. Specs and archives in each project's .pi folder are kept."]
        _copy_to(target)
    except OSError as error:
        raise InputError(f"{error.filename or target}: {error.strerror or error}") from error
    return [
        f"{'Updated' if is_there else 'Installed'} the Pi extension in {target}.",
        *(["Pi loads it once you trust the project."] if project else []),
        *_rivals(pi_agent_dir(), ""),
        *_rivals((project or Path()) / ".pi", " --local"),
        "Start Pi, or run /reload in it. /autocompact shows the status.",
    ]


def _copy_to(target: Path) -> None:
    """The copy is made aside, so that a failure leaves the installed version whole."""
    source = bundled("editor-clients/pi")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".compactd-", dir=target.parent) as scratch:
        (copy := Path(scratch, "new")).mkdir()
        for name in _FILES:
            shutil.copyfile(source / name, copy / name)
        for name in _FOLDERS:
            shutil.copytree(source / name, copy / name, copy_function=shutil.copyfile)
        # Without -P, a `compactd` folder in the project that Pi has open would be run instead.
        record = {"command": [sys.executable, "-P", "-m", "compactd"]}
        (copy / _RECORD).write_text(f"{json.dumps(record)}\n", encoding="utf-8")
        if target.exists():
            target.rename(Path(scratch, "old"))
        copy.rename(target)


def _rivals(pi_folder: Path, flag: str) -> list[str]:
    packages = []
    with suppress(InputError):
        packages = as_list(read_json_object(pi_folder / "settings.json").get("packages"))
    sources = [as_text(as_mapping(package).get("source", package)) for package in packages]
    return [
        f"compactd replaces {name}, and the two would compete. Run: pi remove {source}{flag}"
        for source in sources
        for name in _REPLACED
        if name in source
    ]
