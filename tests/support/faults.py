"""What the tests of PostgreSQL's faults share: waiting, rival threads and other programs."""

import re
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from stigmem_openclaw.errors import OpenClawError
from stigmem_openclaw.storage.postgres.address import Address
from tests.support.node import ROOT

# Far longer than anything should take, so that only a wait without a deadline reaches it.
PATIENCE = 60
_START = """
import os, sys
from stigmem_openclaw import OpenClawStigmemAdapter
url = sys.argv[1]
def connect(**options):
    return OpenClawStigmemAdapter(url, None, "agent:a", database=url, **options)
def say(*words):
    print(*words, flush=True)
"""


def at_port(url, port):
    return re.sub(r"(?<=@127\.0\.0\.1:)\d+", str(port), url)


def labelled(url):
    """Return the URL with its schema as the name by which `sessions` finds its connections."""
    return f"{url}&application_name={Address.parse(url).schema}"


def sessions(db, url, condition="TRUE"):
    """Count the other connections that were made with a `labelled` URL."""
    counted = f"""SELECT count(*) FROM pg_stat_activity
        WHERE application_name = %s AND pid <> pg_backend_pid() AND {condition}"""
    db.execute("SELECT pg_stat_clear_snapshot()")
    return db.execute(counted, [Address.parse(url).schema]).fetchone()[0]


def wait_until(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def retried(call, *arguments, **options):
    """Repeat a call until the library stops failing it."""
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            return call(*arguments, **options)
        except OpenClawError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.01)


@contextmanager
def within(seconds):
    began = time.monotonic()
    yield
    assert time.monotonic() - began < seconds


def race(count, call):
    """Start `call(number)` on several threads at once, and return the results."""
    line = threading.Barrier(count)

    def run(number):
        line.wait(PATIENCE)
        return call(number)

    with ThreadPoolExecutor(count) as threads:
        return list(threads.map(run, range(count)))


@contextmanager
def program(code, url, *arguments):
    """Run Python that has `url`, `connect()` and `say()`. It is killed if it outlasts the block."""
    # Newer Pythons warn of every fork in a program that has threads.
    warnings = ["-W", "error", "-W", "ignore:This process:DeprecationWarning"]
    command = [sys.executable, *warnings, "-c", _START + code, url, *map(str, arguments)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=ROOT, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def finish(process):
    """Return what a program prints, which must end well and with nothing on standard error."""
    out, err = process.communicate(timeout=PATIENCE)
    assert (process.returncode, err) == (0, ""), err
    return out


def run(code, url, *arguments):
    with program(code, url, *arguments) as process:
        return finish(process)
