"""What the tests of the three framework adapters share."""

import json
import sys

import pytest

from support.pi import log

RULE = "Never touch the billing code"
PDF = "https://example.com/invoice-rules.pdf"
NOTE = {
    "goal": "A goal that the model wrote",
    "constraints_and_preferences": [],
    "progress": {"done": [], "in_progress": [], "blocked": []},
    "key_decisions": [],
    "next_steps": [],
    "critical_context": [],
}
# What the user says. To "TOOL ARGUMENTS_AS_JSON", the scripted models make that call.
WORK = [RULE, 'read_file {"path": "alpha"}', 'write_file {"path": "beta"}', 'write_file {"path": "locked"}']
WORK += ['read_file {"path": "gamma"}', "Carry on", "And on", "And further"]

# It reads requests and never answers.
_SILENT = [sys.executable, "-c", "import sys; sys.stdin.buffer.read()"]
BROKEN = [
    pytest.param({"command": ["no-such-program"]}, "Cannot start no-such-program", id="missing"),
    pytest.param({"command": [sys.executable, "-c", "exit(3)"]}, "ended with code 3", id="crashing"),
    pytest.param({"command": _SILENT, "timeout": 0.2}, "did not answer in 0.2 s", id="hanging"),
]


def file_text(path):
    return f"checksum_of_{path} = 4711\n{log(path, 400)}"


def is_for_notes(prompt):
    return "constraints_and_preferences" in prompt


def asked_call(text):
    """The tool and the arguments that the user's words ask for, or None."""
    name, _, arguments = text.partition(" ")
    return (name, json.loads(arguments)) if arguments.startswith("{") else None
