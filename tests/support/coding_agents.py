"""The real coding agents, each run with loopback only, a made-up key and a home of its own."""

import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

from stigmem_openclaw import OpenClawStigmemAdapter

from . import agent_model
from .agent_model import URL, script
from .node import ROOT

_KEY = "made-up"
_OFFLINE = {
    **dict.fromkeys(("ANTHROPIC_API_KEY", "GEMINI_API_KEY", "SCRIPTED_KEY"), _KEY),
    **dict.fromkeys(("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"), URL),
    **dict.fromkeys(("DO_NOT_TRACK", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING"), "1"),
    **dict.fromkeys(("DISABLE_AUTOUPDATER", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"), "1"),
    **{f"OPENCODE_DISABLE_{what}": "1" for what in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD")},
    "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
    "GEMINI_TELEMETRY_ENABLED": "false",
    "npm_config_offline": "true",
}
_SETTINGS = {
    ".codex/config.toml": f"""# Mine.
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[model_providers.scripted]
name = "Scripted"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
base_url = "{URL}/v1"
""",
    ".gemini/settings.json": """{
  // Mine.
  "model": {"name": "gemini-2.5-pro"},
  "privacy": {"usageStatisticsEnabled": false},
  "general": {"enableAutoUpdateNotification": false, "enableAutoUpdate": false},
  "security": {"auth": {"selectedType": "gemini-api-key"}}
}
""",
    ".config/opencode/opencode.jsonc": f"""{{
  // Mine.
  "enabled_providers": ["anthropic"],
  "provider": {{"anthropic": {{"options": {{"baseURL": "{URL}/v1"}}}}}},
  "model": "anthropic/claude-sonnet-4-5",
  "share": "disabled",
  "autoupdate": false,
}}
""",
}
# How each begins a conversation and goes on with its last, and how it names our tools.
_TRUSTING = "--dangerously-bypass-hook-trust"
_HOSTS = {
    "claude-code": ("claude -p", "claude --continue -p", "mcp__stigmem-openclaw__"),
    "codex": (
        f"codex exec {_TRUSTING}",
        f"codex exec {_TRUSTING} resume --last",
        "mcp__stigmem_openclaw.",
    ),
    "gemini": ("gemini -p", "gemini --resume latest -p", "mcp_stigmem-openclaw_"),
    "opencode": ("opencode run --title test", "opencode run --continue", "stigmem-openclaw_"),
}
NAMES = tuple(_HOSTS)


@cache
def _programs():
    return subprocess.check_output([ROOT / "scripts/install-coding-agents"], text=True).strip()


def git(folder, *words):
    person = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    subprocess.run(["git", "-C", folder, *person, *words], check=True, capture_output=True)


def repository(folder, origin=None):
    """Make a repository with one commit and a subfolder `src`."""
    (folder / "src").mkdir(parents=True)
    (folder / "src/shop.py").write_text("")
    for words in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        git(folder, *words)
    if origin:
        git(folder, "remote", "add", "origin", origin)
    return folder.resolve()


def call(host, tool, /, **args):
    """A step in which the model calls one of our tools."""
    return {"tool": _HOSTS[host][2] + tool, "args": args}


def sub_agent(host, *steps):
    """The steps in which the model has a sub-agent follow a script, and waits for it."""
    task = f"Tidy up. {script(*steps)}"
    described = {"description": "Tidy up", "prompt": task}
    return {
        "claude-code": [
            {"tool": "Agent", "args": described | {"subagent_type": "general-purpose"}}
        ],
        "codex": [
            {"tool": "multi_agent_v1.spawn_agent", "args": {"message": task}},
            call(host, "recall") | {"pause": 3},
        ],
        "gemini": [{"tool": "invoke_agent", "args": {"agent_name": "generalist", "prompt": task}}],
        "opencode": [{"tool": "task", "args": described | {"subagent_type": "general"}}],
    }[host]


class Request:
    """What a host sent to the model, and the `step` with which that answered."""

    def __init__(self, body, step):
        self.body, self.step = body, step
        self.text = json.dumps(body, ensure_ascii=False)
        self.system = [body.get(key) for key in ("system", "instructions", "systemInstruction")]
        turns = body.get("messages") or body.get("input") or body.get("contents")
        results = (json.dumps(turn, ensure_ascii=False) for turn in reversed(turns))
        marks = ('"tool_result"', '"function_call_output"', '"functionResponse"')
        self.result = next((r for r in results if any(mark in r for mark in marks)), "")


class Machine:
    """One person's home, with a repository. The database is where only a variable can find it."""

    def __init__(self, folder):
        self.home, self._log = folder / "home", folder / "requests.jsonl"
        self.project = repository(folder / "shop", "git@example.invalid:acme/shop.git")
        trusted = {
            ".gemini/trustedFolders.json": json.dumps({str(folder.resolve()): "TRUST_FOLDER"})
        }
        for name, text in (_SETTINGS | trusted).items():
            (self.home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.home / name).write_text(text)
        database = folder / "secret token" / "memory.db"
        self.adapter = OpenClawStigmemAdapter.local(database, dkg=False)
        self.env = _OFFLINE | {
            "PATH": os.pathsep.join([_programs(), str(Path(sys.executable).parent), os.defpath]),
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "STIGMEM_OPENCLAW_DB": str(database),
        }

    def run(self, *command, folder=None, typed=""):
        """Return the requests that a command made. All that it started ends with it."""
        self._log.write_text("")
        apart = [
            "unshare",
            "--map-root-user",
            "--net",
            "--pid",
            "--fork",
            "--kill-child",
            "--mount-proc",
        ]
        done = subprocess.run(
            [*apart, sys.executable, "-P", agent_model.__file__, self._log, *command],
            cwd=folder or self.project,
            env=self.env | {"PWD": str(folder or self.project)},
            input=typed,
            capture_output=True,
            text=True,
            timeout=180,
        )
        self.printed = done.stdout + done.stderr
        assert done.returncode == 0, self.printed
        requests = [Request(**json.loads(line)) for line in self._log.read_text().splitlines()]
        return [request for request in requests if request.body.get("tools")]

    def install(self, host):
        self.run("stigmem-openclaw", "install", host, "--yes")

    def ask(self, host, prompt, *steps, resume=False, folder=None):
        """Send a prompt, to which the model replies with these steps."""
        command = _HOSTS[host][resume].split()
        return self.run(*command, f"{prompt} {script(*steps)}", folder=folder)
