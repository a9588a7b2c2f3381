"""The examples in the manual run as they are printed."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.needs import REPOSITORY
from support.rpc import PATIENCE


@pytest.mark.parametrize("heading", ["A working example", "Lending a model to a single command"])
def test_an_example_host_prints_what_the_page_says(workspace, monkeypatch, heading):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent))
    page = (REPOSITORY / "docs" / "new-host.md").read_text(encoding="utf-8")
    code, printed = re.search(
        r"```python\n(.*?)```.*?```text\n(.*?)```", page.partition(f"## {heading}")[2], re.S
    ).groups()
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=workspace, capture_output=True, text=True, timeout=PATIENCE
    )
    assert (done.stdout, done.stderr) == (printed, "")
