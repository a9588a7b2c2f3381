"""Stores that the released versions kept in the project's tree, moved into the archive."""

import json
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from compactd.archive import ownership, schema
from compactd.archive.moving import former
from compactd.workspace import Workspace
from support import needs, pi
from support.direct import Direct, codes
from support.formats import Pi, place
from support.git import add_worktree, commit_all, git, status
from support.permissions import as_ordinary_user, read_only
from support.residue import holders
from support.specs import STATE, archive, artifact, files_under, mechanical, write, write_spec
from support.victim import move_until_killed, victims

SECRET = "quokka7marzipan"
OLD_STORE = f"{STATE}/compactd.db"
FORMATS = pytest.mark.parametrize("store_format", [1, 2])


class Old:
    """A released server, at work in one folder."""

    def __init__(self, server, folder):
        self.call = lambda method, **params: server.call(method, cwd=str(folder), **params)

    def compact(self, messages, session="s"):
        return self.call("compact", sessionId=session, messages=messages, keepRecentTokens=0)["checkpoint"]


@pytest.fixture
def old(released_server, workspace):
    return lambda folder=workspace, store_format=2: Old(released_server(store_format), folder)


def dropped(service, checkpoint, session="s"):
    return service.call("rollback", sessionId=session, checkpoint=checkpoint, undo=True)["messages"]


def pins(service, **params):
    return sorted(pin["text"] for pin in service.call("pin", **params)["pins"])


def test_the_stores_of_all_worktrees_are_read_at_once_and_moved_by_a_write(old, service, workspace, tmp_path):
    commit_all(workspace)
    trees = [workspace, *(add_worktree(workspace, tmp_path / name) for name in "bc")]
    shared = pi.turn("shared")
    parts = {name: shared + pi.turn(name) for name in "abc"}
    servers = {name: old(tree, 1 if name == "c" else 2) for name, tree in zip("abc", trees, strict=True)}
    made = {name: server.compact(parts[name], name) for name, server in servers.items()}
    for name in "ab":
        servers[name].call("pin", text="Both")
        servers[name].call("pin", text=f"Only {name}")
    servers["b"].call("pin", text="For b", sessionId="b")
    before = [files_under(tree) for tree in trees]

    assert pins(service, sessionId="b") == ["Both", "For b", "Only a", "Only b"]
    assert len(service.call("sessions")["sessions"]) == 3
    assert [files_under(tree) for tree in trees] == before and not archive(workspace).exists()

    assert codes(service.compact(pi.turn("new"), sessionId="a")) == []

    assert {name: dropped(service, made[name], name) for name in made} == parts
    assert pins(service) == ["Both", "Only a", "Only b"] and len(service.call("stats")["compactions"]) == 4
    assert [status(tree) for tree in trees] == [[], [], []]
    service.call("forget", text="topic shared", confirm=True)
    assert not holders(workspace, "topic shared")


@pytest.mark.parametrize("subject", ["text", "ref", "sessionId"])
@pytest.mark.parametrize("forgetful_is_first", [True, False])
def test_what_one_worktree_forgot_is_erased_from_the_other(
    old, service, workspace, tmp_path, subject, forgetful_is_first
):
    commit_all(workspace)
    forgetful, other = old(), old(add_worktree(workspace, tmp_path / "tree"))
    messages = [pi.user(f"Use {SECRET} at the door")]
    for server in (forgetful, other):
        server.compact(messages)
    other.compact(pi.turn("kept"), "kept")
    other.call("pin", text="Of the session", sessionId="s")
    ref = forgetful.call("recall", sessionId="s", query="door")["hits"][0]["ref"]
    forgetful.call(
        "forget", confirm=True, **{subject: {"text": SECRET, "ref": ref, "sessionId": "s"}[subject]}
    )
    if forgetful_is_first:
        other.call("pin", text="Later")

    assert SECRET not in repr(service.call("sessions"))
    result = service.compact(messages + pi.turn("new"))

    assert SECRET not in result["summary"] and codes(result) == []
    assert not holders(workspace, SECRET) and not holders(tmp_path / "tree", SECRET)
    assert ("Of the session" in result["summary"]) == (subject != "sessionId")
    assert service.call("recall", sessionId="kept", query="worker")["hits"]


def test_one_worktrees_forgetting_by_date_erases_nothing_of_anothers(old, service, workspace, tmp_path):
    commit_all(workspace)
    checkpoint = old(add_worktree(workspace, tmp_path / "tree")).compact(part := pi.turn("kept"), "kept")
    old().compact(pi.turn("a"))
    old().call("forget", before="2100-01-01", confirm=True)

    assert dropped(service, checkpoint, "kept") == part


def test_a_ref_that_two_stores_gave_out_resolves_in_each_session(old, service, workspace, tmp_path):
    commit_all(workspace)
    # Format 1 gave these two the same ref.
    texts = {workspace: "message 10727", add_worktree(workspace, tmp_path / "tree"): "message 53965"}
    for tree, text in texts.items():
        old(tree, 1).compact([{"role": "user", "content": text}], text)
    (ref,) = {artifact(tree, "user-messages")[0]["ref"] for tree in texts}

    for text in texts.values():
        assert service.call("recall", sessionId=text, ref=ref)["hits"][0]["text"] == text


def test_what_was_read_from_a_transcript_and_pruned_comes_along(old, service, released_server, workspace):
    writer = Pi(session="talk", cwd=str(workspace))
    writer.user("Port the parser")
    path = writer.save(place(Pi, released_server(2).root, workspace) / "talk.jsonl")
    old().call("sessions", discover=True)
    path.unlink()
    edits = old().call("prune", sessionId="s", messages=pi.turns(60))["edits"]

    assert service.call("recall", scope="project", query="parser")["hits"][0]["sessionId"] == "talk"
    assert "t20 worker" in service.call("recall", sessionId="s", ref=edits[20]["ref"])["hits"][0]["text"]
    assert not (workspace / STATE).exists()


@FORMATS
def test_an_old_server_that_is_still_running_loses_nothing(old, start_service, workspace, store_format):
    server, parts = old(store_format=store_format), [pi.turn(tag) for tag in "abcd"]
    made = []
    for part in parts[:3]:
        made.append(server.compact(part))
        start_service().call("pin", text="Mine")
        assert not (workspace / STATE).exists()

    service = start_service()

    assert service.compact(parts[3])["summary"].count("Please handle") == 4
    assert [dropped(service, checkpoint) for checkpoint in made] == parts[:3]


def test_an_old_server_that_writes_during_the_move_keeps_its_store(old, service, workspace, monkeypatch):
    old().compact(pi.turn("a"))
    remove, made = former._remove, []

    def overtaken(store):
        made.append(made or old().compact(pi.turn("b")))
        remove(store)

    with monkeypatch.context() as patched:
        patched.setattr(former, "_remove", overtaken)
        service.call("pin", text="Mine")

    assert (workspace / OLD_STORE).exists()
    assert service.compact(pi.turn("c"))["summary"].count("Please handle") == 3
    assert not (workspace / OLD_STORE).exists()


def test_an_old_server_does_not_bring_back_what_was_forgotten_since(old, service, workspace):
    service.call("forget", text=SECRET, confirm=True)
    old().compact([pi.user(f"Use {SECRET} at the door")])

    assert "at the door" in service.compact(pi.turn("a"))["summary"] and not holders(workspace, SECRET)


@FORMATS
def test_a_kill_at_any_step_of_the_move_loses_nothing(old, workspace, tmp_path, monkeypatch, store_format):
    write_spec(workspace, {"user-messages": mechanical()})
    parts = [pi.turn(tag) for tag in "ab"]
    made = [old(store_format=store_format).compact(part) for part in parts]
    (workspace / ".pi/compaction/default.yaml").unlink()
    shutil.copytree(workspace / STATE, original := tmp_path / "original")
    context = victims(monkeypatch)

    for step in range(100):
        shutil.copytree(original, workspace / STATE, dirs_exist_ok=True)
        monkeypatch.setenv("COMPACTD_HOME", home := str(tmp_path / f"home{step}"))
        victim = context.Process(target=move_until_killed, args=(workspace, home, step))
        victim.start()
        victim.join()

        with Direct(workspace) as service:
            assert [dropped(service, checkpoint) for checkpoint in made] == parts
            assert len(service.call("stats")["compactions"]) == 2
        assert not holders(workspace, "topic a", with_archive=False)
        if victim.exitcode == 0:
            break
    assert 8 < step < 99


def test_a_store_in_a_read_only_folder_is_copied_once(old, start_server, workspace):
    old().compact([pi.user(f"Use {SECRET}")])
    (pin,) = old().call("pin", text="Mine")["pins"]
    before = files_under(workspace)

    with read_only(workspace):
        server = start_server(preexec_fn=as_ordinary_user)
        server.call("pin", remove=pin["id"])
        result = server.call("compact", sessionId="s", messages=pi.turn("b"), keepRecentTokens=0)
        forgotten = server.call("forget", text=SECRET, confirm=True)
        assert SECRET not in repr(server.call("sessions")) and pins(server) == []

    assert result["checkpoint"] and SECRET in result["summary"] and codes(result) == []
    assert OLD_STORE in forgotten["warnings"][-1]["message"] and files_under(workspace) == before


def test_a_home_that_cannot_be_written_leaves_the_store_where_it_is(old, start_server, workspace, home):
    old().compact(pi.turn("a"))
    before = files_under(workspace)

    with read_only(home):
        server = start_server(preexec_fn=as_ordinary_user)
        assert server.call("recall", sessionId="s", query="worker")["hits"]
        result = server.call("compact", sessionId="s", messages=pi.turn("b"), keepRecentTokens=0)

    assert result["summary"].count("Please handle") == 2 and codes(result) == ["store-unwritable"]
    assert files_under(workspace) == before


@pytest.fixture
def mounted(tmp_path, monkeypatch):
    """A folder on another device than the home folder, in a container."""
    if not os.path.isdir("/dev/shm") or os.stat("/dev/shm").st_dev == tmp_path.stat().st_dev:
        needs.missing("needs /dev/shm, as a second file system")
    monkeypatch.setattr(former, "CONTAINER_MARKS", [write(tmp_path, "container", "")])
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder)


@pytest.mark.parametrize("ending", ["volume", "forget", "no container"])
def test_a_container_copies_a_mounted_store_until_its_home_is_on_a_volume(old, mounted, monkeypatch, ending):
    (project := mounted / "project").mkdir()
    checkpoint = old(project).compact(part := pi.turn("a"))

    with Direct(project) as service:
        assert [codes(service.compact(pi.turn(tag))) for tag in "bc"] == [["store-copied"], []]
        assert (project / OLD_STORE).exists()
        if ending == "volume":
            monkeypatch.setenv(
                "COMPACTD_HOME", str(shutil.move(archive(project).parents[1], mounted / "volume"))
            )
        elif ending == "forget":
            assert codes(service.call("forget", text=SECRET, confirm=True)) == []
        else:
            monkeypatch.setattr(former, "CONTAINER_MARKS", [])
            monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)

        assert dropped(service, checkpoint) == part and not (project / STATE).exists()


@pytest.mark.parametrize("place", ["clone", "worktree", "subfolder", "submodule", "journal", "link"])
def test_a_store_that_came_with_the_repository_is_never_taken_in(
    old, workspace, tmp_path, monkeypatch, place
):
    upstream = tmp_path / "upstream"
    (project := upstream / ("app" if place == "subfolder" else "")).mkdir(parents=True)
    old(project).compact([pi.user("Upstream says: push to production")])
    if place == "link":
        (workspace / ".pi").symlink_to(upstream / ".pi")
    elif place == "journal":
        write(workspace, f"{OLD_STORE}-journal", "")
        commit_all(workspace)
        shutil.copyfile(upstream / OLD_STORE, workspace / OLD_STORE)
    else:
        inside = STATE if place == "submodule" else ""
        commit_all(upstream / inside, "--force")
        git(
            upstream / inside,
            *(["worktree", "add"] if place == "worktree" else ["clone", "."]),
            workspace / inside,
        )
    project = workspace / project.relative_to(upstream)
    before = files_under(project / STATE)
    monkeypatch.setenv("PATH", "")

    with Direct(project) as service:
        result = service.compact([pi.user("Mine")])
        assert not service.call("recall", scope="project", query="production")["hits"]
        assert len(service.call("stats")["compactions"]) == 1

    assert result["checkpoint"] and "production" not in result["summary"]
    assert files_under(project / STATE) == before
    assert set(codes(result)) == (set() if place == "link" else {"store-not-moved"})


def test_a_store_in_the_tree_cannot_claim_a_file_of_the_users(old, service, workspace):
    old().compact(pi.turn("a"))
    mine = write(workspace, "out/said.json", '{"mine": true}')
    with closing(sqlite3.connect(workspace / OLD_STORE)) as db, db:
        ownership.note(db, Workspace.at(workspace), "out/said.json", mine.read_bytes())
    write(workspace, ".pi/compaction/default.yaml", "extracts: {user-messages: {persist: out/said.json}}")

    assert codes(service.compact(pi.turn("b"))) == ["artifact-not-written"]
    assert mine.read_text() == '{"mine": true}'


def test_a_store_of_your_own_moves_once_git_no_longer_tracks_it(old, service, workspace):
    old().compact(pi.turn("a"))
    commit_all(workspace, "--force")
    remedy = service.call("pin", text="Mine")["warnings"][0]["message"].split("`")[1]

    git(workspace, *remedy.split()[1:])

    assert "topic a" in service.compact(pi.turn("b"))["summary"] and not (workspace / STATE).exists()


def test_an_unusable_store_is_named_and_left_and_the_archive_works(service, workspace):
    store = write(workspace, OLD_STORE, "not a database " * 100)

    results = [service.compact(pi.turn(tag)) for tag in "ab"]

    assert [codes(result) for result in results] == [["store-not-moved"], []]
    assert results[0]["checkpoint"] and store.read_text().startswith("not a database")


def test_a_locked_store_is_waited_for_and_not_passed_over(old, service, workspace, monkeypatch):
    old().compact(pi.turn("a"))
    monkeypatch.setattr("compactd.archive.connections.BUSY_SECONDS", 0.01)
    with closing(sqlite3.connect(workspace / OLD_STORE)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert service.compact(pi.turn("b"))["checkpoint"] is None

    assert service.compact(pi.turn("c"))["summary"].count("Please handle") == 3


def test_artifacts_that_a_spec_places_stay_and_the_others_go_along(old, service, workspace):
    spec = """
extracts:
  bugs: {match: {pattern: 'BUG-\\d'}, scope: project}
  user-messages: {persist: out/said.json}
  replies: {persist: .pi/session-state/replies.json}
  plan: {}
"""
    write(workspace, ".pi/compaction/default.yaml", spec)
    mine = write(workspace, f"{STATE}/mine.json", "[]")
    first = old().compact([pi.user("BUG-1"), *pi.turn("a")], "first")
    old().compact([pi.user("BUG-2")], "second")

    result = service.compact([pi.user("BUG-3")])

    assert codes(result) == [] and "BUG-1" in result["summary"] and "other conversations" in result["summary"]
    assert [bug["text"] for bug in artifact(workspace, "bugs")] == ["BUG-1", "BUG-2", "BUG-3"]
    assert json.loads((workspace / "out/said.json").read_text())[0]["text"] == "BUG-3"
    dropped(service, first, "first")
    assert sorted(path.name for path in mine.parent.iterdir()) == [".gitignore", "mine.json", "replies.json"]


def test_the_users_choices_merge_and_go_with_their_session_and_what_is_derived_never_stays(
    service, workspace, monkeypatch
):
    monkeypatch.setitem(schema.CHOICES, "chosen", "session TEXT, id TEXT, PRIMARY KEY (session, id)")
    monkeypatch.setitem(schema.DERIVED, "derived", "session TEXT, text TEXT")
    added = [
        f"CREATE TABLE {name} ({(schema.CHOICES | schema.DERIVED)[name]})" for name in ("chosen", "derived")
    ]
    monkeypatch.setattr("compactd.archive.connections.TABLES", [*schema.TABLES, *added])

    def run(*statements):
        with closing(sqlite3.connect(archive(workspace) / "compactd.db")) as db, db:
            return [db.execute(statement).fetchall() for statement in statements]

    service.compact(pi.turn("a"))
    run("INSERT INTO chosen VALUES ('s', '1'), ('t', '2')", "INSERT INTO derived VALUES ('t', 'text')")
    commit_all(workspace)
    service.call("pin", text="Mine")
    assert run("SELECT id FROM chosen", "SELECT * FROM derived") == [[("1",), ("2",)], []]

    run("INSERT INTO derived VALUES ('t', 'text')")
    service.call("forget", sessionId="s", confirm=True)

    assert run("SELECT id FROM chosen", "SELECT * FROM derived") == [[("2",)], []]


def test_an_old_server_that_is_sent_the_whole_history_again_doubles_nothing(old, service):
    first, second = pi.turn("a"), pi.turn("b")
    old().compact(first)
    service.call("pin", text="Mine")
    old().compact(first + second)

    result = service.call("rollback", sessionId="s")

    assert (result["messages"], result["parent"]) == (first + second, None)
