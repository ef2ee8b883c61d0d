"""Through a PgBouncer that pools transactions, with fewer server connections than clients."""

from contextlib import ExitStack, closing

import psycopg
import pytest

from stigmem_openclaw.conformance import PostgresTarget, load, play
from stigmem_openclaw.errors import OpenClawBootError, OpenClawWriteError
from stigmem_openclaw.langchain import StigmemStore
from tests.dkg.conftest import assets, settings_for
from tests.dkg.standin import StandIn
from tests.storage.helpers import contents
from tests.support.faults import at_port, race, retried, within
from tests.support.pgbouncer import PgBouncer
from tests.support.postgres import Place, raw

pytestmark = pytest.mark.postgres
ME = "agent:a"
CASES = [case for case in load() if {"append-only", "provenance-guard"}.isdisjoint(case.requires)]


@pytest.fixture(scope="module")
def pooler(postgres):
    with PgBouncer(postgres, default_pool_size=2) as running:
        yield running


@pytest.mark.parametrize("case", CASES[::4], ids=lambda case: case.name)
def test_a_share_of_the_vectors(postgres, pooler, case):
    with closing(PostgresTarget(at_port(postgres.url, pooler.port))) as target:
        outcome = play(case, target, asynchronous=False)
    assert outcome.status == "passed", outcome.detail


def test_more_writers_than_server_connections(pooler, connect):
    url = pooler.new_url()
    adapters = [connect(Place(f"{url}&application_name=client{n}"), timeout=60) for n in range(8)]

    def work(number):
        adapter, created = adapters[number], 0
        for key in map(str, range(5)):
            created += adapter.emit_handoff(ME, ME, key, [], idempotency_key=key).created
            adapter.set_preference("user:u", "size", number)
            adapter.memory.capture(f"note {number} {key}")
            adapter.memory.add_turn("chat", "user", key)
            StigmemStore(adapter).put(("notes",), f"item {number}", {"key": key})
            assert StigmemStore(adapter).get(("notes",), f"item {number}").value == {"key": key}
        return created

    assert sum(race(8, work)) == 5
    assert len(adapters[0].boot("user:u").facts) == 1 + 2 * 5
    assert len(contents(adapters[0])) == 40
    assert [turn.position for turn in adapters[0].memory.history("chat")] == list(range(40))


def test_nothing_is_left_behind_for_the_poolers_other_clients(pooler, connect):
    adapter = connect(Place(pooler.new_url()))
    adapter.memory.capture("note")
    adapter.boot("user:u")
    left = """SELECT name FROM pg_settings WHERE source = 'session'
            AND name NOT IN ('application_name', 'client_encoding')
        UNION ALL SELECT name FROM pg_prepared_statements
        UNION ALL SELECT mode FROM pg_locks
            WHERE locktype = 'advisory' AND pid = pg_backend_pid()"""
    with ExitStack() as stack:
        for _ in range(2):
            db = stack.enter_context(psycopg.connect(**adapter._storage.dialect.address.keywords()))
            assert db.execute(left).fetchall() == []


def test_a_lock_has_its_deadline_and_ends_with_its_holder(pooler, connect):
    url = pooler.new_url()
    holder, rival = connect(Place(url)), connect(Place(url), timeout=0.5)
    holder.status()
    retried(rival.status)
    with holder._databases.shared.write(lock="user:u") as tx:
        tx.stamp()
        with within(8), pytest.raises(OpenClawWriteError, match="held it too long"):
            rival.set_preference("user:u", "theme", "dark")
    assert rival.set_preference("user:u", "theme", "dark").created


def test_a_pooler_without_a_free_connection_is_an_error_until_it_has_one(pooler, connect):
    url = pooler.new_url()
    lock, rival = connect(Place(url))._storage.dialect.try_lock, connect(Place(url), timeout=0.5)
    with lock("one"), lock("two"), within(8), pytest.raises(OpenClawBootError, match="within"):
        rival.inbox()
    assert not retried(rival.inbox).facts


def test_a_wrong_password_is_refused_at_once(pooler, connect):
    url = pooler.new_url().replace("owner:", "owner:x")
    with within(15), pytest.raises(OpenClawBootError, match="authentication failed"):
        connect(Place(url), timeout=100).inbox()


def test_server_connections_that_are_ended_are_not_noticed(postgres, pooler, connect):
    adapter = connect(Place(pooler.new_url() + "&application_name=doomed"))
    adapter.memory.capture("before")
    with raw(postgres.url) as db:
        db.execute(
            "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity"
            " WHERE application_name = 'doomed'"
        )
    adapter.memory.capture("after")
    assert contents(adapter) == ["after", "before"]


def test_one_sender_at_a_time_drains_the_outbox(pooler, connect):
    url = pooler.new_url()
    places = [Place(f"{url}&application_name=client{number}") for number in range(3)]
    first, second = (connect(place)._storage.dialect.try_lock for place in places[:2])
    with first("dkg") as is_held, second("dkg") as is_also_held:
        assert (is_held, is_also_held) == (True, False)
    with second("dkg") as is_held:
        assert is_held
    with StandIn("current") as node, ExitStack() as stack:
        adapters = [stack.enter_context(connect(p, dkg=settings_for(node))) for p in places]

        def work(number):
            for note in range(3):
                adapters[number].memory.capture(f"note {number} {note}")
            return adapters[number].memory.flush()["error"]

        assert not any(race(3, work))
        assert adapters[0].memory.flush()["pending"] == 0
        assert len(assets(node)) == 9
