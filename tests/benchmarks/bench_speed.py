"""Compaction time in a running server, in multiples of the time that Python takes to parse the file."""

import json
import re
from pathlib import Path
from statistics import median

from support import pi
from support.rpc import Server
from support.timing import copies, corpus_or_exit, empty_workspace, pi_messages, seconds

RUNS = 11
ALL = {"keepRecentTokens": 0, "skipLlm": True}


def parse(lines):
    for line in lines:
        json.loads(line)


def first_and_again(lines):
    """Seconds to parse, to compact all but 20 lines, and to compact again with them; and the peak in MB."""
    with empty_workspace() as root, Server(root) as server:
        server.call("compact", messages=pi.turns(5), **ALL)
        (path := root / "session.jsonl").write_bytes(b"".join(lines[:-20]))
        parsing = seconds(parse, lines)
        first = seconds(server.call, "compact", transcriptPath=str(path), **ALL)
        path.write_bytes(b"".join(lines))
        again = seconds(server.call, "compact", transcriptPath=str(path), **ALL)
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())
        return parsing, first, again, int(peak[1]) / 1024


def medians(lines, runs):
    return [median(column) for column in zip(*(first_and_again(lines) for _ in range(runs)), strict=True)]


def tenth_and_hundredth(messages):
    """Each round drops the same amount of text."""
    starts = [n for n, message in enumerate(messages) if message["role"] == "user"]
    part = messages[starts[0] : next(start for start in starts if start >= 100)]
    rounds = list(copies(part, 102))
    with empty_workspace() as root, Server(root) as server:
        times = [
            seconds(server.call, "compact", sessionId="s", messages=rounds[n : n + len(part)], **ALL)
            for n in range(0, len(rounds), len(part))
        ]
    return median(times[7:12]), median(times[97:102])


def main():
    path = corpus_or_exit() / "pi/refactor.jsonl"
    lines, messages = path.read_bytes().splitlines(keepends=True), pi_messages(path)
    parsing, first, again, peak = medians(lines, RUNS)
    print(f"{path.name}: {sum(map(len, lines)) / 1e6:.1f} MB, parsed in {parsing * 1000:.0f} ms")
    print(f"first compaction  {first * 1000:5.0f} ms  {first / parsing:4.1f} x parsing, {peak:.0f} MB")
    print(f"20 messages later {again * 1000:5.0f} ms  {again / parsing:4.1f} x parsing")
    tenfold = [f"{json.dumps(entry)}\n".encode() for entry in pi.entries(list(copies(messages, 10)))]
    _, large, _, peak = medians(tenfold, 3)
    print(f"ten times the size {large * 1000:4.0f} ms  {large / first:4.1f} x the time, {peak:.0f} MB")
    tenth, hundredth = tenth_and_hundredth(messages)
    print(f"100th compaction  {hundredth * 1000:5.0f} ms  {hundredth / tenth:4.1f} x the 10th")


main()
