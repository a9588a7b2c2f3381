"""The targets of speed and memory, each as a ratio within this run. Arguments choose among the parts.

Times are processor time, and the best of several runs, since other work on a machine only adds to them.
"""

import json
import os
import re
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path

from compactd.text import map_strings, to_json
from support import pi
from support.rpc import COMMAND, Server
from support.timing import copies, corpus_or_exit, empty_workspace, pi_messages, versions

ALL = {"keepRecentTokens": 0, "skipLlm": True}
NEW_LINES = 20
PI, CLAUDE_CODE = "pi/refactor.jsonl", "claude-code/entire-cli.jsonl"


def row(name, value, target, detail):
    print(f"{name:58}{value:7.2f}  target {target:<5}{'' if value <= target else 'MISSED':8}{detail}")


def best(runs):
    return map(min, zip(*runs, strict=True))


def server_seconds(server, **params):
    def used():
        threads = Path(f"/proc/{server.process.pid}/task").glob("*/schedstat")
        return sum(int(each.read_text().split()[0]) for each in threads) / 1e9

    start = used()
    server.call("compact", **params, **ALL)
    return used() - start


def compactions(corpus):
    lines = (corpus / PI).read_bytes().splitlines(keepends=True)

    def run():
        with empty_workspace() as root, Server(root) as server:
            server.call("compact", messages=pi.turns(5), **ALL)
            start = time.process_time()
            for line in lines:
                json.loads(line)
            yield time.process_time() - start
            for part in (lines[:-NEW_LINES], lines):
                (path := root / "session.jsonl").write_bytes(b"".join(part))
                yield server_seconds(server, transcriptPath=str(path))

    parsing, first, again = best([*run()] for _ in range(7))
    row("A first compaction of 2.4 MB, x parsing", first / parsing, 8, f"{first * 1000:.0f} ms")
    row("The next one", again / parsing, 2, f"{again * 1000:.0f} ms")


def hook(root, transcript, environment):
    """Its seconds, and its peak in MB."""
    event = {"session_id": "s", "source": "compact", "cwd": str(root), "transcript_path": str(transcript)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [*COMMAND, "hook", "claude-code"], cwd=root, env=environment | {"HOME": str(root)}, **pipes
    ) as process:
        process.stdin.write(json.dumps(event))
        process.stdin.close()
        assert "additionalContext" in process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def write_long(corpus, path, size):
    """The real conversation over and over, each copy with its own ids and texts. Gives what comes next."""
    entries, copy = [*map(json.loads, (corpus / CLAUDE_CODE).read_bytes().splitlines())], 0

    def marked(text):
        return f"{text[:100]}\0{text[100:]}" if len(text) > 200 else text

    real = "".join(to_json(map_strings(entry, marked)) + "\n" for entry in entries).encode()
    with path.open("wb") as file:
        while True:
            own = re.sub(rb'"(?:\w*Uuid|uuid)":"|"toolu_', rb"\g<0>%d-" % copy, real)
            own = own.replace(b"\\u0000", b"%d" % copy)
            own = own.replace(b'"timestamp":"20', b'"timestamp":"%d' % (20 + copy))
            # A parent that is missing is the line before.
            lines = own.replace(b'"parentUuid":null', b'"parentUuid":"before"').splitlines(keepends=True)
            for number, line in enumerate(lines):
                if file.tell() >= size and number + NEW_LINES <= len(lines):
                    return b"".join(lines[number : number + NEW_LINES])
                file.write(line)
            copy += 1


def hooks(corpus):
    def cold(environment):
        with empty_workspace() as root:
            return hook(root, corpus / CLAUDE_CODE, environment)[0]

    def first_and_next(environment):
        with empty_workspace() as root:
            more = write_long(corpus, path := root / "long.jsonl", 25e6)
            yield hook(root, path, environment)[0]
            with path.open("ab") as file:
                file.write(more)
            yield hook(root, path, environment)[0]

    with versions() as environments:
        first, again = best([*first_and_next(environments[0])] for _ in range(5))
        now, released = best([*map(cold, environments)] for _ in range(7))
    row("A hook on 25 MB that has hardly grown, x the first", again / first, 0.3, f"{again:.2f} s")
    row("A cold hook on 4 MB, x the released one", now / released, 0.7, f"{now:.2f} s")


def peak(corpus):
    with empty_workspace() as root:
        write_long(corpus, path := root / "long.jsonl", 250e6)
        seconds, megabytes = hook(root, path, {"PATH": os.environ["PATH"]})
    row("Peak memory of a hook on 250 MB, in MB", megabytes, 600, f"{seconds:.1f} s")


def resident(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s*(\d+)", status)[1]) * 1024 / 1e6


def growth(corpus):
    """Each compaction drops the same amount of new text."""
    messages = pi_messages(corpus / PI)
    starts = [n for n, message in enumerate(messages) if message["role"] == "user"]
    part = messages[starts[0] : next(start for start in starts if start >= 100)]
    rounds, times, memory, steps = copies(part, 500), [], [], []
    with empty_workspace() as root, Server(root) as server:
        for n in range(1, 501):
            times.append(server_seconds(server, sessionId="s", messages=list(islice(rounds, len(part)))))
            if n in (10, 100, 300, 500):
                memory.append(resident(server))
                steps.append(f"{n}th {memory[-1]:.0f} MB, {min(times[-5:]) * 1000:.0f} ms")
    row("Memory after 500 compactions, x after 10", memory[-1] / memory[0], 1.1, "; ".join(steps))


for measurement in (compactions, hooks, peak, growth):
    if measurement.__name__ in sys.argv[1:] or not sys.argv[1:]:
        measurement(corpus_or_exit())
