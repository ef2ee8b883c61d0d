"""The `conformance` command."""

import json
import os
from pathlib import Path

import pytest

from stigmem_openclaw.cli import main
from stigmem_openclaw.conformance import load
from tests.support.node import free_port


@pytest.fixture
def only(monkeypatch):
    """Keeps the command to some files of vectors."""

    def keep(*operations):
        cases = [case for case in load() if case.operation in operations]
        monkeypatch.setattr("stigmem_openclaw.cli.conformance.load", lambda: cases)

    return keep


def test_without_a_url_it_touches_nothing_of_the_users(only, monkeypatch, capsys, proxy):
    only("session", "promote")
    for name in ("STIGMEM_URL", "DKG_DAEMON_URL"):
        monkeypatch.setenv(name, proxy.url)
    assert main(["conformance", "--async"]) == 0
    out, err = capsys.readouterr()
    assert "throw-away" in err
    assert "NOT RUN session: " in out
    assert "needs provenance-guard" in out
    assert out.endswith(" passed, 0 failed, 1 not run\n")
    assert not Path(os.environ["STIGMEM_OPENCLAW_DB"]).parent.exists()
    assert not proxy.seen


def test_a_failed_case_is_named_and_fails_the_command(only, monkeypatch, capsys):
    only("budget")
    monkeypatch.setattr("stigmem_openclaw.text.summary.BYTES_PER_TOKEN", 40)
    assert main(["conformance"]) == 1
    assert "FAILED budget: " in capsys.readouterr().out
    assert main(["conformance", "--json"]) == 1
    assert json.loads(capsys.readouterr().out)["failed"] > 0


def test_a_database_url_is_refused(tmp_path, capsys):
    assert main(["conformance", "--url", f"sqlite:///{tmp_path}/mine.db"]) == 1
    assert "http://" in capsys.readouterr().err
    assert not (tmp_path / "mine.db").exists()


def test_an_absent_node_is_one_error_and_not_a_failure_for_each_case(monkeypatch, capsys):
    monkeypatch.setenv("STIGMEM_TIMEOUT", "0.2")
    assert main(["conformance", "--url", f"http://127.0.0.1:{free_port()}"]) == 1
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
