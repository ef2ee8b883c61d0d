import os
import secrets

import pytest
from hypothesis import HealthCheck, settings

from stigmem_openclaw import OpenClawStigmemAdapter
from stigmem_openclaw.meaning import installed
from tests.support.faults import labelled
from tests.support.node import ROOT, Node
from tests.support.postgres import Place, Postgres, every_row, raw
from tests.support.proxy import Proxy

_PATIENT = {"deadline": None, "suppress_health_check": list(HealthCheck), "database": None}
settings.register_profile("quick", max_examples=100, derandomize=True, **_PATIENT)
settings.register_profile("long", max_examples=20_000, **_PATIENT)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

UNMETERED = {"rate_limit_write_per_hour": 10**6, "rate_limit_read_per_hour": 10**6}


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path):
    """No test sees the user's settings or touches the user's data."""
    for name in list(os.environ):
        if name.startswith(("STIGMEM_", "DKG_", "CLAUDE")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("STIGMEM_OPENCLAW_DB", str(tmp_path / "default" / "memory.db"))
    monkeypatch.setenv("STIGMEM_OPENCLAW_MODEL_HOME", str(tmp_path / "model"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    for name in ("CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name.lower()))
    monkeypatch.setenv("DKG_HOME", str(tmp_path / "dkg-home"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude-config"))


@pytest.fixture(scope="session")
def node(tmp_path_factory):
    """A live node with default settings but no quota. Its key belongs to agent:a."""
    with Node(tmp_path_factory.mktemp("node"), **UNMETERED) as running:
        yield running


@pytest.fixture
def own_node(tmp_path):
    """An empty live node without keys, which is quick to fill."""
    with Node(tmp_path / "node", auth=False) as running:
        yield running


@pytest.fixture(scope="session")
def model_home():
    """Where the default model is installed. It is fetched from its hub the first time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STIGMEM_OPENCLAW_MODEL_HOME", str(ROOT / ".cache/model"))
        return (installed.find() or installed.install()).folder.parent


@pytest.fixture
def model(model_home, monkeypatch):
    """Makes that the user's model."""
    monkeypatch.setenv("STIGMEM_OPENCLAW_MODEL_HOME", str(model_home))


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as running:
        yield running


@pytest.fixture
def url(postgres):
    """An empty schema, whose connections can be told from other tests'."""
    return labelled(postgres.new_url())


@pytest.fixture
def db(url):
    """The owner's own connection to that schema."""
    with raw(url) as connection:
        yield connection


@pytest.fixture
def unique():
    """A suffix that keeps this test's names apart from other tests' on a shared node."""
    return secrets.token_hex(4)


@pytest.fixture
def connect(tmp_path):
    """Opens adapters, by default on the embedded store, and closes them after the test."""
    opened = []

    def open_adapter(store=None, source="agent:a", targets=(), **options):
        url, key = (store.url, store.key) if store else (f"sqlite:///{tmp_path}/memory.db", None)
        if isinstance(store, Place):
            options.setdefault("database", url)
        opened.append(OpenClawStigmemAdapter(url, key, source, targets, **options))
        return opened[-1]

    yield open_adapter
    for adapter in opened:
        adapter.close()


ON_POSTGRES = pytest.param("postgres", marks=pytest.mark.postgres)


def _store(request):
    if request.param == "postgres":
        return Place(request.getfixturevalue("postgres").new_url())
    return request.getfixturevalue("node") if request.param == "node" else None


@pytest.fixture(params=["embedded", "node", ON_POSTGRES])
def store(request):
    """Each kind of store in turn, for `connect`."""
    return _store(request)


@pytest.fixture(params=["embedded", ON_POSTGRES])
def sql_store(request):
    """Each dialect in turn, for `connect`. It holds working memory too."""
    return _store(request)


@pytest.fixture
def on_disk(tmp_path, sql_store):
    """Returns every byte of the embedded database and its log, or of PostgreSQL's tables."""
    if sql_store:
        return lambda: every_row(sql_store.url)
    return lambda: b"".join(path.read_bytes() for path in tmp_path.glob("memory.db*"))


@pytest.fixture
def memory(connect, sql_store):
    return connect(sql_store).memory


@pytest.fixture(scope="session")
def open_node(tmp_path_factory):
    """A live node without keys, for tests that make many requests."""
    with Node(tmp_path_factory.mktemp("open-node"), auth=False) as running:
        yield running


@pytest.fixture
def proxy(open_node):
    with Proxy(open_node) as running:
        yield running
