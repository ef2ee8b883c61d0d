"""The reference Stigmem node, in a process of its own."""

import functools
import os
import secrets
import socket
import subprocess
import time
from pathlib import Path

import httpx

ROOT = Path(__file__).parents[2]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@functools.cache
def node_programs():
    python = subprocess.check_output([ROOT / "scripts/install-node"], text=True).strip()
    return Path(python).parent


class Node:
    """With `auth`, `key` belongs to `owner`. Further keywords are STIGMEM_* settings."""

    def __init__(self, folder, *, auth=True, owner="agent:a", permissions=None, **settings):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.owner = owner
        self.permissions = permissions
        self.key = secrets.token_hex(32) if auth else None
        settings = {
            "host": "127.0.0.1",
            "port": self.port,
            "db_path": self.folder / "node.db",
            "auth_required": auth,
            **settings,
        }
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.folder)}
        self.env |= {f"STIGMEM_{name.upper()}": str(value) for name, value in settings.items()}
        headers = {"Authorization": f"Bearer {self.key}"} if auth else {}
        self.http = httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False)

    def __enter__(self):
        self.start()
        if self.key:
            command = ["auth", "bootstrap-key", "--key", self.key, "--entity-uri", self.owner]
            command += ["--permissions", self.permissions] if self.permissions else []
            subprocess.run(
                [node_programs() / "stigmem", *command],
                env=self.env,
                cwd=self.folder,
                check=True,
                capture_output=True,
            )
        return self

    def __exit__(self, *_):
        self.stop()
        self.http.close()

    def start(self):
        log = self.folder / "node.log"
        with log.open("a") as out:
            self.process = subprocess.Popen(
                [node_programs() / "stigmem-node"],
                env=self.env,
                cwd=self.folder,
                stdout=out,
                stderr=out,
            )
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                self.http.get("/healthz")
                return
            except httpx.TransportError:
                time.sleep(0.1)
        self.stop()
        raise RuntimeError(f"the node did not start:\n{log.read_text()[-2000:]}")

    def stop(self):
        self.process.kill()
        self.process.wait()

    def add_key(self, entity, permissions=("read", "write")):
        key = secrets.token_hex(32)
        body = {"raw_key": key, "entity_uri": entity, "permissions": list(permissions)}
        self.http.post("/v1/auth/keys", json=body).raise_for_status()
        return key

    def put(self, entity, relation, v, type="text", *, key=None, channel="content", **fields):
        """Write a fact as another adapter would."""
        body = {
            "entity": entity,
            "relation": relation,
            "value": {"type": type, "v": v, "interpret_as": channel},
            "source": self.owner,
            "scope": "company",
            **fields,
        }
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return self.http.post("/v1/facts", json=body, headers=headers).raise_for_status().json()

    def rows(self, **filters):
        params = {"include_contradicted": True, "include_expired": True, "limit": 500, **filters}
        return self.http.get("/v1/facts", params=params).raise_for_status().json()["facts"]
