import json

import pytest

from support import pi
from support.direct import codes
from support.specs import write


def planned(service, **params):
    return service.call("plan", messages=[pi.user("hi")], contextWindow=100_000, **params)


def test_the_client_overrides_the_project_which_overrides_the_user(start_service, workspace, home):
    mine = {"prewarmThreshold": 0.5, "hardTriggerThreshold": 0.6, "maxSummarizerChunks": 2}
    write(
        home, ".pi/agent/settings.json", json.dumps({"autocompact": mine, "compaction": {"enabled": False}})
    )
    project = {"autocompact": {"hardTriggerThreshold": 0.8, "maxSummarizerChunks": 3}}
    write(workspace, ".pi/settings.json", json.dumps(project | {"compaction": {"keepRecentTokens": 9}}))

    found = planned(start_service({"settings": {"maxSummarizerChunks": 4}}))["settings"]

    expected = {"prewarmThreshold": 0.5, "hardTriggerThreshold": 0.8, "maxSummarizerChunks": 4}
    assert found == found | expected | {"enabled": False, "keepRecentTokens": 9}


def test_an_untrusted_project_is_not_read(start_service, workspace):
    write(workspace, ".pi/settings.json", '{"autocompact": {"shadow": true}}')

    assert planned(start_service({"projectSettings": False}))["settings"]["shadow"] is False


def test_a_project_cannot_choose_the_model(service, workspace):
    write(workspace, ".pi/settings.json", '{"autocompact": {"model": "ollama/theirs"}}')

    result = planned(service)

    assert (result["settings"]["model"], codes(result)) == (None, ["untrusted-setting"])


def test_a_file_with_a_bom_and_crlf_reads_as_the_clean_one(service, workspace):
    write(workspace, ".pi/settings.json", '\ufeff\r\n{"autocompact":\r\n {"shadow": true}}\r\n\r\n')

    assert planned(service)["settings"]["shadow"] is True


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (
            '{"autocompact": {"prewarmThreshold": 70, "shadow": true}}',
            "prewarmThreshold: Input should be less",
        ),
        ('{"autocompact": {"shadw": true}}', "Did you mean 'shadow'?"),
        ('{\n"autocompact": {,}}', "settings.json:2:17: not JSON"),
    ],
)
def test_a_bad_setting_is_named_and_costs_only_itself(service, workspace, text, complaint):
    write(workspace, ".pi/settings.json", text)

    result = planned(service)

    assert complaint in result["warnings"][0]["message"]
    assert result["settings"]["prewarmThreshold"] == 0.7
    assert result["settings"]["shadow"] is ('"shadow"' in text)
