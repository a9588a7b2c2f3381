"""Synthetic conversations in Pi's format."""

import itertools
import json

_clock = itertools.count(1_750_000_000_000, 1_000)
_calls = itertools.count(1)


def user(text):
    return {"role": "user", "content": [{"type": "text", "text": text}], "timestamp": next(_clock)}


def assistant(text="", *calls, **fields):
    blocks = [{"type": "text", "text": text}] * bool(text) + list(calls)
    stop = "toolUse" if calls else "stop"
    return {"role": "assistant", "content": blocks, "stopReason": stop, "timestamp": next(_clock)} | fields


def call(name, **arguments):
    return {"type": "toolCall", "id": f"call_{next(_calls)}", "name": name, "arguments": arguments}


def result(of, text="ok", error=False, **fields):
    return {
        "role": "toolResult",
        "toolCallId": of["id"],
        "toolName": of["name"],
        "content": [{"type": "text", "text": text}],
        "isError": error,
        "timestamp": next(_clock),
    } | fields


def tool(name, output="ok", error=False, **arguments):
    """A call and its result."""
    made = call(name, **arguments)
    return [assistant("", made), result(made, output, error)]


def bash(command, output="ok", code=0):
    ending = f"\n\nCommand exited with code {code}" if code else ""
    return tool("bash", output + ending, bool(code), command=command)


def read(path, content="content"):
    return tool("read", content, path=path)


def edit(path, new="new", error=False):
    output = "Could not find the text to replace" if error else f"Edited {path}"
    return tool("edit", output, error, path=path, edits=[{"oldText": "old", "newText": new}])


def change(path, old, new):
    return tool("edit", path=path, edits=[{"oldText": old, "newText": new}])


def log(tag, lines=60):
    """Tool output of about 15 tokens a line, each line unlike any other."""
    return "\n".join(f"{tag} worker {n} finished batch {n * 7919} in {n % 97} ms" for n in range(lines))


def turn(tag, lines=60):
    """One request, with a read, an edit and a command, and its answer."""
    return [
        user(f"Please handle topic {tag} next"),
        *read(f"src/{tag}.py", log(tag, lines)),
        *edit(f"src/{tag}.py", f"def handle_{tag}(): ..."),
        *bash(f"pytest tests/test_{tag}.py", "1 passed"),
        assistant(f"Topic {tag} is handled."),
    ]


def turns(count, prefix="t", lines=60):
    return [message for n in range(count) for message in turn(f"{prefix}{n}", lines)]


def entries(messages, session="session-1"):
    """The entries of a version 3 session file."""
    header = {
        "type": "session",
        "version": 3,
        "id": session,
        "timestamp": "2026-01-01T00:00:00Z",
        "cwd": "/w",
    }
    return [header] + [
        {"type": "message", "id": f"e{n}", "parentId": f"e{n - 1}" if n else None, "message": message}
        for n, message in enumerate(messages)
    ]


def write_jsonl(path, records):
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records), encoding="utf-8")
    return path


def with_edits(messages, edits):
    """The messages as a host holds them once it has applied the result of `prune`."""
    changed = list(messages)
    for change in edits:
        content = [{"type": "text", "text": change["text"]}]
        changed[change["index"]] = changed[change["index"]] | {"content": content}
    return changed
