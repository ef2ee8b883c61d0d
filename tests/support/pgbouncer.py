"""A throw-away PgBouncer on loopback, which lends a server connection to each transaction."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from stigmem_openclaw.storage.postgres.address import Address
from tests.support.faults import at_port, wait_until
from tests.support.node import ROOT, free_port
from tests.support.postgres import _account


class PgBouncer:
    """It lets in the owner of `postgres`."""

    def __init__(self, postgres, **settings):
        self.port, self._postgres = free_port(), postgres
        self._settings = {
            "listen_addr": "127.0.0.1",
            "listen_port": self.port,
            "unix_socket_dir": "",
            "pool_mode": "transaction",
            "auth_type": "scram-sha-256",
            "auth_file": "users",
        } | settings

    def new_url(self):
        """Return the owner's URL for an empty schema."""
        return at_port(self._postgres.new_url(), self.port)

    def __enter__(self):
        program = subprocess.check_output([ROOT / "scripts/install-pgbouncer"], text=True).strip()
        folder = self._folder = Path(tempfile.mkdtemp(prefix="pgbouncer-"))
        owner = Address.parse(self._postgres.url)
        (folder / "users").write_text(f'"{owner.user}" "{owner.password}"\n')
        lines = ["[databases]", f"* = host=127.0.0.1 port={self._postgres.port}", "[pgbouncer]"]
        lines += [f"{name} = {value}" for name, value in self._settings.items()]
        (folder / "settings.ini").write_text("\n".join(lines) + "\n")
        if account := _account():
            for path in (folder, *folder.iterdir()):
                os.chown(path, account["user"], account["group"])
        with (folder / "log").open("w") as log:
            self._process = subprocess.Popen(
                [program, "settings.ini"], cwd=folder, env={}, stdout=log, stderr=log, **account
            )
        try:
            wait_until(self._is_listening)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self._folder)

    def _is_listening(self):
        assert self._process.poll() is None, (self._folder / "log").read_text()
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", self.port))
