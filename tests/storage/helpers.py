"""Other processes, and what is on disk."""

import io
import json
import subprocess
import sys

_START = """
import os, sys
from stigmem_openclaw import OpenClawStigmemAdapter
path = sys.argv[1]
adapter = OpenClawStigmemAdapter.local(path)
memory = adapter.memory
"""
_READER = """
import sqlite3, sys
db = sqlite3.connect(sys.argv[1], isolation_level=None)
db.execute(sys.argv[2])
db.execute("SELECT count(*) FROM texts").fetchall()
print(flush=True)
sys.stdin.read()
"""
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}


def start(code, path):
    """Start a program that has `adapter` and `memory` on the database at `path`."""
    return subprocess.Popen([sys.executable, "-c", _START + code, str(path)], **PIPES)


def run(code, path):
    with start(code, path) as program:
        output = program.communicate(timeout=120)[0]
    assert program.returncode == 0
    return output


def holding(path, begin="BEGIN"):
    """Start another program inside a transaction. Leaving the `with` block ends both."""
    program = subprocess.Popen([sys.executable, "-c", _READER, str(path), begin], **PIPES)
    program.stdout.readline()
    return program


def on_disk(path):
    """Read in a child, since closing the file here would drop this process's SQLite locks."""
    return subprocess.check_output(["cat", *path.parent.glob(f"{path.name}*")])


def contents(adapter):
    return sorted(artifact.content for artifact in adapter.memory.search(limit=10_000))


def exported(adapter):
    file = io.BytesIO()
    adapter.export_to(file)
    return [json.loads(line) for line in file.getvalue().splitlines()]


def as_file(records):
    return io.BytesIO("".join(json.dumps(record) + "\n" for record in records).encode())
