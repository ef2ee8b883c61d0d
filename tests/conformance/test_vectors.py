"""Every vector on the embedded store, on PostgreSQL and on a live node, sync and async."""

import json
from contextlib import closing, contextmanager

import pytest

from stigmem_openclaw import OpenClawStigmemAdapter
from stigmem_openclaw.cli import main
from stigmem_openclaw.conformance import EmbeddedTarget, NodeTarget, PostgresTarget, load, play
from tests.support.node import Node
from tests.support.postgres import Postgres

CASES = load()
NEEDS_A_KEY = ("attestation", "instruction:write")
OWNER = "agent:owner"
# Their cases are `bulk` only to spare a key's quota, and flood nothing.
WORK_AND_TIME = (
    *("claim", "complete", "cancel", "expiry", "people", "projects"),
    *("answers", "history", "as_of", "list_facts", "list_work", "lineage"),
)


def without(*capabilities):
    return [case for case in CASES if set(capabilities).isdisjoint(case.requires)]


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.name)


def check(case, target, *, asynchronous):
    outcome = play(case, target, asynchronous=asynchronous)
    assert outcome.status == "passed", outcome.detail


def check_on_a_node(case, target, folder, *, asynchronous):
    """A case that needs whole listings gets a new node once earlier cases have filled them."""
    if "complete-listing" not in case.requires or target.offers("complete-listing"):
        check(case, target, asynchronous=asynchronous)
    else:
        with keyless(folder, bulk=True) as empty:
            check(case, empty, asynchronous=asynchronous)


@contextmanager
def keyless(folder, *, bulk=False, **settings):
    with Node(folder, auth=False, **settings) as node, aimed_at(node, bulk=bulk) as target:
        yield target


def aimed_at(node, **options):
    return closing(NodeTarget(node.url, node.key, timeout=60, **options))


def keyed(folder, permissions):
    """A node with its default quota and a single key, which is no administrator's."""
    return Node(folder, owner=OWNER, permissions=permissions)


@pytest.fixture(scope="module")
def keyless_node(tmp_path_factory):
    with keyless(tmp_path_factory.mktemp("keyless"), bulk=True) as target:
        yield target


@pytest.fixture(scope="module")
def quiet_node(tmp_path_factory):
    with keyless(tmp_path_factory.mktemp("quiet"), bulk=True) as target:
        yield target


@pytest.fixture(scope="module")
def privileged_node(tmp_path_factory):
    folder = tmp_path_factory.mktemp("privileged")
    with keyed(folder, "read,write,instruction:write") as node, aimed_at(node) as target:
        yield target


@pytest.fixture(scope="module")
def postgres_node(tmp_path_factory):
    folder = tmp_path_factory.mktemp("postgres")
    with Postgres() as server, keyless(folder, **server.node_settings) as target:
        yield target
    assert not (folder / "node.db").exists()


@each(without("append-only", "attestation", "provenance-guard"))
@pytest.mark.parametrize("asynchronous", [False, True], ids=["sync", "async"])
def test_on_the_embedded_store(case, asynchronous):
    check(case, EmbeddedTarget(), asynchronous=asynchronous)


@pytest.mark.postgres
@each(without("append-only", "provenance-guard"))
@pytest.mark.parametrize("asynchronous", [False, True], ids=["sync", "async"])
def test_on_postgres(case, postgres, asynchronous):
    with closing(PostgresTarget(postgres.url)) as target:
        check(case, target, asynchronous=asynchronous)


@each(without("erasure", *NEEDS_A_KEY))
def test_async_on_a_node(case, keyless_node, tmp_path):
    check_on_a_node(case, keyless_node, tmp_path, asynchronous=True)


@each([case for case in CASES if case.operation in WORK_AND_TIME and "bulk" in case.requires])
def test_sync_on_a_node_past_a_quota(case, quiet_node, tmp_path):
    check_on_a_node(case, quiet_node, tmp_path, asynchronous=False)


@each([case for case in CASES if case not in without(*NEEDS_A_KEY)])
@pytest.mark.parametrize("asynchronous", [False, True], ids=["sync", "async"])
def test_on_a_node_with_a_privileged_key(case, privileged_node, asynchronous):
    check(case, privileged_node, asynchronous=asynchronous)


@pytest.mark.postgres
@each(without("bulk", "erasure", *NEEDS_A_KEY))
def test_on_a_node_on_postgres(case, postgres_node):
    check(case, postgres_node, asynchronous=False)


def test_sync_on_a_node_in_use_with_one_ordinary_key(tmp_path, monkeypatch, capsys):
    """The command fits the default quota and leaves nothing for the node's users to recall."""
    with (
        keyed(tmp_path / "node", "read,write") as node,
        OpenClawStigmemAdapter(node.url, node.key, OWNER, timeout=60) as owner,
    ):
        owner.emit_decision("decision:billing", "We chose MySQL as the database for billing")
        owner.set_preference("user:owner", "theme", "light")
        owner.emit_handoff(OWNER, OWNER, "Finish the import job", [])
        note = owner.memory.capture("The gateway retries twice", status="validated")
        owner.memory.promote(note.id, confirm=True)
        before = what_a_user_sees(owner)

        monkeypatch.setenv("STIGMEM_API_KEY", node.key)
        monkeypatch.setenv("STIGMEM_TIMEOUT", "60")
        code = main(["conformance", "--url", node.url, "--json"])
        assert what_a_user_sees(owner) == before

    out, err = capsys.readouterr()
    cases = json.loads(out)["cases"]
    assert [case for case in cases if case["status"] == "failed"] == []
    passed = [case["case"] for case in cases if case["status"] == "passed"]
    assert passed == [case.name for case in without("bulk", "erasure", "instruction:write")]
    assert code == 0
    assert "throw-away names" in err
    assert node.key not in out + err
    log = (node.folder / "node.log").read_text()
    assert 0 < log.count('"POST /v1/facts') < 900
    assert log.count('"GET /v1/') + log.count('"POST /v1/recall') < 4000


def what_a_user_sees(adapter):
    return [
        adapter.boot("user:owner").summary,
        adapter.recall_context("database billing rule theme ship choice").summary,
        adapter.recall_context("team", scope="team").summary,
        adapter.memory.search_shared("gateway finding"),
    ]
