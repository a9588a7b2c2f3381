"""The size of the store, with its search index, against that of the transcript."""

from support.rpc import Server
from support.timing import corpus_or_exit, empty_workspace

ALL = {"sessionId": "s", "keepRecentTokens": 0, "skipLlm": True}


def main():
    for path in sorted(corpus_or_exit().glob("*/*")):
        with empty_workspace() as root, Server(root) as server:
            server.call("compact", transcriptPath=str(path), **ALL)
            log = server.call("stats")["store"]["bytes"]
            server.call("recall", sessionId="s", query="error")
            indexed, size = server.call("stats")["store"]["bytes"], path.stat().st_size
        name = f"{path.parent.name}/{path.name}"
        print(f"{name:38}{size / 1e6:4.1f} MB  store {log / size:.2f}  with its index {indexed / size:.2f}")


main()
