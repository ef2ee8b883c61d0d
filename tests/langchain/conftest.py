import secrets

import pytest


@pytest.fixture(autouse=True)
def no_tracing(monkeypatch):
    for prefix in ("LANGSMITH", "LANGCHAIN"):
        monkeypatch.setenv(f"{prefix}_TRACING_V2", "false")
        monkeypatch.setenv(f"{prefix}_TRACING", "false")


@pytest.fixture
def adapter(connect):
    return connect()


@pytest.fixture
def secret():
    return "ghp_" + secrets.token_hex(18)


@pytest.fixture
def on_disk(tmp_path):
    """Returns every byte of the database and its log."""
    return lambda: b"".join(path.read_bytes() for path in tmp_path.glob("memory.db*"))
