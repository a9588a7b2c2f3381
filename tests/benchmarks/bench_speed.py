"""Compaction time in a running server, in multiples of the time that Python takes to parse the file."""

import json
import re
from itertools import islice
from pathlib import Path
from statistics import median

from support import pi
from support.rpc import Server
from support.timing import copies, corpus_or_exit, empty_workspace, pi_messages, seconds, versions

RUNS = 11
ALL = {"keepRecentTokens": 0, "skipLlm": True}


def parse(lines):
    for line in lines:
        json.loads(line)


def megabytes(server, field):
    return (
        int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]) / 1024
    )


def first_and_again(lines, environment):
    """Seconds to parse, to compact all but 20 lines, and to compact again with them; and the peak in MB."""
    with empty_workspace() as root, Server(root, env=environment) as server:
        server.call("compact", messages=pi.turns(5), **ALL)
        (path := root / "session.jsonl").write_bytes(b"".join(lines[:-20]))
        parsing = seconds(parse, lines)
        first = seconds(server.call, "compact", transcriptPath=str(path), **ALL)
        path.write_bytes(b"".join(lines))
        again = seconds(server.call, "compact", transcriptPath=str(path), **ALL)
        return parsing, first, again, megabytes(server, "VmHWM")


def medians(lines, runs, environments):
    """For each version. They take turns, since the machine's speed drifts."""
    rounds = [[first_and_again(lines, each) for each in environments] for _ in range(runs)]
    return [[*map(median, zip(*version, strict=True))] for version in zip(*rounds, strict=True)]


def long_session(messages, compactions):
    """The seconds that each compaction takes, and the MB after it. Each drops the same amount of text."""
    starts = [n for n, message in enumerate(messages) if message["role"] == "user"]
    part = messages[starts[0] : next(start for start in starts if start >= 100)]
    rounds = copies(part, compactions)
    with empty_workspace() as root, Server(root) as server:
        for _ in range(compactions):
            given = list(islice(rounds, len(part)))
            yield (
                seconds(server.call, "compact", sessionId="s", messages=given, **ALL),
                megabytes(server, "VmRSS"),
            )


def main():
    path = corpus_or_exit() / "pi/refactor.jsonl"
    lines, messages = path.read_bytes().splitlines(keepends=True), pi_messages(path)
    tenfold = [f"{json.dumps(entry)}\n".encode() for entry in pi.entries(list(copies(messages, 10)))]
    print(f"{path.name}: {sum(map(len, lines)) / 1e6:.1f} MB")
    with versions() as environments:
        small, large = medians(lines, RUNS, environments), medians(tenfold, 3, environments)
    for name, (parsing, first, again, peak), (_, long, _, its_peak) in zip(
        ("now", "released"), small, large, strict=True
    ):
        print(f"{name}: parsed in {parsing * 1000:.0f} ms")
        print(f"  first compaction   {first * 1000:5.0f} ms  {first / parsing:4.1f} x parsing, {peak:.0f} MB")
        print(f"  20 messages later  {again * 1000:5.0f} ms  {again / parsing:4.1f} x parsing")
        print(
            f"  ten times the size {long * 1000:5.0f} ms  {long / first:4.1f} x the first, {its_peak:.0f} MB"
        )
    times, memory = zip(*long_session(messages, 502), strict=True)
    for nth in (10, 100, 200, 300, 400, 500):
        took = median(times[nth - 3 : nth + 2])
        print(
            f"{nth:3}th compaction {took * 1000:4.0f} ms  {took / median(times[7:12]):4.1f} x the "
            f"10th, {memory[nth]:.0f} MB"
        )


main()
