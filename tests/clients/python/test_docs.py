"""The examples in the manual run as they are printed."""

import re
import subprocess
import sys

from support.needs import REPOSITORY
from support.rpc import PATIENCE


def test_the_example_host_keeps_a_rule_and_recalls_a_dropped_line(workspace):
    page = (REPOSITORY / "docs" / "new-host.md").read_text(encoding="utf-8")
    code, printed = re.search(r"```python\n(.*?)```.*?```text\n(.*?)```", page, re.S).groups()
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=workspace, capture_output=True, text=True, timeout=PATIENCE
    )
    assert (done.stdout, done.stderr) == (printed, "")
