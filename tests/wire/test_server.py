from support import pi


def test_compacts_over_stdio(server, workspace):
    result = server.call(
        "compact", sessionId="s", messages=pi.turns(3), keepRecentTokens=0, workDoneToken="t"
    )

    assert "Please handle topic t1 next" in result["summary"]
    assert (workspace / ".pi/session-state/user-messages.json").exists()
    assert [update["value"]["kind"] for update in server.notified("$/progress")] == ["begin", "report", "end"]
    assert server.notified("willCompact")[0]["sessionId"] == "s"
    assert server.notified("didCompact")[0]["checkpoint"] == result["checkpoint"]
