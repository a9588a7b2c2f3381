"""A server that is missing, dies or hangs. Only the server of the test's own Pi is signalled."""

import os
import signal
import subprocess

import pytest

from support.pi import assistant, turns, user
from support.pi_host import is_running, prepare, until, write_session

RULE = "Never touch the vendor folder, whatever happens"
HISTORY = [user(RULE), assistant("Noted."), *turns(8)]
BY_PI = "Summary by Pi's own compactor"


def server_of(pi):
    until(lambda: any(pi.footers()))
    (pid,) = pi.children()
    return pid


def test_a_missing_server_is_named_once_and_pi_compacts_by_itself(start_pi, tmp_path):
    pi = start_pi(HISTORY, environment={"COMPACTD": str(tmp_path / "nowhere")})
    pi.say("Hello")
    pi.call("compact")

    assert BY_PI in pi.say("Carry on").text
    assert "not there to check it" in pi.use_tool("write", path="a.txt", content="[compactd pruned 9 lines]")
    (warning,) = pi.notices("warning")
    assert "nowhere) was not found" in warning
    assert "compactd install pi" in warning
    assert pi.footers()[-1] == "compactd unavailable"


@pytest.mark.cold
def test_a_killed_server_is_restarted_and_remembers_the_override(start_pi):
    pi = start_pi(HISTORY)
    pi.command('/workflow {"spec": "reviewing"}')
    for _ in range(2):
        pi.command("/autocompact status")
        os.kill(server_of(pi), signal.SIGKILL)
        until(lambda: pi.footers()[-1] == "compactd unavailable")

    assert pi.call("compact")["details"]["spec"] == "reviewing"
    (warning,) = pi.notices("warning")
    assert "SIGKILL" in warning
    until(lambda: "%" in pi.footers()[-1])


@pytest.mark.parametrize(
    ("fault", "cause"), [(signal.SIGKILL, "was ended by SIGKILL"), (signal.SIGSTOP, "stopped answering")]
)
@pytest.mark.cold
def test_pi_s_own_compactor_takes_over_in_mid_compaction(start_pi, model, fault, cause):
    model.delays["extract"] = 600
    pi = start_pi(HISTORY)
    server = server_of(pi)
    compaction = pi.send("compact")
    (request,) = until(lambda: model.asked("extract"))
    os.kill(server, fault)

    assert BY_PI in pi.response(compaction)["data"]["summary"]
    (warning,) = pi.notices("warning")
    assert cause in warning
    until(lambda: request.abandoned and not is_running(server))
    assert "Automatic compaction is on" in pi.command("/autocompact")


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.cold
def test_no_process_outlives_pi(start_pi, model, ending):
    model.delays["extract"] = 600
    # The sandbox must outlive Pi, or its own end would take the server with it.
    pi = start_pi(HISTORY, launcher=("sh", "-c", '"$@"; sleep 600', "sh"))
    server = server_of(pi)
    pi.send("compact")
    until(lambda: model.asked("extract"))
    assert is_running(server)
    os.kill(pi.pid(), ending)

    until(lambda: not is_running(server))
    assert pi.process.poll() is None
    pi.process.kill()


def test_print_mode_gives_only_the_answer_and_exits(home, model, workspace, session_file):
    command, environment = prepare(home, workspace, model, write_session(session_file, workspace, HISTORY))
    done = subprocess.run(
        [*command, "--print", "Hello"],
        env=environment,
        input=b"",
        capture_output=True,
        timeout=60,
    )

    assert (done.returncode, done.stdout, done.stderr) == (0, b"Understood.\n", b"")
