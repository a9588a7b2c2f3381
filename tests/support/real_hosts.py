"""Real Claude Code, Codex, OpenCode and Pi, each in a sandbox with a scripted model.

    with Codex(tmp_path) as host:
        host.sandbox.write("AGENTS.md", "Be brief.")
        host.say("Run the tests", host.shell("make test"), "They pass.")
        assert "Be brief." in host.model.requests[-1].text

Each prompt starts the host anew, and goes on with the same conversation. Updates and telemetry are off.
"""

import contextlib
import itertools
import json
import os
import queue
import sqlite3
import subprocess
import threading

from support import needs
from support.sandbox import MODEL_URL, PATIENCE, Sandbox, installed
from support.scripted_model import Reply, ScriptedModel, call


class Dialogue:
    """A host that stays up, and speaks JSON Lines. `heard` has all that it has said."""

    def __init__(self, process):
        self._process, self._lines, self.heard = process, queue.Queue(), []
        self._ids = itertools.count(1)
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, **message):
        self._process.stdin.write(json.dumps(message) + "\n")
        self._process.stdin.flush()

    def until(self, **fields):
        """The next message that has these fields."""
        while line := self._lines.get(timeout=PATIENCE):
            self.heard.append(message := json.loads(line))
            if all(message.get(name) == value for name, value in fields.items()):
                return message
        raise AssertionError(f"The host ended without saying {fields}: {self.heard[-3:]}")

    def request(self, method, **params):
        """A JSON-RPC request's result."""
        self.send(id=(number := f"test-{next(self._ids)}"), method=method, params=params)
        response = self.until(id=number)
        assert "result" in response, response
        return response["result"]

    def _listen(self):
        for line in self._process.stdout:
            self._lines.put(line)
        self._lines.put("")


class Host:
    # Where .ci/setup/hosts.sh puts the program.
    pattern: str

    def __init__(self, root):
        self.program = self.find_program()
        self.model = ScriptedModel()
        self.sandbox = Sandbox(root, self.model)
        self.home, self.project = self.sandbox.home, self.sandbox.project
        # Given to the host with every prompt.
        self.flags = []
        self.has_started = False
        self.configure()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.model.__exit__(*error)

    def find_program(self):
        return installed(f"hosts/node_modules/{self.pattern}")

    def run(self, *arguments, **options):
        """The host's own command line."""
        return self.sandbox.run(self.program, *arguments, **options)

    def say(self, prompt, *replies, flags=()):
        """Run a prompt to its end, with the model giving `replies`. Gives the finished process."""
        self.model.script.extend(replies)
        done = self.run(*self.prompting(prompt, [*self.flags, *flags]))
        self.has_started = True
        assert not self.model.script, f"The host stopped early: {done.stdout}\n{done.stderr}"
        return done

    @contextlib.contextmanager
    def dialogue(self, *arguments):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with self.sandbox.start(self.program, *arguments, **pipes) as process:
            try:
                yield Dialogue(process)
                process.stdin.close()
                process.wait(PATIENCE)
            finally:
                process.kill()
        self.has_started = True

    def merge_json(self, name, values):
        path = self.sandbox.home / name.removeprefix("~/")
        known = json.loads(path.read_text()) if path.exists() else {}
        self.sandbox.write(name, json.dumps(known | values))


def _newest(paths):
    return max(paths, key=os.path.getmtime)


class ClaudeCode(Host):
    pattern = "@anthropic-ai/claude-code-linux-*[!l]/claude"

    def configure(self, **settings):
        """Add to the user's settings."""
        self.sandbox.environment |= {
            "ANTHROPIC_BASE_URL": MODEL_URL,
            "ANTHROPIC_API_KEY": "none",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        self.flags = self.flags or ["--permission-mode", "acceptEdits", "--allowedTools", "Bash"]
        self.merge_json("~/.claude/settings.json", settings)

    def prompting(self, prompt, flags):
        return ["-p", prompt, *flags, *["--continue"] * self.has_started]

    def stream(self):
        """As the SDK runs it, so that questions and permissions come as control requests."""
        streams = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
        flags = [*self.flags, *["--continue"] * self.has_started]
        return self.dialogue("-p", *streams, "--permission-prompt-tool", "stdio", *flags)

    def shell(self, command):
        return call("Bash", command=command)

    def compact(self):
        return self.say("/compact")

    def transcript(self):
        return _newest(self.home.glob(".claude/projects/*/*.jsonl"))


class Codex(Host):
    pattern = "@openai/codex-linux-*/vendor/*/bin/codex"
    # A reply that has `used` more makes the next prompt compact.
    COMPACT_AT = 50_000

    def configure(self, settings=None):
        """Add to config.toml. Keys are dotted, as in `features.goals`."""
        self._settings = getattr(self, "_settings", None) or {
            "model": "gpt-6.3-astra",
            "model_provider": "local",
            "model_providers.local.name": "local",
            "model_providers.local.base_url": f"{MODEL_URL}/v1",
            "model_providers.local.wire_api": "responses",
            "model_auto_compact_token_limit": self.COMPACT_AT,
            "approval_policy": "never",
            # It is in ours already.
            "sandbox_mode": "danger-full-access",
            "check_for_update_on_startup": False,
            "analytics.enabled": False,
            "features.plugins": False,
        }
        self._settings |= settings or {}
        lines = (f"{key} = {json.dumps(value)}\n" for key, value in self._settings.items())
        self.sandbox.write("~/.codex/config.toml", "".join(lines))

    def prompting(self, prompt, flags):
        return ["exec", "--skip-git-repo-check", *flags, *["resume", "--last"] * self.has_started, prompt]

    def script(self, code):
        """Its current models call every tool from JavaScript."""
        return Reply(calls=[("exec", code)])

    def shell(self, command):
        return self.script(f"text(await tools.exec_command({json.dumps({'cmd': command})}))")

    @contextlib.contextmanager
    def app_server(self):
        """As its app and editor extension run it. Gives the dialogue, and the conversation's id."""
        with self.dialogue("app-server") as server:
            client = {"name": "test", "version": "1"}
            server.request("initialize", clientInfo=client, capabilities={"experimentalApi": True})
            server.send(method="initialized")
            if self.has_started:
                opened = server.request("thread/resume", threadId=self.session())
            else:
                opened = server.request("thread/start")
            yield server, opened["thread"]["id"]

    def compact(self):
        with self.app_server() as (server, thread):
            server.request("thread/compact/start", threadId=thread)
            server.until(method="turn/completed")

    def session(self):
        return _header(self.transcript())["id"]

    def transcript(self):
        rollouts = self.home.glob(".codex/sessions/**/rollout-*.jsonl")
        return _newest(path for path in rollouts if not _header(path).get("parent_thread_id"))


def _header(rollout):
    return json.loads(rollout.read_text().partition("\n")[0])["payload"]


class OpenCode(Host):
    pattern = "@opencode/cli-linux-*[4]/bin/opencode"
    WINDOW = 100_000

    def configure(self, **settings):
        """Add to the user's opencode.json."""
        self.sandbox.environment |= {"OPENCODE_DISABLE_AUTOUPDATE": "1", "OPENCODE_DISABLE_MODELS_FETCH": "1"}
        # Reading its own catalogue of models would be half of its start.
        self.sandbox.environment["OPENCODE_MODELS_PATH"] = str(self.sandbox.write("~/models.json", "{}"))
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{MODEL_URL}/v1", "apiKey": "none"},
            "models": {"scripted": {"limit": {"context": self.WINDOW, "output": 4_000}}},
        }
        base = {"model": "local/scripted", "provider": {"local": provider}}
        self.merge_json("~/.config/opencode/opencode.json", base | settings)

    def prompting(self, prompt, flags):
        # It would put quotes round an argument that has spaces.
        words = prompt.split(" ")
        return ["run", "--standalone", "--auto", *flags, *["--continue"] * self.has_started, *words]

    def shell(self, command):
        return call("shell", command=command)

    def compact(self):
        """Through its API, with a server that runs until the summary is written."""
        path = f"/api/session/{self.session()}"
        self.serve(f"api POST {path}/compact -d '{{}}' && api POST /api/experimental{path[4:]}/wait")

    def serve(self, script):
        """Run a shell script beside a server. In it, `api` is `opencode api`, and $SERVER the address."""
        preamble = (
            "export OPENCODE_PASSWORD=test SERVER=http://127.0.0.1:18081\n"
            '"$0" serve --hostname 127.0.0.1 --port 18081 >/dev/null &\n'
            'api() { "$0" api --server "$SERVER" "$@"; }\n'
            "until { : </dev/tcp/127.0.0.1/18081 && api GET /api/session; } >/dev/null 2>&1; do\n"
            "  kill -0 $! || exit; sleep 0.05\n"
            "done\n"
        )
        return self.sandbox.run("bash", "-c", preamble + script, self.program)

    def session(self):
        """The latest that is no sub-agent's. To ask OpenCode would be to start it."""
        query = "SELECT id FROM session_v2 WHERE parent_id IS NULL ORDER BY time_updated DESC"
        with contextlib.closing(sqlite3.connect(self.home / ".local/share/opencode/opencode.db")) as db:
            return db.execute(query).fetchone()[0]

    def transcript(self):
        """An export, since it keeps its sessions in SQLite."""
        path = self.sandbox.root / "export.json"
        path.write_text(self.run("session", "export", "--standalone", self.session()).stdout)
        return path


class Pi(Host):
    def find_program(self):
        return needs.program("pi")

    def configure(self, **settings):
        """Add to the user's settings."""
        self.sandbox.add_program("node")
        self.sandbox.add_program("pi")
        self.sandbox.environment |= {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}
        endpoint = {"baseUrl": f"{MODEL_URL}/v1", "api": "openai-completions", "apiKey": "none"}
        local = endpoint | {"models": [{"id": "scripted", "contextWindow": 100_000}]}
        self.merge_json("~/.pi/agent/models.json", {"providers": {"local": local}})
        chosen = {"defaultProvider": "local", "defaultModel": "scripted"}
        self.merge_json("~/.pi/agent/settings.json", chosen | settings)

    def prompting(self, prompt, flags):
        return [*flags, *["--continue"] * self.has_started, "--print", prompt]

    def shell(self, command):
        return call("bash", command=command)

    def compact(self):
        self.configure(compaction={"keepRecentTokens": 1})
        with self.dialogue(*self.flags, "--continue", "--mode", "rpc") as pi:
            pi.send(type="compact")
            assert (response := pi.until(type="response"))["success"], response

    def transcript(self):
        return _newest(self.home.glob(".pi/agent/sessions/*/*.jsonl"))
