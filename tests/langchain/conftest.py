import secrets

import pytest


@pytest.fixture(autouse=True)
def no_tracing(monkeypatch):
    for prefix in ("LANGSMITH", "LANGCHAIN"):
        monkeypatch.setenv(f"{prefix}_TRACING_V2", "false")
        monkeypatch.setenv(f"{prefix}_TRACING", "false")


@pytest.fixture
def adapter(connect, sql_store):
    return connect(sql_store)


@pytest.fixture
def secret():
    return "ghp_" + secrets.token_hex(18)
