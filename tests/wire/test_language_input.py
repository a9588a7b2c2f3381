"""The language server on awkward text, through the plain client."""

import os
import sys
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import pi
from support.editors import write_spec
from support.rpc import PATIENCE, RpcError
from support.spec_text import BUNDLED, SHORT, SPEC, changed, edited_specs

CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def show(server, uri, text):
    """Open the text, and give its diagnostics. The reply to any request comes after them."""
    server.notifications.clear()
    server.notify(
        "textDocument/didOpen", textDocument={"uri": uri, "languageId": "yaml", "version": 1, "text": text}
    )
    server.call("textDocument/codeLens", textDocument={"uri": uri})
    return [published["diagnostics"] for published in server.notified("textDocument/publishDiagnostics")]


@pytest.fixture
def uri(workspace):
    return write_spec(workspace).as_uri()


@pytest.mark.parametrize("encoding", CODECS)
def test_ranges_count_in_the_negotiated_encoding(start_server, uri, encoding):
    server = start_server(initialize=False)
    answer = server.call("initialize", capabilities={"general": {"positionEncodings": [encoding]}})
    codec, width = CODECS[encoding]
    line = "extracts: {é한😀: {description: a\u2028👩‍👩‍👧, persist: a.json, format: any, strategy: lmm}}"
    assert answer["capabilities"]["positionEncoding"] == encoding

    for before, newline in [
        ("", "\n"),
        ("\ufeff", "\r\n"),
        ("\ufeff# 😀\u2028\r\n\r\n", "\r\n"),
        ("#\r", "\r"),
    ]:
        ((diagnostic,),) = show(server, uri, before + line + newline)
        row = before.count("\r")
        column = len((before.split("\r")[-1].strip("\n") + line[: line.index("lmm")]).encode(codec)) // width
        start, end = ({"line": row, "character": column + shift} for shift in (0, 3))
        assert diagnostic["range"] == {"start": start, "end": end}
        offered = server.call("textDocument/completion", textDocument={"uri": uri}, position=end)
        assert offered["items"][1]["textEdit"] == {"range": diagnostic["range"], "newText": "llm"}


def test_a_client_without_snippets_gets_plain_indented_text(server, uri):
    show(server, uri, "extracts:\r\n  ")

    offered = server.call(
        "textDocument/completion", textDocument={"uri": uri}, position={"line": 1, "character": 2}
    )

    (item,) = (item for item in offered["items"] if item["label"] == "llm extract")
    assert item["textEdit"]["newText"].startswith("name:\r\n    description: What to extract\r\n    format: ")


@pytest.mark.parametrize("other", ["file:///w/config.yaml", "untitled:Untitled-1", "file://[/x"])
def test_other_yaml_is_left_to_other_servers(server, other):
    assert show(server, other, "a: b: c") == []
    assert (
        server.call("textDocument/hover", textDocument={"uri": other}, position={"line": 0, "character": 0})
        is None
    )


def test_a_new_spec_in_a_folder_that_does_not_exist_yet_is_checked(server, workspace):
    ((diagnostic,),) = show(
        server, (workspace / "새 폴더/.pi/compaction/a.yaml").as_uri(), changed("llm", "x")
    )

    assert diagnostic["code"] == "wrong-value"


def test_a_dangling_source_clears_once_its_file_exists(server, workspace, uri):
    assert show(server, uri, SPEC + "    - source: NOTES.md\n") != [[]]
    (workspace / "NOTES.md").touch()

    server.notify("textDocument/didSave", textDocument={"uri": uri})
    server.call("textDocument/codeLens", textDocument={"uri": uri})

    assert server.notified("textDocument/publishDiagnostics")[-1]["diagnostics"] == []


def codes_now(server, uri):
    server.call("textDocument/documentSymbol", textDocument={"uri": uri})
    reports = [each for each in server.notified("textDocument/publishDiagnostics") if each["uri"] == uri]
    return [diagnostic["code"] for diagnostic in reports[-1]["diagnostics"]]


def test_a_child_follows_its_grandparents_buffer_until_that_is_closed(server, workspace, uri):
    base = write_spec(workspace, path=".pi/compaction/base.yaml").as_uri()
    write_spec(workspace, "extends: base", ".pi/compaction/middle.yaml")
    assert show(server, uri, "extends: middle\nextracts: {plan: null}") == [[]]

    show(server, base, changed("llm", "x"))
    assert codes_now(server, uri) == ["invalid-parent"]
    edit = {
        "textDocument": {"uri": base, "version": 2},
        "contentChanges": [{"text": "extracts: {replies: {}}"}],
    }
    server.notify("textDocument/didChange", **edit)
    assert codes_now(server, uri) == ["nothing-to-remove"]
    server.notify("textDocument/didClose", textDocument={"uri": base})
    assert codes_now(server, uri) == []


@pytest.mark.skipif(sys.platform == "win32", reason="stands in for a drive with a folder of its name")
@pytest.mark.parametrize(("drive", "other_spelling"), [("c%3A", "C:"), ("C:", "c%3a")])
def test_windows_style_uris_find_the_workspace_and_come_back_as_they_were_spelt(
    server, workspace, drive, other_spelling
):
    # Outside Windows, `c:/My Shop` is a relative path, and the server's own folder is the workspace.
    project = workspace / "c:/My Shop"
    write_spec(project, "\ufeff# 😀\r\n" + SPEC.replace("\n", "\r\n"), ".pi/compaction/the base.yaml")
    write_spec(project, text := "extends: the base\r\nextracts:\r\n  plan: {priority: low}\r\n")
    mine, base = (f"file:///{drive}/My%20Shop/.pi/compaction/{name}.yaml" for name in ("mine", "the%20base"))
    on_plan = {"textDocument": {"uri": mine}, "position": {"line": 2, "character": 3}}

    assert show(server, mine, text) == [[]]
    (found,) = server.call("textDocument/definition", **on_plan)
    assert (found["uri"], found["range"]["start"]) == (base, {"line": 7, "character": 2})
    server.call("workspace/executeCommand", command="compactd.useSpec", arguments=[mine])
    assert (project / ".pi/compaction/active").read_text() == "mine\n"

    show(server, opened := base.replace(drive, other_spelling), SPEC)
    (found,) = server.call("textDocument/definition", **on_plan)
    assert (found["uri"], found["range"]["start"]) == (opened, {"line": 6, "character": 2})


def test_diagnostics_come_while_a_compaction_waits_for_its_model(start_server, uri):
    asked = threading.Event()
    server = start_server({"hostModel": {"contextWindow": 100_000}}, lambda _: asked.set())
    server.start("compact", sessionId="s", messages=pi.turns(3), keepRecentTokens=0)
    assert asked.wait(PATIENCE)

    assert len(show(server, uri, changed("llm", "x"))[0]) == 1


def test_editing_loads_neither_the_service_nor_httpx_nor_the_vocabulary(start_server, uri, tmp_path):
    with open(log := tmp_path / "imports", "w") as stderr:
        server = start_server(env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}, stderr=stderr)
    ask_everything(server, uri, SPEC, 40)

    loaded = {line.rpartition("|")[2].strip() for line in log.read_text().splitlines()}
    assert "compactd.authoring.completion" in loaded
    assert not {name for name in loaded if name.startswith(("compactd.service", "httpx", "tiktoken"))}


def ask_everything(server, uri, text, offset):
    """The client raises on an error reply, and a handler that raised would publish nothing."""
    assert len(show(server, uri, text)) == 1
    before = text[:offset].split("\n")
    here = {"position": {"line": len(before) - 1, "character": len(before[-1])}}
    everywhere = {"range": {"start": {"line": 0, "character": 0}, "end": {"line": 9999, "character": 0}}}
    requests = {
        **dict.fromkeys(("completion", "hover", "definition"), here),
        "references": here | {"context": {"includeDeclaration": True}},
        "documentSymbol": {},
        "codeAction": everywhere | {"context": {"diagnostics": []}},
        "inlayHint": everywhere,
    }
    for feature, params in requests.items():
        server.call(f"textDocument/{feature}", textDocument={"uri": uri}, **params)
    for feature, params in {"prepareRename": here, "rename": here | {"newName": "renamed.json"}}.items():
        try:
            server.call(f"textDocument/{feature}", textDocument={"uri": uri}, **params)
        except RpcError as refusal:
            # Some names cannot change. Any other code is a fault.
            assert refusal.code == -32803


@st.composite
def prefixes(draw):
    text = draw(st.sampled_from([SHORT, *BUNDLED]))
    end = draw(st.randoms(use_true_random=True)).randint(0, len(text))
    return text[:end], end


def test_no_prefix_or_random_edit_of_a_bundled_spec_makes_a_handler_raise(server, service, uri):
    service.compact(pi.turns(1))

    @settings(max_examples=150)
    @given(prefixes() | edited_specs())
    def check(case):
        ask_everything(server, uri, *case)

    check()
