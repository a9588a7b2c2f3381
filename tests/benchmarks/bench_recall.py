"""Search time over 100,000 messages in 500 sessions, through a running server; and a cold command's.

The sessions are Pi's files in a home folder, so each search of the project also looks for changed ones.
One session in ten is compacted.
"""

import itertools
import random
import re
import subprocess
from pathlib import Path
from statistics import median, quantiles

from support.formats import Pi, place
from support.rpc import COMMAND, Server
from support.timing import copies, corpus_or_exit, empty_workspace, pi_messages, seconds

SESSIONS, EACH, QUERIES = 500, 200, 60


def queries(real):
    def lines(role):
        blocks = (block for message in real if message["role"] == role for block in message["content"])
        found = [
            line for block in blocks for line in block.get("text", "").split("\n") if len(line.split()) > 5
        ]
        return random.Random(0).sample(found, QUERIES)

    output = lines("toolResult")
    return {
        "a line's three longest words": [" ".join(sorted(line.split(), key=len)[-3:]) for line in output],
        "one word": [word for line in output for word in re.findall(r"\w{3,}", line)[:1]],
        "a question": [
            f"what did we decide about {' '.join(line.split()[:8])}?" for line in lines("assistant")
        ],
        "a word that is not there": [f"zzq{n}absent" for n in range(20)],
    }


def timed(server, **params):
    """In milliseconds. On a busy machine only the second figure says anything; it needs Linux."""

    def worked():
        threads = Path(f"/proc/{server.process.pid}/task").glob("*/schedstat")
        return sum(int(path.read_text().split()[0]) for path in threads) / 1e6

    before = worked()
    return 1000 * seconds(server.call, "recall", **params), worked() - before


def main():
    real = [message for path in sorted(corpus_or_exit().glob("pi/*.jsonl")) for message in pi_messages(path)]
    stream = copies(real, SESSIONS * EACH)
    with empty_workspace() as root, Server(root) as server:
        for number in range(SESSIONS):
            host = Pi(session=f"s{number}", cwd=str(root))
            host.entries = list(itertools.islice(stream, EACH))
            path = host.save(place(Pi, root, root) / f"{number}.jsonl")
            if number % 10 == 0:
                server.call("compact", transcriptPath=str(path), keepRecentTokens=0)
        first = seconds(
            subprocess.check_output, [*COMMAND, "recall", "--all", "x"], cwd=root, stderr=subprocess.DEVNULL
        )
        print(f"first search, which reads and indexes: {first:.0f} s")
        print("median / 95th percentile: by the clock, and of the server's processor time")
        for scope in ("project", "branch"):
            for kind, texts in queries(real).items():
                params = {"sessionId": "s250", "scope": scope}
                server.call("recall", query="warm", **params)
                times = zip(*(timed(server, query=text, **params) for text in texts), strict=True)
                shown = (f"{median(each):3.0f} / {quantiles(each, n=20)[-1]:3.0f} ms" for each in times)
                print(f"{scope:8}{kind:30}", *shown, sep="   ")
        command = [*COMMAND, "recall", "--session", "s250", "why did the build fail?"]
        cold = median(seconds(subprocess.check_output, command, cwd=root) for _ in range(5))
        print(f"a cold `compactd recall` of one branch: {cold:.2f} s")


main()
