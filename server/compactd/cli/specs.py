"""The commands that write, choose and check specs, and say what they may write."""

import os
from pathlib import Path
from typing import Annotated

import typer

from compactd.cli.running import HERE, AsJson, Cwd, call
from compactd.cli.terminal import say, show_json, show_result
from compactd.errors import InputError


def init(
    names: Annotated[list[str] | None, typer.Argument(help="Bundled specs to copy whole.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Copy all the bundled specs.")] = False,
    cwd: Cwd = HERE,
    as_json: AsJson = False,
) -> None:
    """Write a short spec into .pi/compaction to add to, or copy bundled ones. No file is overwritten."""
    from compactd.archive.specs import copy_bundled, write_starter
    from compactd.spec.locations import bundled_files, spec_files
    from compactd.workspace import Workspace

    workspace = Workspace.at(cwd)
    if names or every:
        wanted = [*(names or ()), *(bundled_files() if every else ())]
        written = {name: copy_bundled(workspace, name) for name in dict.fromkeys(wanted)}
    elif starter := write_starter(workspace):
        written = {starter: starter}
    else:
        written = dict.fromkeys(spec_files(workspace))
    result = call("useSpec", {}, cwd)
    lines = [f"created {path}" if path else f"kept    your own {name}" for name, path in written.items()]
    lines.append(f"In force: {result['active']}. To see its summary, run: compactd preview")
    show_result(result | {"created": [path for path in written.values() if path]}, "\n".join(lines), as_json)


def use(
    name: Annotated[str | None, typer.Argument(help="With no name, list the specs.")] = None,
    cwd: Cwd = HERE,
    as_json: AsJson = False,
) -> None:
    """Choose the spec that compactions use."""
    result = call("useSpec", {"name": name}, cwd)
    names = dict.fromkeys([*result["available"], result["active"]])
    lines = (f"* {each} (in force)" if each == result["active"] else f"  {each}" for each in names)
    show_result(result, "\n".join(lines), as_json)


def check(
    specs: Annotated[
        list[str] | None, typer.Argument(help="Files or names. By default, all in the workspace.")
    ] = None,
    cwd: Cwd = HERE,
    as_json: AsJson = False,
) -> None:
    """Report what is wrong with specs. Exits with 1 if there is an error."""
    from compactd import limits
    from compactd.authoring.place import place_of
    from compactd.spec.locations import bundled_files, spec_files
    from compactd.spec.parse import describe, parse_from, parse_spec
    from compactd.spec.parsed import Origin
    from compactd.text import plural
    from compactd.workspace import Workspace

    workspace = Workspace.at(cwd)
    paths = (
        [_spec_path(given, cwd) for given in specs]
        if specs
        else [
            cwd / os.path.relpath(workspace.root / path, workspace.folder) for path in spec_files(workspace)
        ]
    )
    found = []
    for path in paths:
        try:
            text = limits.read_text(path, limits.SPEC_BYTES)
        except InputError as error:
            found.append({"path": str(path), "severity": "error", "code": "unreadable", "text": str(error)})
            continue
        # As in the editor, a spec is judged against the workspace that it is in.
        place = place_of(path.absolute())
        if place:
            parsed = parse_spec(text, place.workspace, place.path)
        else:
            parsed = parse_from(Origin(workspace, is_bundled=path in bundled_files().values()), text)
        found += [
            {"path": str(path), "severity": p.severity, "code": p.code, "text": describe(p, str(path), text)}
            for p in parsed.problems
        ]
    errors = sum(problem["severity"] == "error" for problem in found)
    if as_json:
        show_json({"problems": found})
    elif not paths:
        say("There are no specs in .pi/compaction. To start one, run: compactd init")
    else:
        for problem in found:
            say(problem["text"])
        warnings = plural(len(found) - errors, "warning")
        say(f"{plural(len(paths), 'spec')}: {plural(errors, 'error')}, {warnings}")
    raise typer.Exit(1 if errors else 0)


def share(
    file: Annotated[Path, typer.Argument(help="An artifact's `persist` path.", show_default=False)],
    cwd: Cwd = HERE,
) -> None:
    """Let a repository's spec write conversation text to a file that you may commit."""
    from compactd.workspace import Workspace, normalise, path_fault, trust
    from compactd.workspace.writing import naming

    workspace = Workspace.at(cwd)
    path = normalise(os.path.relpath(file, workspace.root) if file.is_absolute() else str(file))
    if fault := path_fault(path, writing=True):
        raise InputError(f"{file}: {fault}")
    with naming(path):
        trust.share(workspace, path)
    if not trust.is_shared(workspace, path):
        raise InputError(f"{workspace.root} is in no git repository, so there is nothing to allow")
    say(f"An extract with `scope: project` may now write to {path}. If git ignores it, add it with -f.")


def _spec_path(given: str, cwd: Path) -> Path:
    from compactd.spec.locations import SUFFIXES, bundled_files
    from compactd.workspace import SPECS_DIR

    named = [cwd / SPECS_DIR / f"{given}{suffix}" for suffix in SUFFIXES]
    return next(filter(Path.is_file, [Path(given), *named]), bundled_files().get(given, Path(given)))
