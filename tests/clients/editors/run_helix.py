"""The Helix configuration in a real Helix. Run it with `make helix-test`."""

import os
import select
import shutil
import subprocess
import termios
import time
from contextlib import contextmanager

from support import needs, pi
from support.editors import path_with_compactd, write_conversation, write_spec
from support.rpc import PATIENCE
from support.spec_text import SPEC, changed

NO_SCHEMA_STORE = "\n[language-server.yaml-language-server.config.yaml]\nschemaStore.enable = false\n"


@contextmanager
def helix(file, folder):
    """Gives a function that types keys, then waits for a word to be drawn."""
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (50, 160))
    environment = {"HOME": os.environ["HOME"], "PATH": path_with_compactd(), "TERM": "xterm-256color"}
    command = [needs.program("hx"), file]

    def press(keys, expected):
        os.write(screen, keys.encode())
        drawn, deadline = b"", time.monotonic() + PATIENCE
        while expected.encode() not in drawn:
            assert select.select([screen], [], [], max(0, deadline - time.monotonic()))[0], drawn
            drawn += os.read(screen, 65536)

    with subprocess.Popen(
        command, cwd=folder, env=environment, preexec_fn=lambda: os.login_tty(terminal)
    ) as editor:
        try:
            yield press
        finally:
            editor.kill()
            os.close(screen)
            os.close(terminal)


def test_a_spec_is_mended_and_previewed_in_helix(workspace, home):
    settings = shutil.copytree(needs.REPOSITORY / "editor-clients/helix", home / ".config/helix")
    with open(settings / "languages.toml", "a") as languages:
        languages.write(NO_SCHEMA_STORE)
    write_conversation(home, workspace, pi.turns(2))
    spec = write_spec(workspace, changed("trim-lowest", "trim-lowst"))

    with helix(spec, workspace) as press:
        press("", "●")
        press("]d", "(wrong-value)")
        press(" a", "conversation")
        press("\r:write\r", "written")
        press(" a", "conversation")
        press("\t\r", "Status")

    assert spec.read_text() == SPEC
