"""Search time over 10,000 archived messages, through a running server."""

import itertools
import random
import re
from statistics import median, quantiles

from support.rpc import Server
from support.timing import copies, corpus_or_exit, empty_workspace, pi_messages, seconds

MESSAGES, QUERIES = 10_000, 100


def main():
    real = [message for path in sorted(corpus_or_exit().glob("pi/*.jsonl")) for message in pi_messages(path)]
    archived = list(itertools.islice(copies(real, MESSAGES), MESSAGES))
    blocks = (block for message in real if message["role"] == "toolResult" for block in message["content"])
    lines = [line for block in blocks for line in block.get("text", "").split("\n") if len(line.split()) > 3]
    sample = random.Random(0).sample(lines, QUERIES)
    kinds = {
        "a line's three longest words": [" ".join(sorted(line.split(), key=len)[-3:]) for line in sample],
        "one word": [word for line in sample for word in re.findall(r"\w{3,}", line)[:1]],
        "a question": [f"why did the {max(line.split(), key=len)} change fail" for line in sample],
        "a word that is not there": [f"zzq{n}absent" for n in range(20)],
    }
    with empty_workspace() as root, Server(root) as server:
        for start in range(0, MESSAGES, 1_000):
            server.call(
                "compact", sessionId="s", messages=archived[start : start + 1_000], keepRecentTokens=0
            )
        print(
            f"first search, which indexes: {seconds(server.call, 'recall', sessionId='s', query='x'):.1f} s"
        )
        for kind, queries in kinds.items():
            times = [1000 * seconds(server.call, "recall", sessionId="s", query=query) for query in queries]
            slow = quantiles(times, n=20)[-1]
            print(f"{kind:30} median {median(times):3.0f} ms, 95th percentile {slow:3.0f} ms")


main()
