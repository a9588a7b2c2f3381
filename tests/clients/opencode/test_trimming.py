"""A context that fills is trimmed before OpenCode would compact it."""

import re
from itertools import pairwise

import pytest

from support.opencode import FULL, measured, notices, step
from support.pi import log
from support.plugins import BY_HOST, PICTURE, RULE, extends, images_in, refs_in
from support.scripted_model import Reply, call


def work(tags):
    """A large call, and then a large result."""
    steps = (
        [call("write", path=f"{tag}.txt", content=log(tag, 400)), call("read", path=f"{tag}.txt")]
        for tag in tags
    )
    return [each for pair in steps for each in pair]


def test_two_trims_in_mid_turn_ask_no_model_and_outlast_a_resume_and_a_fork(host):
    host.use_anthropic()
    (host.project / "shot.png").write_bytes(PICTURE)
    replies = measured(
        call("read", path="shot.png"), *work(f"job{n:02}" for n in range(10)), "All are checked."
    )
    said = notices(host.say(RULE, *replies, flags=["--print-logs"]))
    sent = host.chats[-1]

    assert (host.summarisers.by_host, host.summarisers.by_compactd) == ([], [])
    assert "<conversation-checkpoint>" not in sent.text
    changes = [later for earlier, later in pairwise(host.chats) if not extends(later, earlier)]
    assert len(changes) == len(said) >= 2
    assert all(re.search(r"[Tt]rimmed.*\d", notice) for notice in said)
    assert RULE in sent.text
    assert "job00 worker 200 finished" not in sent.text
    assert sent.text.count("job09 worker 200 finished") == 2

    stub = next(block["input"]["content"] for block in sent.messages[3]["content"] if "input" in block)
    tries = call("recall", ref=refs_in(stub)[0]), call("write", path="job00.txt", content=stub)
    more = call("pin", text="The port is 8443"), call("recall", ref=refs_in(sent.text)[0])
    host.say("Carry on", *measured(*tries, *more, "Yes."))
    resumed, recalled, refused, pinned, looked = host.chats[-5:]

    assert extends(resumed, sent)
    assert "job00 worker 200 finished" in recalled.last
    assert "was not run" in refused.last
    assert (host.project / "job00.txt").read_text() == log("job00", 400)
    assert "The port is 8443" in pinned.text
    assert [images_in(request.messages) for request in (host.chats[1], sent, looked)] == [1, 0, 1]

    host.say(
        "Try another way", *measured(call("recall", query="job01 worker 150"), "Tried."), flags=["--fork"]
    )
    assert "job00 worker 200 finished" in host.chats[-1].text
    assert "job02 worker 200 finished" not in host.chats[-1].text
    assert "job01 worker 150 finished" in host.chats[-1].last


def test_when_trimming_is_not_enough_only_the_oldest_part_is_summarised(host):
    host.use_anthropic()
    talk = [Reply(log(f"n{n:02}", 330), calls=step(f"job{n:02}", lines=200).calls) for n in range(24)]
    host.say(RULE, *measured(*talk, "Done."))
    first = next(request for request in host.chats if "<conversation-checkpoint>" in request.text)
    kept = first.text.partition("<recent-context>")[2]
    said = [n for n in range(24) if log(f"n{n:02}", 330) in kept]

    assert said[0] > 0
    assert len(said) >= 3
    assert refs_in(kept)
    assert f"job{said[0]:02}-100x" not in kept
    assert f"job{said[-1]:02}-100x" in kept
    assert host.chats[-1].text.count(RULE) == 1
    assert host.summarisers.by_host == []


@pytest.mark.cold
def test_a_trim_stays_in_force_when_the_server_is_lost(host):
    host.use_anthropic()
    launcher = host.sandbox.write("launch", '#!/bin/sh\necho $$ > server.pid\nexec compactd "$@"\n')
    launcher.chmod(0o700)
    host.sandbox.environment["COMPACTD"] = str(launcher)
    pinned = call("pin", text="The port is 8443")
    crash = host.shell("rm launch; kill -9 $(cat server.pid)")
    host.say(RULE, *measured(pinned, *work(f"job{n:02}" for n in range(6)), crash, "Done."))
    before, after = host.chats[-2:]

    assert refs_in(before.text)
    assert "The port is 8443" in before.messages[0]["content"][0]["text"]
    assert extends(after, before)


def test_with_an_archive_that_cannot_be_written_opencode_compacts_by_itself(host):
    host.sandbox.environment["COMPACTD_HOME"] = "/usr/compactd"
    replies = measured(*work(f"job{n:02}" for n in range(5)))
    (notice,) = notices(host.say(RULE, *replies, step("last", FULL), "Done.", flags=["--print-logs"]))

    assert "/usr/compactd" in notice
    assert BY_HOST in host.chats[-1].text
    assert not any("[compactd " in request.text for request in host.model.requests)
