"""A throw-away PostgreSQL server on loopback."""

import os
import pwd
import secrets
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psycopg

from stigmem_openclaw.storage.postgres.address import Address
from tests.support.node import ROOT, free_port

_SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "max_connections": "400",
    "dynamic_shared_memory_type": "mmap",
}


class Place(NamedTuple):
    """A URL for the `connect` fixture."""

    url: str
    key: str = ""


class Postgres:
    """`url` is for an owner who is no superuser, as on a managed service, and `dsn` for one who is.

    For a Stigmem node, use `Node(folder, **server.node_settings)`. Only a `durable` server syncs.
    """

    def __init__(self, *, durable=False, **settings):
        unsynced = {} if durable else {"fsync": "off", "full_page_writes": "off"}
        self._settings = _SETTINGS | unsynced | settings
        self.port = free_port()
        self._password = secrets.token_hex(16)
        address = f"127.0.0.1:{self.port}/postgres?sslmode=disable&gssencmode=disable"
        self.dsn = f"postgresql://stigmem:{self._password}@{address}"
        self._owner_password = secrets.token_hex(16)
        self.url = f"postgresql://owner:{self._owner_password}@127.0.0.1:{self.port}/memory"
        self._process = None

    def new_url(self):
        """Return the owner's URL for an empty schema."""
        return f"{self.url}?schema=test_{secrets.token_hex(6)}"

    def new_database(self):
        """Return the owner's URL for an empty database."""
        name = f"test_{secrets.token_hex(6)}"
        with psycopg.connect(self.dsn, autocommit=True) as db:
            db.execute(f"CREATE DATABASE {name} OWNER owner")
        return self.url.removesuffix("memory") + name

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
            self.start()
            with psycopg.connect(self.dsn, autocommit=True) as db:
                db.execute(f"CREATE ROLE owner LOGIN CREATEROLE PASSWORD '{self._owner_password}'")
                db.execute("CREATE DATABASE memory OWNER owner")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def stop(self, how=signal.SIGQUIT):
        """By default as in a crash. SIGINT shuts it down in order."""
        if self._process:
            self._process.send_signal(how)
            self._process.wait()
            self._process = None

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

    def start(self):
        settings = [f"--{name}={value}" for name, value in self._settings.items()]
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


def raw(url):
    """Connect past the library, with the URL's schema on the search path."""
    address = Address.parse(url)
    options = f"-c search_path={address.schema}"
    return psycopg.connect(autocommit=True, options=options, **address.keywords())


def tables_of(db, url):
    """Return the full name of each table that goes with the URL's schema."""
    listed = "SELECT schemaname || '.' || tablename FROM pg_tables WHERE schemaname LIKE %s"
    return [name for (name,) in db.execute(listed, [f"{Address.parse(url).schema}%"])]


def every_row(url):
    """Return the bytes of all rows that the URL's role can read."""
    found = []
    with raw(url) as db:
        for table in tables_of(db, url):
            with suppress(psycopg.errors.InsufficientPrivilege):
                found += db.execute(f"SELECT record_send(whole.*) FROM {table} AS whole")
    return b"".join(row for (row,) in found)


def _account():
    """PostgreSQL refuses to run as root."""
    if os.geteuid():
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
