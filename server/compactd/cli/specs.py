"""The commands that copy, choose and check specs."""

from pathlib import Path
from typing import Annotated

import typer

from compactd.cli.running import HERE, AsJson, Cwd, call
from compactd.cli.terminal import say, show_json, show_warnings
from compactd.errors import InputError


def init(
    names: Annotated[list[str] | None, typer.Argument(help="By default, all of them.")] = None,
    cwd: Cwd = HERE,
    as_json: AsJson = False,
) -> None:
    """Copy the bundled specs into .pi/compaction, to edit. No file is overwritten."""
    from compactd.spec.resolve import bundled_files
    from compactd.store.specs import copy_bundled
    from compactd.workspace import Workspace

    copies = {name: copy_bundled(Workspace.at(cwd), name) for name in names or bundled_files()}
    result = call("useSpec", {}, cwd)
    if as_json:
        show_json(result | {"created": [path for path in copies.values() if path]})
        return
    for name, path in copies.items():
        say(f"created {path}" if path else f"kept    your own {name}")
    say(f"In force: {result['active']}. To choose another, run: compactd use NAME")
    show_warnings(result)


def use(
    name: Annotated[str | None, typer.Argument(help="With no name, list the specs.")] = None,
    cwd: Cwd = HERE,
    as_json: AsJson = False,
) -> None:
    """Choose the spec that compactions use."""
    result = call("useSpec", {"name": name}, cwd)
    if as_json:
        show_json(result)
        return
    for available in dict.fromkeys([*result["available"], result["active"]]):
        say(f"* {available} (in force)" if available == result["active"] else f"  {available}")
    show_warnings(result)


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
    from compactd.spec.parse import describe, parse_spec
    from compactd.spec.resolve import spec_files
    from compactd.text import plural
    from compactd.workspace import Workspace

    workspace = Workspace.at(cwd)
    paths = (
        [_spec_path(given, cwd) for given in specs]
        if specs
        else [cwd / path for path in spec_files(workspace)]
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
        found += [
            {"path": str(path), "severity": p.severity, "code": p.code, "text": describe(p, str(path), text)}
            for p in parse_spec(text, place.workspace if place else workspace).problems
        ]
    errors = sum(problem["severity"] == "error" for problem in found)
    if as_json:
        show_json({"problems": found})
    elif not paths:
        say("There are no specs in .pi/compaction. To start from the bundled ones, run: compactd init")
    else:
        for problem in found:
            say(problem["text"])
        warnings = plural(len(found) - errors, "warning")
        say(f"{plural(len(paths), 'spec')}: {plural(errors, 'error')}, {warnings}")
    raise typer.Exit(1 if errors else 0)


def _spec_path(given: str, cwd: Path) -> Path:
    from compactd.spec.resolve import bundled_files
    from compactd.workspace import SPECS_DIR

    named = [cwd / SPECS_DIR / f"{given}{suffix}" for suffix in (".yaml", ".yml")]
    return next(filter(Path.is_file, [Path(given), *named]), bundled_files().get(given, Path(given)))
