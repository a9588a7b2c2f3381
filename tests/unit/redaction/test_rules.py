import pytest

from compactd.redaction import redact
from support import pi
from support.specs import files_under

# Put together here, so that no scanner takes this file for a leak.
BODY = "Zx9Qw8Er7Ty6Ui5Op4As3Df2Gh1Jk0LmNbVc"
SECRETS = [
    *(
        prefix + BODY
        for prefix in ("sk-", "sk-ant-api03-", "ghp_", "github_pat_", "glpat-", "hf_", "npm_", "AIza")
    ),
    *(prefix + BODY for prefix in ("xoxb-", "sk_live_", "Authorization: Bearer ", "API_KEY=", '"token": "')),
    "AKIA" + BODY[:16].upper(),
    f"eyJ{BODY}.{BODY}.{BODY}",
    f"postgres://app:{BODY}@db/app",
    f"PGPASSWORD={BODY}",
    f"-----BEGIN RSA PRIVATE KEY-----\n{BODY}\n{BODY}\n-----END RSA PRIVATE KEY-----",
]


@pytest.mark.parametrize("secret", SECRETS)
def test_known_shapes_are_redacted(secret):
    redacted = redact(f"before {secret} after")

    assert BODY[:12].lower() not in redacted.lower()
    assert redacted.startswith("before ") and redacted.endswith(" after")


@pytest.mark.parametrize(
    "text",
    [
        "task-management-dashboard-component",
        "token = request.headers.get(name)",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "https://example.com:8080/a@b",
        "PASSWORD=$DB_PASSWORD",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


def test_secrets_leave_the_archive_only_through_rollback(start_service, workspace):
    requests = []
    service = start_service(
        {"hostModel": {"contextWindow": 50_000}}, lambda p: requests.append(p) or {"text": ""}
    )
    key = f"sk-ant-api03-{BODY}"
    messages = [
        pi.user(f"Never share {key}"),
        *pi.bash(f"deploy --key {key}", f"error: rejected {key}", code=1),
        *pi.edit("config.py", f'clientKey = "{key}"'),
        pi.assistant(f"The key {key} was rejected."),
    ]

    result = service.compact(messages, focus=f"the key {key}", previousSummary=f"We used {key}")

    hits = service.call("recall", sessionId="s", query="rejected")
    artifacts = [data for path, data in files_under(workspace).items() if path.suffix != ".db"]
    assert hits["hits"] and requests and "[REDACTED]" in result["summary"]
    assert BODY[:12] not in repr([result, hits, requests, artifacts])
    assert service.call("rollback", sessionId="s")["messages"] == messages
