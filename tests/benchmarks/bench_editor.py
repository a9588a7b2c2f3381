"""The language server beside yaml-language-server (with the spec's schema, and its schema store off)."""

import json
import os
import queue
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from support import pi
from support.editors import write_spec
from support.needs import REPOSITORY
from support.rpc import PATIENCE, frame

STARTS, EDITS = 15, 10
PEER_SETTINGS = {
    "validate": True,
    "schemaStore": {"enable": False},
    "kubernetesCRDStore": {"enable": False},
    "schemas": {(REPOSITORY / "protocol/spec.schema.json").as_uri(): "**/.pi/compaction/*.yaml"},
}
EXTRACT = """\
  topic-{0}:
    description: What was settled about topic {0}
    persist: .pi/session-state/topic-{0}.json
    format: "Array of {{ decision: string, files: string[] }}"
    strategy: llm
    maxTokens: 1000
"""
SOURCE = '    - source: .pi/session-state/topic-{0}.json\n      as: "Topic {0}:"\n      wrap: topic-{0}\n'
SPEC = "".join(
    [
        "extracts:\n",
        *map(EXTRACT.format, range(5)),
        "reassemble:\n  budget: 8000\n  overflow: fill\n  sources:\n",
        *map(SOURCE.format, range(5)),
    ]
)


class Editor:
    def __init__(self, command, root):
        self.uri, self._version = (root / ".pi/compaction/mine.yaml").as_uri(), 0
        self._replies, self._diagnostics, self._sending = queue.Queue(), queue.Queue(), threading.Lock()
        began = time.perf_counter()
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=root)
        threading.Thread(target=self._read, daemon=True).start()
        capabilities = {"workspace": {"configuration": True}}
        self.send(
            "initialize", {"processId": None, "rootUri": root.as_uri(), "capabilities": capabilities}, id=0
        )
        self.reply()
        self.send("initialized", {})
        opened = {"uri": self.uri, "languageId": "yaml", "version": 0, "text": self._text()}
        self.send("textDocument/didOpen", {"textDocument": opened})
        self.first_ms = self._until_diagnosed(began)

    def edit_ms(self):
        self._version += 1
        began, document = time.perf_counter(), {"uri": self.uri, "version": self._version}
        self.send(
            "textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": self._text()}]}
        )
        return self._until_diagnosed(began)

    def peak_mb(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024

    def reply(self, wait=True):
        return self._replies.get(timeout=PATIENCE) if wait or not self._replies.empty() else None

    def close(self):
        self.process.kill()
        self.process.wait()

    def send(self, method, params, **fields):
        self._write({"method": method, "params": params} | fields)

    def _text(self):
        """One mistake that both servers can see. It moves at each edit, so no old report is taken for new."""
        return "\n" * (self._version % 2) + SPEC.replace("overflow: fill", "overflow: full")

    def _until_diagnosed(self, began):
        line = self._text().partition("overflow:")[0].count("\n")
        while [each["range"]["start"]["line"] for each in self._diagnostics.get(timeout=PATIENCE)] != [line]:
            pass
        return (time.perf_counter() - began) * 1000

    def _write(self, message):
        with self._sending:
            self.process.stdin.write(frame(json.dumps({"jsonrpc": "2.0"} | message).encode()))
            self.process.stdin.flush()

    def _read(self):
        for line in self.process.stdout:
            if line.lower().startswith(b"content-length:"):
                length = int(line.split(b":")[1])
            elif not line.strip():
                self._receive(json.loads(self.process.stdout.read(length)))

    def _receive(self, message):
        method = message.get("method")
        if method == "textDocument/publishDiagnostics":
            self._diagnostics.put(message["params"]["diagnostics"])
        elif method == "workspace/configuration":
            sections = [item.get("section") for item in message["params"]["items"]]
            self._write(
                {"id": message["id"], "result": [PEER_SETTINGS if s == "yaml" else {} for s in sections]}
            )
        elif method is None:
            self._replies.put(message)
        elif "id" in message:
            self._write({"id": message["id"], "result": None})


def session(command, root):
    editor = Editor(command, root)
    figures = editor.first_ms, statistics.median(editor.edit_ms() for _ in range(EDITS)), editor.peak_mb()
    editor.close()
    return figures


def side_by_side(commands, root):
    """Turn about, so that both meet the same load. The first round only warms the caches."""
    rounds = [[session(command, root) for command in commands] for _ in range(STARTS + 1)][1:]
    ours, peer = (
        [statistics.median(column) for column in zip(*runs, strict=True)]
        for runs in zip(*rounds, strict=True)
    )
    print(f"A spec of {SPEC.count(chr(10))} lines; medians of {STARTS} starts, {EDITS} edits each")
    print(f"{'':26}{'compactd':>9}{'peer':>9}{'ratio':>7}{'target':>8}")
    rows = (("first diagnostics, ms", 1), ("edit to diagnostics, ms", 0.25), ("peak memory, MB", 1))
    for (name, target), mine, theirs in zip(rows, ours, peer, strict=True):
        print(f"{name:26}{mine:9.1f}{theirs:9.1f}{mine / theirs:7.2f}{target:8.2f}")


def during_a_compaction(command, root):
    transcript = pi.write_jsonl(root / "long.jsonl", pi.entries(pi.turns(3000)))
    editor, began, waits = Editor(command, root), time.perf_counter(), []
    editor.send("compact", {"transcriptPath": str(transcript), "skipLlm": True}, id=1)
    while not (reply := editor.reply(wait=False)):
        waits.append(editor.edit_ms())
        time.sleep(0.03)
    editor.close()
    assert reply["result"]["summary"]
    size, seconds = transcript.stat().st_size / 1e6, time.perf_counter() - began
    print(
        f"While a synthetic transcript of {size:.0f} MB is compacted ({seconds:.1f} s, {len(waits)} edits): "
        f"median {statistics.median(waits):.0f} ms, slowest {max(waits):.0f} ms"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        # An installed package has its bytecode, which a checkout may lack.
        os.environ.update(HOME=folder, PYTHONPYCACHEPREFIX=f"{folder}/bytecode", PYTHONDONTWRITEBYTECODE="")
        write_spec(root := Path(folder).resolve(), SPEC)
        compactd = [Path(sys.executable).with_name("compactd"), "serve"]
        if (peer := shutil.which("yaml-language-server")) and sys.platform == "linux":
            side_by_side([compactd, [peer, "--stdio"]], root)
        else:
            print("The comparison needs Linux, and yaml-language-server (from npm) on PATH.")
        during_a_compaction(compactd, root)
