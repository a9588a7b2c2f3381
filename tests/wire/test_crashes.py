"""Death at random moments, and at the worst."""

import contextlib
import json
import random
import shutil
import signal
import time

from support import pi
from support.residue import holders
from support.rpc import PATIENCE
from support.specs import archive
from support.victim import (
    compact_until_killed,
    compact_until_the_store_grows,
    forget_until_killed,
    part,
    victims,
)

KILLS = 40


def test_every_acknowledged_checkpoint_survives_many_kills(workspace, home, start_service, monkeypatch):
    context = victims(monkeypatch)
    chance, acknowledged = random.Random(0), []
    for kill in range(KILLS):
        # Chance seldom hits a commit.
        is_aimed = kill % 10 == 9
        life = compact_until_the_store_grows if is_aimed else compact_until_killed
        receiver, sender = context.Pipe(duplex=False)
        victim = context.Process(target=life, args=(workspace, home, kill * 1_000, sender), daemon=True)
        victim.start()
        sender.close()
        if not is_aimed:
            receiver.recv()
            started = time.monotonic()
            acknowledged.append(receiver.recv())
            time.sleep(chance.uniform(0, min(time.monotonic() - started, 0.03)))
            victim.kill()
        victim.join(PATIENCE)
        assert victim.exitcode == -(signal.SIGXFSZ if is_aimed else signal.SIGKILL)
        with receiver, contextlib.suppress(EOFError):
            while True:
                acknowledged += filter(None, [receiver.recv()])
        for path in archive(workspace).glob("*.json"):
            json.loads(path.read_bytes())

    service = start_service()
    for session, checkpoint, number in acknowledged:
        assert checkpoint
        assert service.call("rollback", sessionId=session, checkpoint=checkpoint)["messages"] == part(number)
    assert len(service.call("stats")["compactions"]) >= len(acknowledged) >= 0.9 * KILLS


def test_a_forget_that_is_killed_is_finished_by_the_next(
    workspace, tmp_path, home, start_service, monkeypatch
):
    context = victims(monkeypatch)
    for number in range(4):
        start_service().compact([pi.user("Use quokka7marzipan"), *part(number)])
    shutil.copytree(archive(workspace), tmp_path / "before")
    duration = None
    for share in (None, *(step / 10 for step in range(2, 11))):
        shutil.copytree(tmp_path / "before", archive(workspace), dirs_exist_ok=True)
        receiver, sender = context.Pipe(duplex=False)
        victim = context.Process(
            target=forget_until_killed, args=(workspace, home, "quokka7marzipan", sender)
        )
        victim.start()
        with sender, receiver:
            receiver.recv()
            duration = duration or receiver.recv()
            time.sleep(duration * (share or 0))
            victim.kill()
            victim.join()

        service = start_service()
        assert service.call("rollback", sessionId="s", undo=True)["messages"][1:] == part(3)
        service.call("forget", text="quokka7marzipan", confirm=True)
        assert not holders(workspace, "quokka7marzipan")
