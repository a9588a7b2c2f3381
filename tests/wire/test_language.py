"""The language server under pytest-lsp, which also checks replies against the client's capabilities."""

import asyncio
import json
from pathlib import Path

import pytest
import pytest_lsp
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.uris import to_fs_path

from support import pi, warm
from support.editors import write_conversation, write_spec
from support.rpc import PATIENCE
from support.spec_text import SPEC, changed
from support.specs import archive

PLAN = ".pi/session-state/plan.json"
PREVIEW = "Preview on the latest conversation"
SEVERITIES = {1: "error", 2: "warning"}
EVERYWHERE = types.Range(types.Position(0, 0), types.Position(999, 0))

pytestmark = pytest.mark.filterwarnings("error::pytest_lsp.LspSpecificationWarning")


class Editor:
    def __init__(self, client):
        self.client = client
        self.requests = asyncio.Queue()
        for method in (
            types.CLIENT_REGISTER_CAPABILITY,
            types.WORKSPACE_INLAY_HINT_REFRESH,
            types.WORKSPACE_CODE_LENS_REFRESH,
        ):
            client.feature(method)(lambda params, method=method: self.requests.put_nowait((method, params)))

    async def open(self, file):
        self.document = types.TextDocumentIdentifier(file.as_uri())
        item = types.TextDocumentItem(file.as_uri(), "yaml", 1, file.read_bytes().decode())
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        return await self.diagnostics()

    async def change(self, text):
        version = types.VersionedTextDocumentIdentifier(2, self.document.uri)
        whole = types.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(version, [whole]))
        return await self.diagnostics()

    async def diagnostics(self):
        await asyncio.wait_for(self.client.wait_for_notification("textDocument/publishDiagnostics"), PATIENCE)
        return list(self.client.diagnostics[self.document.uri])

    async def ask(self, feature, **fields):
        method = f"textDocument/{feature}"
        params = types.METHOD_TO_TYPES[method][2](text_document=self.document, **fields)
        return await self.client.protocol.send_request_async(method, params)

    async def lenses(self):
        return [lens.command.title for lens in await self.ask("codeLens")]

    async def asked(self, wanted):
        """The params of the server's next request of that method."""
        while True:
            method, params = await asyncio.wait_for(self.requests.get(), PATIENCE)
            if method == wanted:
                return params

    async def saw_change(self, file):
        """As an editor does, only if the server asked to watch such a file."""
        (registration,) = (await self.asked(types.CLIENT_REGISTER_CAPABILITY)).registrations
        globs = [watcher["globPattern"] for watcher in registration.register_options["watchers"]]
        globs = [g if isinstance(g, str) else f"{to_fs_path(g['baseUri'])}/{g['pattern']}" for g in globs]
        assert any(file.match(glob.removeprefix("**/")) for glob in globs)
        event = types.FileEvent(file.as_uri(), types.FileChangeType.Changed)
        self.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))

    async def click(self, title):
        (command,) = (lens.command for lens in await self.ask("codeLens") if lens.command.title == title)
        params = types.ExecuteCommandParams(command.command, command.arguments)
        return await self.client.workspace_execute_command_async(params)

    @property
    def last_message(self):
        return self.client.messages[-1].message


@pytest.fixture
async def editor(home, workspace):
    client = pytest_lsp.make_test_lsp_client()
    await client.start_io(*warm.command(), "serve", cwd=home)
    capabilities = pytest_lsp.client_capabilities("visual-studio-code")
    # pytest-lsp's record of VS Code is from before inlay hints.
    capabilities.workspace.inlay_hint = types.InlayHintWorkspaceClientCapabilities(refresh_support=True)
    capabilities.workspace.code_lens = types.CodeLensWorkspaceClientCapabilities(refresh_support=True)
    capabilities.workspace.did_change_watched_files.relative_pattern_support = True
    await client.initialize_session(types.InitializeParams(capabilities, root_uri=workspace.as_uri()))
    yield Editor(client)
    await client.shutdown_session()
    await client.stop()


def starts(items):
    return [(item.range.start.line, item.range.start.character) for item in items]


async def test_diagnostics_are_those_of_check_and_follow_each_edit(editor, workspace, cli):
    file = write_spec(workspace, changed('"Task state:"', "Task state:", "  plan:", "  plans:", "llm", "lmm"))

    shown = [
        f"{file}:{line + 1}:{column + 1}: {SEVERITIES[d.severity]}: {d.message} [{d.code}]"
        for d in await editor.open(file)
        for line, column in starts([d])
    ]

    assert len(shown) == 3
    assert shown == cli("check", file, code=1).stdout.splitlines()[:-1]
    assert await editor.change(SPEC) == []


async def test_closing_a_spec_clears_its_diagnostics(editor, workspace):
    assert await editor.open(write_spec(workspace, "extracts: 1"))

    editor.client.text_document_did_close(types.DidCloseTextDocumentParams(editor.document))

    assert await editor.diagnostics() == []


async def test_completion_hover_and_symbols(editor, workspace):
    await editor.open(write_spec(workspace, SPEC + "      ren"))

    offered = await editor.ask("completion", position=types.Position(20, 9))
    hovered = await editor.ask("hover", position=types.Position(5, 6))
    extracts, _ = await editor.ask("documentSymbol")

    assert [item.text_edit.new_text for item in offered.items] == ["wrap: ", "render: "]
    assert offered.items[0].text_edit.range == types.Range(types.Position(20, 6), types.Position(20, 9))
    assert "costs no model call" in hovered.contents.value
    assert [symbol.name for symbol in extracts.children] == ["decisions", "plan"]


async def test_a_space_calls_up_values_but_not_while_indenting(editor, workspace):
    await editor.open(write_spec(workspace, SPEC + "      render: \n      "))
    context = types.CompletionContext(types.CompletionTriggerKind.TriggerCharacter, " ")

    after_key = await editor.ask("completion", position=types.Position(20, 14), context=context)
    indenting = await editor.ask("completion", position=types.Position(21, 6), context=context)

    assert [item.label for item in after_key.items] == ["json", "markdown"]
    assert not indenting.items


async def test_definition_references_and_rename_link_source_and_persist(editor, workspace):
    (workspace / "NOTES.md").write_text("notes")
    assert await editor.open(write_spec(workspace, SPEC + "    - source: NOTES.md\n")) == []
    persist, source = types.Position(8, 20), types.Position(18, 20)

    assert starts(await editor.ask("definition", position=source)) == [(8, 13)]
    assert starts(await editor.ask("definition", position=persist)) == [(18, 14)]
    (notes,) = await editor.ask("definition", position=types.Position(20, 16))
    assert notes.uri == (workspace / "NOTES.md").as_uri()
    everywhere = await editor.ask("references", position=source, context=types.ReferenceContext(True))
    assert starts(everywhere) == [(8, 13), (18, 14)]
    assert (await editor.ask("prepareRename", position=source)).placeholder == PLAN
    (edits,) = (await editor.ask("rename", position=source, new_name="a.json")).changes.values()
    assert [(edit.range, edit.new_text) for edit in edits] == [(each.range, "a.json") for each in everywhere]
    with pytest.raises(JsonRpcException, match="out of the workspace"):
        await editor.ask("rename", position=source, new_name="../a.json")


async def test_a_quick_fix_is_offered_from_anywhere_on_its_line(editor, workspace):
    (diagnostic,) = await editor.open(write_spec(workspace, changed("llm", "LLM")))
    cursor = types.Range(types.Position(5, 0), types.Position(5, 0))

    (action,) = await editor.ask(
        "codeAction", range=cursor, context=types.CodeActionContext([], ["quickfix"])
    )

    assert (action.title, action.is_preferred) == ("Change to 'llm'", True)
    assert list(action.edit.changes[editor.document.uri]) == [types.TextEdit(diagnostic.range, "llm")]


async def test_hints_follow_compactions_in_another_process(editor, workspace, server):
    await editor.open(write_spec(workspace, SPEC.replace("plan", "user-messages")))
    assert not await editor.ask("inlayHint", range=EVERYWHERE)

    for round_ in range(3):
        server.call(
            "compact", sessionId="s", messages=pi.turns(2, f"r{round_}"), spec="mine", keepRecentTokens=0
        )
        (hint,) = await editor.ask("inlayHint", range=EVERYWHERE)

    last = server.call("stats")["trends"]["user-messages"]["tokens"][-1]
    assert hint.position == types.Position(6, 16)
    assert hint.label.startswith(f"{last} tokens ↑")
    assert hint.label.endswith("growing")


async def test_the_editor_is_asked_to_watch_the_stats_and_then_to_refresh_its_hints(editor, workspace):
    await editor.open(write_spec(workspace))

    await editor.saw_change(archive(workspace) / "compaction-stats.jsonl")

    assert await editor.asked(types.WORKSPACE_INLAY_HINT_REFRESH) is None


async def test_a_hint_is_current_after_a_compaction_that_repeats_an_earlier_one(editor, workspace, server):
    broad = "extracts:\n  ids:\n    match: {pattern: 'worker \\d+'}\n"
    await editor.open(write_spec(workspace, broad))
    messages, sizes = pi.turn("a"), []

    for text in (broad, broad.replace("\\d+", "1 "), broad):
        write_spec(workspace, text)
        server.call("compact", sessionId="s", messages=messages, spec="mine", keepRecentTokens=0)
        (hint,) = await editor.ask("inlayHint", range=EVERYWHERE)
        sizes.append(hint.label.partition(" token")[0])

    assert sizes[0] == sizes[2] != sizes[1]
    assert "↑" in hint.label


async def test_the_lenses_of_a_spec_outside_the_open_project_name_its_own(editor, tmp_path):
    await editor.open(write_spec(other := tmp_path / "other"))

    use = f"Use this spec in {other}"
    assert await editor.lenses() == [use, PREVIEW, f"Compactions in {other} use the bundled 'summary'"]

    await editor.click(use)

    assert (other / ".pi/compaction/active").read_text() == "mine\n"
    assert editor.last_message == f"Compactions in {other} now use 'mine'."
    await editor.asked(types.WORKSPACE_CODE_LENS_REFRESH)
    assert await editor.lenses() == [f"✓ In force in {other}", PREVIEW]


async def test_a_rename_reaches_a_child_that_is_not_open(editor, workspace):
    child = write_spec(
        workspace, "\ufeffextends: mine\r\nextracts: {decisions: null}", ".pi/compaction/b.yaml"
    )
    await editor.open(write_spec(workspace))

    changes = (await editor.ask("rename", position=types.Position(1, 4), new_name="choices")).changes

    assert {uri: starts(edits) for uri, edits in changes.items()} == {
        editor.document.uri: [(1, 2)],
        child.as_uri(): [(1, 11)],
    }
    with pytest.raises(JsonRpcException, match="'plan' is built in"):
        await editor.ask("prepareRename", position=types.Position(6, 4))


async def test_an_error_with_several_causes_has_a_sentence_for_each(editor, workspace):
    await editor.open(write_spec(workspace, changed("llm", "lmm", "1000", "0")))

    await editor.click("Use this spec")

    assert "[wrong-value]. .pi/compaction/mine.yaml:13:11" in editor.last_message
    with pytest.raises(JsonRpcException, match=r"^name: [^;]+\. once: [^;]+\.$"):
        await editor.client.protocol.send_request_async("useSpec", {"name": 1, "once": 1})


async def test_the_lenses_follow_a_choice_that_is_made_elsewhere(editor, workspace):
    await editor.open(write_spec(workspace, path=".pi/compaction/default.yaml"))
    assert "✓ In force" in await editor.lenses()
    write_spec(workspace)

    await editor.saw_change(write_spec(workspace, "mine\n", ".pi/compaction/active"))

    await editor.asked(types.WORKSPACE_CODE_LENS_REFRESH)
    assert await editor.lenses() == ["Use this spec", PREVIEW, "Compactions use mine.yaml"]


async def test_the_lens_says_why_a_chosen_spec_is_not_in_force(editor, workspace):
    await editor.open(write_spec(workspace, changed("llm", "lmm"), ".pi/compaction/default.yaml"))

    await editor.click("Compactions use the bundled 'summary'")

    assert "Skipped the default spec: .pi/compaction/default.yaml:6:15" in editor.last_message


async def test_diagnostics_follow_a_parent_that_changes_on_disk(editor, workspace):
    (missing,) = await editor.open(write_spec(workspace, "extends: base\nextracts: {plan: null}\n"))
    assert (missing.code, starts([missing])) == ("unknown-spec", [(0, 9)])

    await editor.saw_change(write_spec(workspace, path=".pi/compaction/base.yaml"))

    assert await editor.diagnostics() == []


async def test_use_this_spec_says_when_a_workflow_overrides_it(editor, workspace):
    await editor.open(write_spec(workspace))
    (workspace / ".pi/workflow-state.json").write_text(json.dumps({"compactionSpec": "debugging"}))

    await editor.click("Use this spec")

    assert "names 'debugging', which comes first" in editor.last_message


@pytest.mark.parametrize(("turns", "path"), [(1, ".pi/compaction.yaml"), (40, ".pi/compaction/mine.yaml")])
async def test_preview_opens_a_report_and_compacts_nothing(editor, workspace, home, turns, path):
    write_conversation(home, workspace, [pi.user("Keep ``` and ![x](y) as text"), *pi.turns(turns)])
    text = SPEC.replace("plan", "user-messages").replace("1000", "9000")
    await editor.open(write_spec(workspace, "\ufeff" + text.replace("\n", "\r\n"), path))

    result = await editor.click("Preview on the latest conversation")

    (report,) = archive(workspace).rglob("*.md")
    assert not (workspace / ".pi/session-state").exists()
    page = report.read_text(encoding="utf-8")
    assert editor.client.shown_documents[-1].uri == result["uri"] == report.as_uri()
    assert "Keep ``` and ![x](y) as text" in page.partition("````text\n")[2]
    assert "skipped" in page
    assert ("too short" in page) == (turns == 1)


async def test_a_preview_is_opened_from_elsewhere_if_the_archive_cannot_be_written(editor, workspace, home):
    write_conversation(home, workspace, [pi.user("My private words"), *pi.turn("a")])
    write_spec(archive(workspace), "a file in the way", "previews")
    await editor.open(write_spec(workspace, SPEC.replace("plan", "user-messages")))

    report = Path(to_fs_path((await editor.click(PREVIEW))["uri"]))

    assert "My private words" in report.read_text(encoding="utf-8")
    assert "previews" in editor.last_message


async def test_a_lens_that_cannot_run_says_why(editor, workspace):
    await editor.open(write_spec(workspace, changed("llm", "lmm")))

    await editor.click("Preview on the latest conversation")
    assert "no conversation" in editor.last_message
    await editor.click("Use this spec")
    assert "mine.yaml:6:15: error" in editor.last_message
    await editor.change(SPEC)
    await editor.click("Use this spec")
    assert editor.last_message == "Save .pi/compaction/mine.yaml first."
    assert not (workspace / ".pi/compaction/active").exists()
