"""A throw-away PostgreSQL server on loopback."""

import os
import pwd
import secrets
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from tests.support.node import ROOT, free_port

# Nothing here has to survive a crash.
_SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "max_connections": "400",
    "fsync": "off",
    "full_page_writes": "off",
    "dynamic_shared_memory_type": "mmap",
}


class Postgres:
    """Use as `Node(folder, **server.node_settings)`."""

    def __init__(self):
        self.port = free_port()
        self._password = secrets.token_hex(16)
        address = f"127.0.0.1:{self.port}/postgres?sslmode=disable&gssencmode=disable"
        self.dsn = f"postgresql://stigmem:{self._password}@{address}"
        self._process = None

    @property
    def node_settings(self):
        """The node opens a new pool for every transaction, so the smallest is the fastest."""
        return {"storage_backend": "postgres", "pg_dsn": self.dsn, "postgres_pool_min": 1}

    def __enter__(self):
        script = ROOT / "scripts/install-postgres"
        self._programs = Path(subprocess.check_output([script], text=True).strip())
        # Not under pytest's folders, which only their owner can enter.
        self._folder = Path(tempfile.mkdtemp(prefix="postgres-"))
        try:
            self._create()
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self._process:
            self._process.send_signal(signal.SIGQUIT)
            self._process.wait()
        shutil.rmtree(self._folder)

    def _create(self):
        password = self._folder / "password"
        password.write_text(self._password)
        if account := _account():
            for path in (self._folder, password):
                os.chown(path, account["user"], account["group"])
        # SCRAM would cost more than the query on each of the node's many connections.
        options = ["--username=stigmem", "--pwfile=password", "--auth=md5"]
        options += ["--encoding=UTF8", "--locale=C", "--no-sync"]
        if self._spawn("initdb", "--pgdata=data", *options).wait():
            raise self._failure()

    def _start(self):
        settings = [f"--{name}={value}" for name, value in _SETTINGS.items()]
        self._process = self._spawn("postgres", "-D", "data", "-p", str(self.port), *settings)
        deadline = time.monotonic() + 120
        while self._spawn("pg_isready", "--dbname", self.dsn).wait():
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise self._failure()
            time.sleep(0.1)

    def _spawn(self, program, *arguments):
        with (self._folder / "log").open("a") as log:
            return subprocess.Popen(
                [self._programs / program, *arguments],
                cwd=self._folder,
                env={"PATH": os.defpath, "LC_ALL": "C"},
                stdout=log,
                stderr=log,
                **_account(),
            )

    def _failure(self):
        return RuntimeError(f"PostgreSQL did not start:\n{(self._folder / 'log').read_text()}")


def _account():
    """PostgreSQL refuses to run as root."""
    if os.geteuid():
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
