"""`preview` and `compact`."""

from collections.abc import Callable
from typing import Annotated

import typer

from compactd.cli.lookup import Format, Session, Transcript, conversation_params
from compactd.cli.running import HERE, AsJson, BaseUrl, ContextWindow, Cwd, ModelName, call, model_options
from compactd.cli.terminal import remark, say, show_json, show_warnings
from compactd.errors import InputError

SpecName = Annotated[str | None, typer.Option(help="A spec's name, or its path in the workspace.")]
SkipLlm = Annotated[bool, typer.Option("--skip-llm", help="Ask no model.")]


def _command(method: str, description: str) -> Callable[..., None]:
    def command(
        transcript: Transcript = None,
        spec: SpecName = None,
        budget: Annotated[int | None, typer.Option(min=1, help="Tokens for the whole summary.")] = None,
        focus: Annotated[str | None, typer.Option(help="What the summary should dwell on.")] = None,
        skip_llm: SkipLlm = False,
        keep_recent_tokens: Annotated[
            int | None, typer.Option(min=0, help="How much of the end stays as it is. 0 summarises all.")
        ] = None,
        model: ModelName = None,
        base_url: BaseUrl = None,
        context_window: ContextWindow = None,
        deadline: Annotated[
            int | None, typer.Option(min=0, help="Seconds that model calls may take.")
        ] = None,
        format_name: Format = None,
        session: Session = None,
        trim: Annotated[
            bool,
            typer.Option(
                "--trim",
                hidden=method != "preview",
                help="Show what a full context gets: stubs, and a summary only if they are not enough.",
            ),
        ] = False,
        cwd: Cwd = HERE,
        as_json: AsJson = False,
    ) -> None:
        from compactd.cli.tables import full_context_line, show_compaction, show_stubs

        if trim and method != "preview":
            raise InputError(
                "--trim: only a host can trim its context. To see the stubs, use `preview --trim`."
            )
        params = conversation_params(transcript, format_name, session, cwd) | {
            "spec": spec,
            "budget": budget,
            "focus": focus,
            "skipLlm": skip_llm,
            "keepRecentTokens": keep_recent_tokens,
            # With --model it describes that model, which need not be the conversation's.
            "contextWindow": None if model else context_window,
            "deadlineMs": None if deadline is None else deadline * 1000,
        }
        options = {} if skip_llm else model_options(model, base_url, context_window)
        # A transcript holds the originals of what earlier trims have shortened.
        when_full = params | {"trim": "first", "reapply": True}
        result = call(method, when_full if trim else params, cwd, options)
        if as_json:
            show_json(result)
            return
        is_plain_preview = method == "preview" and not trim and keep_recent_tokens != 0
        if is_plain_preview and result["strategy"] != "noop":
            outlook = call(method, when_full | {"skipLlm": True}, cwd, {})
            remark(f"{full_context_line(outlook)} To see that, add --trim. A typed /compact gives this:")
        if result["strategy"] == "noop" and is_plain_preview and keep_recent_tokens is None:
            remark(f"No compaction is due. {result['reason']}. This is a summary of the whole conversation.")
            result = call(method, params | {"keepRecentTokens": 0}, cwd, options)
        if trim and result["strategy"] != "noop":
            say(full_context_line(result))
        if result["strategy"] != "prune":
            show_compaction(result)
        show_stubs(result)
        show_warnings(result)

    command.__name__, command.__doc__ = method, description
    return command


preview = _command("preview", "Show what would be summarised or trimmed. Nothing is written.")
compact = _command("compact", "Summarise a conversation and archive it. The transcript is not changed.")
