"""Real OpenClaw in a scratch folder, with everything that calls home switched off."""

import functools
import json
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from .node import ROOT, free_port
from .scripted import Peers

OWNER, GUEST, GROUP = 111, 222, -1000000000333
PATIENCE = 300
_QUIET = {
    "DO_NOT_TRACK": "1",
    "OPENCLAW_OFFLINE": "1",
    "OPENCLAW_NO_AUTO_UPDATE": "1",
    "OPENCLAW_DISABLE_BONJOUR": "1",
    "CLAWHUB_DISABLE_TELEMETRY": "1",
}


@functools.cache
def programs():
    return subprocess.check_output([ROOT / "scripts/install-openclaw"], text=True).strip()


def wait_for(find, what):
    """Return the first true value of `find`. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + PATIENCE
    while not (found := find()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return found


class OpenClaw:
    """Keywords are further sections of its config."""

    def __init__(self, folder, **sections):
        self.folder = Path(folder)
        self.state, self.workspace = self.folder / "state", self.folder / "workspace"
        self.config, self.database = self.state / "openclaw.json", self.folder / "memory.db"
        for made in (self.state, self.workspace, self.folder / "tmp"):
            made.mkdir(parents=True)
        self.peers, self.port = Peers(), free_port()
        self.env = _QUIET | {
            "PATH": f"{programs()}:/usr/bin:/bin",
            "HOME": str(self.folder),
            "TMPDIR": str(self.folder / "tmp"),
            "OPENCLAW_STATE_DIR": str(self.state),
            "STIGMEM_OPENCLAW_DB": str(self.database),
            "NODE_COMPILE_CACHE": str(ROOT / ".cache/openclaw/compiled"),
            "NO_COLOR": "1",
        }
        self.config.write_text(json.dumps(self._settings() | sections))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.peers.close()

    def run(self, *words):
        return self._run("openclaw", *words)

    def ours(self, *words):
        """Run this project's command as the same user would."""
        return self._run(sys.executable, "-m", "stigmem_openclaw", *words)

    def turn(self, script, *options):
        """Send a message from the command line; return the model's last request for it."""
        self.run("agent", "--agent", "main", "--message", script, *options)
        return self.exchange(script)

    def chat(self, script, sender, chat=None, words="", **more):
        """Send a Telegram message and wait for the answer; return the last request for it."""
        before = len(self.peers.sent)
        self.peers.deliver(f"{words}\n{script}".strip(), sender, chat or sender, **more)
        self.exchange(script)
        wait_for(lambda: self.peers.sent[before:], "an answer on Telegram")
        return self.exchange(script)

    def exchange(self, script):
        """Wait for the request that the model answered `script` with text, not with a call."""

        def final():
            mine = (e for e in self.peers.exchanges if e.order == script)
            return next((e for e in mine if "content" in e.reply("")), None)

        return wait_for(final, "the model to be asked")

    @contextmanager
    def gateway(self):
        log = self.folder / "gateway.log"
        with log.open("w") as out:
            process = subprocess.Popen(
                ["openclaw", "gateway", "run"], stdout=out, stderr=out, **self._options()
            )

        def ready():
            assert process.poll() is None, log.read_text()
            with suppress(httpx.TransportError):
                return httpx.get(f"http://127.0.0.1:{self.port}/readyz", trust_env=False).is_success

        try:
            wait_for(ready, "the Gateway")
            yield process
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(60)
            process.kill()
            process.wait()

    def _options(self):
        return {"env": self.env, "cwd": self.folder, "stdin": subprocess.DEVNULL}

    def _run(self, *command):
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=PATIENCE, **self._options()
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def _settings(self):
        model = {"id": "m", "name": "m", "contextWindow": 500_000, "maxTokens": 4096}
        provider = {
            "baseUrl": f"{self.peers.url}/v1",
            "apiKey": "unused",
            "api": "openai-completions",
            "models": [model],
        }
        telegram = {
            "enabled": True,
            "botToken": f"1:{secrets.token_hex(8)}",
            "apiRoot": self.peers.url,
            "dmPolicy": "allowlist",
            "allowFrom": [str(OWNER), str(GUEST)],
            "groupPolicy": "open",
            "groups": {"*": {"requireMention": False}},
            "streaming": {"mode": "off"},
        }
        agent = {
            "model": {"primary": "scripted/m"},
            "workspace": str(self.workspace),
            "skipBootstrap": True,
        }
        return {
            "update": {"checkOnStart": False},
            "telemetry": {"enabled": False},
            "discovery": {"mdns": {"mode": "off"}},
            "memory": {"search": {"provider": "none"}},
            "logging": {"file": str(self.folder / "openclaw.log")},
            "gateway": {
                "mode": "local",
                "bind": "loopback",
                "port": self.port,
                "auth": {"mode": "token", "token": secrets.token_hex(16)},
            },
            "models": {
                "mode": "replace",
                "catalogRefresh": {"enabled": False},
                "providers": {"scripted": provider},
            },
            "agents": {"defaults": agent},
            "commands": {"ownerAllowFrom": [f"telegram:{OWNER}"]},
            "channels": {"telegram": telegram},
        }
