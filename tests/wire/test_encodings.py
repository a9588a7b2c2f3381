"""Pipes carry UTF-8 whatever the locale says. On Windows it says cp1252 or the like."""

import json

import pytest

from support import pi

WORDS = "Résumé → 日本語 🙂"

pytestmark = pytest.mark.cold


@pytest.fixture(autouse=True, params=["cp1252", "ascii"])
def locale(request, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", request.param)


def test_a_summary_reaches_stdout_whole(cli, tmp_path):
    path = pi.write_jsonl(tmp_path / "s.jsonl", pi.entries([pi.user(WORDS), *pi.turns(2)]))

    assert WORDS in cli("preview", path, "--keep-recent-tokens", 0).stdout


def test_params_on_stdin_come_back_whole_on_stderr(cli):
    params = json.dumps({"transcriptPath": WORDS}, ensure_ascii=False)

    assert WORDS in cli("call", "preview", stdin=f"\ufeff{params}", code=1).stderr
