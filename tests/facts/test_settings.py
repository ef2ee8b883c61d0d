"""Configuration fails closed, and takes settings as people type them."""

import subprocess
import sys

import pytest

import stigmem_openclaw
from stigmem_openclaw import (
    AsyncOpenClawStigmemAdapter,
    OpenClawConfigError,
    OpenClawError,
    OpenClawInputError,
    OpenClawStigmemAdapter,
)
from stigmem_openclaw.storage.sqlite.database import default_path, path_of


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({}, "STIGMEM_URL"),
        ({"STIGMEM_URL": " ", "STIGMEM_API_KEY": "k"}, "STIGMEM_URL"),
        ({"STIGMEM_URL": "https://node.test"}, "STIGMEM_API_KEY"),
        ({"STIGMEM_URL": "http://localhost:1", "STIGMEM_API_KEY": ""}, "STIGMEM_API_KEY"),
        ({"STIGMEM_URL": "http://node.test", "STIGMEM_API_KEY": "k"}, "clear text"),
        ({"STIGMEM_URL": "http://127.0.0.1.node.test", "STIGMEM_API_KEY": "k"}, "clear text"),
        ({"STIGMEM_URL": "node.test:8765", "STIGMEM_API_KEY": "k"}, "http://"),
        ({"STIGMEM_URL": "https://u:p@node.test", "STIGMEM_API_KEY": "k"}, "password"),
        ({"STIGMEM_URL": "https://node.test:x", "STIGMEM_API_KEY": "k"}, "port"),
        ({"STIGMEM_URL": "https://node.test", "STIGMEM_API_KEY": "a\nb"}, "header"),
        ({"STIGMEM_URL": "sqlite:", "STIGMEM_TIMEOUT": "soon"}, "STIGMEM_TIMEOUT"),
    ],
)
def test_from_env_fails_closed(monkeypatch, variables, cause):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(OpenClawConfigError, match=cause):
        OpenClawStigmemAdapter.from_env()


def test_a_key_without_a_url_never_falls_back_to_the_embedded_store(monkeypatch):
    monkeypatch.setenv("STIGMEM_API_KEY", "k")
    with pytest.raises(OpenClawConfigError, match="STIGMEM_URL"):
        OpenClawStigmemAdapter.from_env(default_to_local=True)


def test_clear_text_needs_an_opt_in(monkeypatch):
    monkeypatch.setenv("STIGMEM_URL", "http://node.test")
    monkeypatch.setenv("STIGMEM_API_KEY", "k")
    monkeypatch.setenv("STIGMEM_ALLOW_INSECURE_HTTP", " TRUE ")
    with OpenClawStigmemAdapter.from_env() as adapter:
        assert adapter.source_entity == "agent:openclaw"


def test_settings_as_people_type_them(monkeypatch, node):
    monkeypatch.setenv("STIGMEM_URL", f" {node.url.upper()}/ ")
    monkeypatch.setenv("STIGMEM_API_KEY", f'"{node.key}"\r\n')
    monkeypatch.setenv("STIGMEM_SOURCE_ENTITY", "Agent:A ")
    monkeypatch.setenv("STIGMEM_SESSION_ID", "")
    monkeypatch.setenv("STIGMEM_OPENCLAW_ALLOWED_HANDOFF_TARGETS", "agent:b , AGENT:C,")
    with OpenClawStigmemAdapter.from_env() as adapter:
        status = adapter.status()
    assert status["allowed_targets"] == ["agent:a", "agent:b", "agent:c"]
    assert (status["store"]["identity"], status["store"]["location"]) == ("agent:a", node.url)


@pytest.mark.parametrize(
    ("url", "path"),
    [
        ("sqlite:///var/m.db", "/var/m.db"),
        ("sqlite:////var/m.db", "/var/m.db"),
        ("SQLITE:///m.db", "m.db"),
        ("sqlite:///./data/m.db", "./data/m.db"),
        ("sqlite:///~/m.db", "~/m.db"),
        ("sqlite://", ""),
    ],
)
def test_sqlite_urls(url, path):
    assert path_of(url) == path


def test_the_default_database_is_in_the_users_data_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("STIGMEM_OPENCLAW_DB", "")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    assert default_path().is_relative_to(tmp_path)
    with OpenClawStigmemAdapter.local("~/m.db") as adapter:
        assert adapter.status()["store"]["location"] == str(tmp_path / "m.db")


def test_a_session_id_stays_one_header(proxy, connect):
    connect(proxy).inbox(session_id="é\r\nX-Other: 1")
    assert {seen.session for seen in proxy.seen} == {"%C3%A9%0D%0AX-Other: 1"}


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda a: a.emit_decision("d:1", "a\ud800"), "surrogate"),
        (lambda a: a.emit_decision("d:1", "a\0"), "NUL"),
        (lambda a: a.emit_decision("d:1", "é" * 140_000), "262,144 bytes"),
        (lambda a: a.emit_decision("d" * 2000, "text"), "entity is too long"),
        (lambda a: a.emit_decision("d:1", None), "summary must be text"),
        (lambda a: a.emit_decision("d:1", "text", scope="world"), "scope"),
        (lambda a: a.emit_handoff("agent:a", "agent:a", "text", ["x"] * 101), "too many"),
        (lambda a: a.emit_escalation("agent:a", "text", "soon"), "priority"),
        (lambda a: a.set_preference("user:u", "size", float("nan")), "finite"),
        (lambda a: a.set_preference("user:u", "size", 10**400), "finite"),
        (lambda a: a.boot("user:u", "s" * 129), "session_id"),
        (lambda a: a.boot("user:u", token_budget=0), "token_budget"),
        (lambda a: a.recall_context("q" * 10**7), "query is too long"),
    ],
)
def test_bad_input_is_refused_by_name_before_any_request(proxy, connect, call, cause):
    with pytest.raises(OpenClawInputError, match=cause):
        call(connect(proxy))
    assert proxy.seen == []


def test_a_closed_adapter_says_so(store, connect):
    adapter = connect(store)
    adapter.close()
    with pytest.raises(OpenClawError, match="closed"):
        adapter.boot("user:u")


def test_every_exported_name_exists():
    assert all(getattr(stigmem_openclaw, name) for name in stigmem_openclaw.__all__)


def test_the_library_loads_no_http_client_command_line_or_extra():
    code = "from stigmem_openclaw import *; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"httpx", "argparse", "mcp", "langchain_core", "pyoxigraph"}.isdisjoint(loaded)


@pytest.mark.parametrize(
    ("name", "value"), [("HTTPS_PROXY", "gopher://127.0.0.1:1"), ("SSL_CERT_FILE", "absent.pem")]
)
def test_an_unusable_proxy_or_certificate_is_a_typed_error(monkeypatch, name, value):
    monkeypatch.delenv(name.lower(), raising=False)
    monkeypatch.setenv(name, value)
    with pytest.raises(OpenClawConfigError, match="proxy or certificate"):
        OpenClawStigmemAdapter("https://node.invalid")


@pytest.mark.parametrize(
    ("path", "cause"), [(":memory:", "temporary"), ("~no-such-user/a.db", "home"), ("a\0", "NUL")]
)
def test_a_path_that_names_no_file_is_refused(path, cause):
    with pytest.raises(OpenClawConfigError, match=cause):
        OpenClawStigmemAdapter(f"sqlite:///{path}")


@pytest.mark.parametrize("kind", [OpenClawStigmemAdapter, AsyncOpenClawStigmemAdapter])
def test_the_variable_for_plain_http_counts_in_every_constructor(kind, monkeypatch):
    url, key = "http://node.invalid", "made-up"
    monkeypatch.setenv("STIGMEM_ALLOW_INSECURE_HTTP", "true")
    assert stigmem_openclaw.DkgSettings(url, key).allow_insecure_http
    assert kind(url, key).source_entity == "agent:openclaw"
    with pytest.raises(OpenClawConfigError, match="clear text"):
        kind(url, key, allow_insecure_http=False)
    monkeypatch.setenv("STIGMEM_ALLOW_INSECURE_HTTP", "false")
    with pytest.raises(OpenClawConfigError, match="clear text"):
        kind.from_env(url=url, api_key=key, allow_insecure_http=True)
