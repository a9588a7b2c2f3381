"""A sandbox for real hosts: an empty environment, a home of its own, and no network but its own loopback.

The scripted model lives in the test's process, so that tests can watch and steer it. Its Unix socket is the
one way out: `relay.py` offers it on the sandbox's loopback, at `MODEL_URL`. A `warm` compactd runs in
a second sandbox of the same kind, which the tests share.
"""

import os
import subprocess
import sys
from pathlib import Path

from support import needs, warm

_MODEL_PORT = 18080
MODEL_URL = f"http://127.0.0.1:{_MODEL_PORT}"
PATIENCE = 90

# While a test runs, the folder that holds the folders of all tests.
test_folders = None

_RELAY = Path(__file__).with_name("relay.py")
_SYSTEM = ("/usr", "/bin", "/lib", "/lib64", "/etc/passwd", "/etc/ld.so.cache", "/etc/alternatives")
_AUTHOR = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
# A host lives for seconds here, and would spend half of them optimising its code and collecting garbage.
_SHORT_LIVED = {
    "BUN_JSC_useDFGJIT": "0",
    "BUN_JSC_largeHeapSize": "500000000",
    "BUN_JSC_smallHeapSize": "500000000",
    "NODE_OPTIONS": "--max-semi-space-size=128",
    "NODE_COMPILE_CACHE": "/tmp/node-compile-cache",
}
# Where, under /tmp, Node keeps the code that it has compiled, and Pi the TypeScript.
_COMPILED = ("node-compile-cache", "jiti")
_ENTRY_POINTS = (Path(sys.executable).with_name("compactd"), needs.REPOSITORY / "server/compactd/__main__.py")


def tools():
    return Path(os.environ.get("TOOLS") or needs.REPOSITORY / ".tools").resolve()


def installed(pattern):
    """A program that .ci/setup/hosts.sh installed. One that came with the machine is never used."""
    return next(tools().glob(pattern), None) or needs.missing(f"needs {pattern} from .ci/setup/hosts.sh")


def _enclosure(readable, writable):
    words = [installed("sandbox/bin/bwrap"), "--unshare-all", "--die-with-parent"]
    words += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    for folder in (*_SYSTEM, needs.REPOSITORY, sys.prefix, sys.base_prefix, tools(), *readable):
        words += ["--ro-bind-try", folder, folder]
    for folder in writable:
        words += ["--bind", folder, folder]
    return words


def _quick_starts():
    """What the sandboxes of tests mount, and those of benchmarks do not."""
    words = []
    for name in _COMPILED:
        (test_folders / name).mkdir(exist_ok=True)
        words += ["--bind", test_folders / name, f"/tmp/{name}"]
    if warm.is_on:
        launcher = warm.launcher(*_enclosure([], [test_folders]))
        for place in _ENTRY_POINTS:
            words += ["--ro-bind", launcher, place]
        words += ["--ro-bind", launcher.parent, launcher.parent]
    return words


class Sandbox:
    """Only `root` can be written. Paths are the same inside and outside, and `compactd` is on PATH."""

    def __init__(self, root, model):
        self.root, self.model = root.resolve(), model
        self.home, self.project = self.root / "home", self.root / "project"
        self.project.mkdir(parents=True, exist_ok=True)
        self.write("~/.gitconfig", _AUTHOR)
        self.readable = []
        self.writable = [self.root, model.socket]
        self.path = [Path(sys.executable).parent, Path("/usr/bin"), Path("/bin")]
        self.environment = {"HOME": str(self.home), "LANG": "C.UTF-8", "SHELL": "/bin/bash"}

    def write(self, name, text):
        """Make a file in the project, or under `~/`."""
        path = self.home / name[2:] if name.startswith("~/") else self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def add_program(self, name):
        """Make one of the project's own tools, such as `node`, available inside."""
        found = Path(needs.program(name))
        if found.parent not in self.path:
            self.path.insert(0, found.parent)
            self.readable.append(found.parent.parent)

    def start(self, *command, cwd=None, **options):
        """A process inside. All that it starts ends with it."""
        words, environment = self.wrapped(*command, cwd=cwd)
        return subprocess.Popen(words, env=environment, encoding="utf-8", **options)

    def wrapped(self, *command, cwd=None):
        """The command line that runs `command` inside, and its whole environment."""
        cwd = cwd or self.project
        environment = self.environment | {"PATH": os.pathsep.join(map(str, self.path)), "PWD": str(cwd)}
        words = [*_enclosure(self.readable, self.writable), "--chdir", cwd]
        if test_folders:
            words += _quick_starts()
            environment |= _SHORT_LIVED
        words += [sys.executable, "-I", "-S", _RELAY, _MODEL_PORT, self.model.socket, *command]
        return list(map(str, words)), environment

    def run(self, *command, stdin="", cwd=None, check=True):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with self.start(*command, cwd=cwd, **pipes) as process:
            try:
                output, errors = process.communicate(stdin, PATIENCE)
            finally:
                process.kill()
        assert not (check and process.returncode), f"{command}: {output[-1_000:]}\n{errors[-2_000:]}"
        return subprocess.CompletedProcess(command, process.returncode, output, errors)
