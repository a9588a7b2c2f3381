"""The sandbox and the scripted model, on which the other tests of real hosts rest."""

import sys

from support.real_hosts import ClaudeCode


def test_the_sandbox_has_only_loopback_and_none_of_this_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("OUTSIDE", "1")
    code = "import os, socket; print(socket.if_nameindex(), 'OUTSIDE' in os.environ, os.environ['HOME'])"
    with ClaudeCode(tmp_path) as host:
        assert host.sandbox.run(sys.executable, "-c", code).stdout == f"[(1, 'lo')] False {host.home}\n"
