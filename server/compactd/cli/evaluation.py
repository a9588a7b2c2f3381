"""`eval`."""

from pathlib import Path
from typing import Annotated

import typer

from compactd.cli.lookup import find_transcript
from compactd.cli.running import HERE, AsJson, BaseUrl, ContextWindow, Cwd, ModelName, model_options, run
from compactd.cli.terminal import remark, show_json
from compactd.text import Json


def evaluate(
    transcripts: Annotated[
        list[Path] | None, typer.Argument(help="By default, this directory's latest conversation.")
    ] = None,
    spec: Annotated[
        list[str] | None,
        typer.Option(help="A spec to score; repeat it to compare. By default, the one in force."),
    ] = None,
    budget: Annotated[int | None, typer.Option(min=1, help="One budget for all the specs.")] = None,
    expect: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATTERN", help="A regular expression for facts of your own; repeat it for more."
        ),
    ] = None,
    model: ModelName = None,
    base_url: BaseUrl = None,
    context_window: ContextWindow = None,
    cwd: Cwd = HERE,
    as_json: AsJson = False,
) -> None:
    """Score specs side by side on your own conversations. No model is asked without --model."""

    from compactd.api.base import validated
    from compactd.api.params import Options
    from compactd.cli.scorecard import show_scorecard
    from compactd.errors import Warnings
    from compactd.evaluation import scoring
    from compactd.hosts.load import load_file
    from compactd.spec.resolve import resolve
    from compactd.workspace import Workspace

    workspace, warnings = Workspace.at(cwd), Warnings()
    options = validated(Options, model_options(model, base_url, context_window))
    specs = {name: resolve(workspace, name or None, None, warnings) for name in spec or [""]}
    rows: list[Json] = []
    for path in transcripts or [find_transcript(cwd)]:
        transcript = load_file(path, None, warnings)
        for name, resolved in specs.items():
            remark(f"Scoring {name or resolved.name} on {path}")
            trial = scoring.Trial(workspace, resolved, options, budget, expect or ())
            comparison = run(scoring.evaluate(transcript, trial))
            scores = {"scores": comparison.spec.dump(), "plainTail": comparison.tail.dump()}
            rows.append({"transcript": str(path), "spec": name or resolved.name} | scores)
            for message in comparison.warnings:
                warnings.add("evaluation", f"{resolved.name}: {message}")
    result = {"results": rows, "warnings": [notice._asdict() for notice in warnings]}
    (show_json if as_json else show_scorecard)(result)
