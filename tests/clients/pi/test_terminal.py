"""What only Pi's terminal UI has: the footer, completion and the Escape key."""

import contextlib
import re
import shlex
import subprocess
import tempfile

from support import needs
from support.pi import turns
from support.pi_host import prepare, until, write_session


class Terminal:
    def __init__(self, socket, environment):
        self._tmux, self._environment = [needs.program("tmux"), "-u", "-S", socket], environment

    def run(self, *arguments, check=True):
        command = [*self._tmux, *arguments]
        return subprocess.run(
            command, env=self._environment, capture_output=True, check=check
        ).stdout.decode()

    def press(self, *keys):
        self.run("send-keys", *keys)

    def expect(self, pattern):
        until(lambda: re.search(pattern, self.run("capture-pane", "-p")))


@contextlib.contextmanager
def terminal_running(command, environment, workspace):
    # The path of a socket must be short.
    with tempfile.TemporaryDirectory() as folder:
        terminal = Terminal(f"{folder}/tmux", environment)
        terminal.run("new-session", "-d", "-x", "110", "-y", "50", "-c", str(workspace), shlex.join(command))
        try:
            yield terminal
        finally:
            terminal.run("kill-server", check=False)


def test_the_footer_completion_and_escape(home, model, workspace, session_file):
    model.delays["extract"] = 600
    launch = prepare(home, model, write_session(session_file, workspace, turns(8)))
    with terminal_running(*launch, workspace) as terminal:
        terminal.expect(r"compactd \d+%")

        terminal.press("/compaction-use ", "r")
        terminal.expect("→ reviewing")
        terminal.press("Tab")
        terminal.expect("/compaction-use reviewing")
        terminal.press("Enter")
        terminal.expect("The compaction spec is reviewing")

        terminal.press("/autocompact preview", "Enter")
        (request,) = until(lambda: model.asked("extract"))
        terminal.expect("Running the spec")
        terminal.press("Escape")
        terminal.expect("Cancelled")
        until(lambda: request.abandoned)
