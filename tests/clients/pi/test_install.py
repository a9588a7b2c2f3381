"""`compactd install pi`."""

import pytest

from compactd.errors import InputError
from compactd.hosts.pi.installer import INSTALLER
from support.pi import turns
from support.pi_host import EXTENSION, write_json


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.cold
def test_pi_finds_the_extension_and_its_server_with_no_other_set_up(start_pi, cli, workspace):
    cli("install", "pi")
    INSTALLER.install(workspace, undo=False)
    (workspace / "compactd.py").write_text("raise SystemExit('a file of the project was run')")
    trusting = {"defaultProjectTrust": "always"}
    pi = start_pi(turns(8), extensions=(), environment={"COMPACTD": ""}, settings=trusting)

    assert pi.call("compact")["details"]["checkpoint"]
    names = [command["name"] for command in pi.call("get_commands")["commands"]]
    assert {"autocompact", "rollback", "skill:compaction-specs"} <= set(names)
    assert len(pi.children()) == 1


def test_the_checkout_s_folder_works_as_a_package(start_pi):
    pi = start_pi(turns(8), extensions=(), settings={"packages": [str(EXTENSION.parent)]})

    assert pi.call("compact")["details"]["checkpoint"]


def test_it_can_be_repeated_and_undone_and_disturbs_nothing(home):
    agent = home / ".pi" / "agent"
    write_json(agent / "settings.json", {"theme": "dark"})
    write_json(agent / "extensions" / "other" / "package.json", {})
    before = files(home)

    INSTALLER.install(None, undo=False)
    installed = files(home)
    assert not any("node_modules" in path.parts for path in installed)
    (agent / "extensions" / "compactd" / "src" / "of-an-older-version.ts").touch()
    assert INSTALLER.install(None, undo=False)[0].startswith("Updated")
    assert files(home) == installed

    INSTALLER.install(None, undo=True)
    assert files(home) == before
    assert "not installed" in INSTALLER.install(None, undo=True)[0]


def test_pi_s_variable_moves_the_agent_folder(tmp_path, home, monkeypatch):
    monkeypatch.setenv("PI_CODING_AGENT_DIR", str(tmp_path / "my agent"))
    INSTALLER.install(None, undo=False)

    assert (tmp_path / "my agent" / "extensions" / "compactd" / "index.ts").is_file()
    assert files(home) == {}


@pytest.mark.parametrize("undo", [False, True])
def test_a_folder_that_it_did_not_make_is_left_alone(workspace, undo):
    write_json(workspace / ".pi" / "extensions" / "compactd" / "package.json", {"name": "mine"})
    before = files(workspace)

    with pytest.raises(InputError, match="did not make this"):
        INSTALLER.install(workspace, undo)
    assert files(workspace) == before


def test_a_project_s_link_is_not_followed_out_of_it(workspace, home):
    (workspace / ".pi").symlink_to(home)

    with pytest.raises(InputError, match="leads out of the project"):
        INSTALLER.install(workspace, undo=False)
    assert files(home) == {}


def test_a_file_in_the_way_is_named(workspace):
    (workspace / ".pi").touch()

    with pytest.raises(InputError, match=r"\.pi.*Not a directory"):
        INSTALLER.install(workspace, undo=False)


def test_it_says_how_to_remove_the_extensions_that_it_replaces(home, workspace):
    old = "git:github.com/davidorex/pi-custom-compactor"
    write_json(home / ".pi" / "agent" / "settings.json", {"packages": ["npm:other", old]})
    write_json(workspace / ".pi" / "settings.json", {"packages": [{"source": "npm:@dieulc/autocompact"}]})

    printed = "\n".join(INSTALLER.install(workspace, undo=False))
    assert f"pi remove {old}\n" in printed
    assert "pi remove npm:@dieulc/autocompact --local\n" in printed
    assert "npm:other" not in printed
