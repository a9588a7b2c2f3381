"""How long a host waits for `compactd hook`, process start included. The target is 2 s for 4 MB."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from compactd.hosts.launch import own_command
from support.formats import ClaudeCode, Codex, long_conversation

RUNS = 5
SYNTHETIC_BYTES = 4_000_000


def synthetic(make, path):
    sample = long_conversation(make(), 50).save(path).stat().st_size
    return long_conversation(make(), SYNTHETIC_BYTES * 50 // sample + 1).save(path)


def seconds(host, transcript, scratch):
    """In a new workspace, so that the whole conversation has to be archived."""
    workspace = tempfile.mkdtemp(dir=scratch)
    event = {"session_id": "s", "source": "compact", "cwd": workspace, "transcript_path": str(transcript)}
    environment = os.environ | {"HOME": str(scratch), "CLAUDE_PROJECT_DIR": workspace}
    start = time.perf_counter()
    done = subprocess.run(
        [*own_command(), "hook", host],
        input=json.dumps(event),
        capture_output=True,
        text=True,
        env=environment,
    )
    elapsed = time.perf_counter() - start
    assert "recall --session" in done.stdout and not done.stderr, done.stderr
    return elapsed


def main(scratch):
    corpus = os.environ.get("COMPACTD_CORPUS")
    print(f"compactd hook: median and slowest of {RUNS} runs")
    for host, make in (("claude-code", ClaudeCode), ("codex", Codex)):
        real = sorted(Path(corpus, host).iterdir()) if corpus else []
        for path in (synthetic(make, scratch / "synthetic.jsonl"), *real):
            times = [seconds(host, path, scratch) for _ in range(RUNS)]
            name, size = f"{host}/{path.name}", path.stat().st_size / 1e6
            print(f"  {name:<40}{size:4.1f} MB {statistics.median(times):6.2f} s {max(times):6.2f} s")
    if not corpus:
        print("  Set COMPACTD_CORPUS to time real transcripts too.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
