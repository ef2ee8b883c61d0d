"""Restarts, broken links, rivals for locks, and too few connections."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import count

import psycopg
import pytest

from stigmem_openclaw.errors import (
    OpenClawBootError,
    OpenClawError,
    OpenClawNotFoundError,
    OpenClawStoreError,
    OpenClawWriteError,
)
from stigmem_openclaw.langchain import StigmemStore
from stigmem_openclaw.storage.postgres.address import Address
from stigmem_openclaw.storage.postgres.statements import lock_key
from tests.storage.helpers import as_file, contents, exported
from tests.support.faults import (
    at_port,
    finish,
    labelled,
    program,
    race,
    retried,
    sessions,
    wait_until,
    within,
)
from tests.support.postgres import Place, Postgres, every_row, raw
from tests.support.relay import Relay

pytestmark = pytest.mark.postgres
ME = "agent:a"
# For a timeout of a second or less.
DEADLINE = 8
WAITING = "wait_event_type = 'Lock'"


@pytest.fixture(scope="module")
def small():
    """A server that syncs, takes few connections, and is this module's to stop."""
    with Postgres(durable=True, max_connections="16", deadlock_timeout="500ms") as server:
        yield server


@pytest.fixture
def url(postgres):
    return labelled(postgres.new_url())


@pytest.fixture
def relay(postgres):
    with Relay(postgres.port) as running:
        yield running


def hold(db, url, name):
    """Take the lock of the writes to an entity, until the rival's transaction ends."""
    db.execute("SELECT pg_advisory_xact_lock(%s)", [lock_key(Address.parse(url).schema, name)])


def handoffs(adapter):
    facts = adapter.inbox(token_budget=100_000).facts
    return sorted(fact.entity for fact in facts if fact.relation == "intent:handoff_to")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGQUIT], ids=["orderly", "crash"])
class TestRestart:
    def test_between_calls_nobody_notices(self, small, connect, how):
        adapter = connect(Place(small.new_url()))
        race(6, lambda number: adapter.memory.capture(f"note {number}"))
        small.stop(how)
        small.start()
        adapter.memory.capture("note 6")
        assert contents(adapter) == [f"note {number}" for number in range(7)]

    def test_under_writers_nothing_confirmed_is_lost_or_doubled(self, small, connect, how):
        # The server's own default must not decide whether a confirmed write is on disk.
        url, unsynced = small.new_url(), "&options=-c%20synchronous_commit%3Doff"
        adapter, confirmed, stop = connect(Place(url + unsynced)), [], threading.Event()

        def write(writer):
            for key in (f"w{writer}-{number}" for number in count()):
                retried(adapter.emit_handoff, ME, ME, key, [], idempotency_key=key)
                retried(adapter.memory.capture, key)
                confirmed.append(key)
                if stop.is_set():
                    return

        with ThreadPoolExecutor() as threads:
            writers = [threads.submit(write, number) for number in range(4)]
            try:
                wait_until(lambda: len(confirmed) >= 12)
                small.stop(how)
                before = len(confirmed)
                small.start()
                wait_until(lambda: len(confirmed) >= before + 12)
            finally:
                stop.set()
        assert [writer.result() for writer in writers] == [None] * 4
        assert contents(adapter) == sorted(confirmed)
        with raw(url) as db:
            # A handoff without refs or a continuation is two facts.
            assert db.execute("SELECT count(*) FROM facts").fetchone() == (2 * len(confirmed),)
            assert db.execute("SELECT count(*) FROM work").fetchone() == (len(confirmed),)


def test_a_server_that_stays_down_is_an_error_until_it_is_back(small, connect):
    adapter = connect(Place(small.new_url()), timeout=1)
    retried(adapter.set_preference, "user:u", "theme", "dark")
    small.stop(signal.SIGINT)
    try:
        with within(DEADLINE), pytest.raises(OpenClawBootError, match="refused"):
            adapter.boot("user:u")
    finally:
        small.start()
    assert "dark" in retried(adapter.boot, "user:u").summary


def _handoff(adapter, name):
    return adapter.emit_handoff(ME, ME, name, [], "go on", idempotency_key=name)


def _capture(adapter, name):
    return adapter.memory.capture(name, status="validated")


def _decision(adapter, name):
    return adapter.emit_decision(f"decision:{name}", name, idempotency_key=name).fact_ids[0]


def _put(adapter, name):
    StigmemStore(adapter).put(("notes",), name, {"text": name})


def _imported(adapter, name):
    note = _capture(adapter, name)
    head, *records, end = exported(adapter)
    adapter.memory.forget(note.id)
    return [head, *(record for record in records if record["id"] == note.id), end | {"records": 1}]


def _space(adapter, name):
    adapter.memory.space(name).capture("a note")
    return name


# For each kind of write, what it needs first, and the write, which is given the result of that.
WRITES = {
    "decision": (None, _decision),
    "handoff": (None, _handoff),
    "escalation": (None, lambda a, name: a.emit_escalation(ME, name, idempotency_key=name)),
    "preference": (None, lambda a, name: a.set_preference("user:u", "theme", name)),
    "constraint": (None, lambda a, name: a.add_constraint("project:p", name)),
    "acknowledge": (_handoff, lambda a, sent: a.acknowledge(sent.entity)),
    "retract": (_decision, lambda a, id_: a.retract(id_)),
    "erase": (_decision, lambda a, id_: a.erase(id_)),
    "capture": (None, _capture),
    "status": (_capture, lambda a, note: a.memory.set_status(note.id, "deprecated")),
    "promote": (_capture, lambda a, note: a.memory.promote(note.id, confirm=True)),
    "forget": (_capture, lambda a, note: a.memory.forget(note.id)),
    "turn": (None, lambda a, name: a.memory.add_turn(name, "user", name)),
    "rename": (_space, lambda a, name: a.memory.space(name).rename_space(f"{name} renamed")),
    "erase space": (_space, lambda a, name: a.memory.space(name).erase_space()),
    "import": (_imported, lambda a, records: a.import_from(as_file(records))),
    "put": (None, _put),
}


def _sizes(db, url):
    """Count the rows of the tables that have one for each thing that was written."""
    tables = db.execute(
        "SELECT schemaname || '.' || tablename FROM pg_tables WHERE schemaname LIKE %s AND"
        " tablename IN ('facts', 'work', 'used_keys', 'artifacts', 'turns', 'documents')"
        " ORDER BY 1",
        [f"{Address.parse(url).schema}%"],
    )
    counts = ", ".join(f"(SELECT count(*) FROM {table})" for (table,) in tables)
    return lambda: db.execute(f"SELECT {counts}").fetchone()


@pytest.mark.parametrize("kind", WRITES)
def test_a_write_that_is_cut_at_any_round_trip_is_whole_or_absent(url, relay, connect, kind):
    direct, adapter = connect(Place(url)), connect(Place(at_port(url, relay.port)))
    prepare, write = WRITES[kind]
    names, outcomes = (f"item{number}" for number in count()), set()

    def subject():
        return prepare(direct, next(names)) if prepare else next(names)

    def change_since(before):
        return [now - then for now, then in zip(sizes(), before, strict=True)]

    write(adapter, subject())
    adapter.status()
    with raw(url) as db:
        sizes = _sizes(db, url)
        given, before = subject(), sizes()
        write(adapter, given)
        whole = change_since(before)
        for trip, is_delivered in ((n, heard) for n in count(1) for heard in (False, True)):
            adapter.status()
            given, before, said = subject(), sizes(), ""
            relay.cut(trip, is_delivered=is_delivered)
            try:
                write(adapter, given)
            except (OpenClawStoreError, OpenClawWriteError) as error:
                said = str(error)
                assert "connection was lost" in said
            relay.spare()
            if not relay.has_cut:
                break
            is_stored = change_since(before) == whole
            assert is_stored or (said and not any(change_since(before)))
            outcomes.add("may or may not" in said)
            # Of all writes, only a turn is added again by a repeat.
            if said and not (kind == "turn" and is_stored):
                with suppress(OpenClawNotFoundError):
                    write(adapter, given)
            assert change_since(before) == whole
    assert outcomes == {False, True}


@pytest.mark.parametrize("is_delivered", [False, True], ids=["before", "after"])
def test_a_retry_says_whether_the_cut_commit_got_through(url, relay, connect, is_delivered):
    adapter = connect(Place(at_port(url, relay.port)))
    _handoff(adapter, "first")
    before = relay.trips
    _handoff(adapter, "second")
    relay.cut(relay.trips - before, is_delivered=is_delivered)
    with pytest.raises(OpenClawWriteError, match="may or may not be stored"):
        _handoff(adapter, "third")
    assert (b"third" in every_row(url)) == is_delivered
    assert _handoff(adapter, "third").created != is_delivered
    assert handoffs(adapter) == ["handoff:first", "handoff:second", "handoff:third"]


def test_a_first_call_that_is_cut_leaves_no_half_of_a_schema(postgres, relay, connect):
    relay.counts_logins = True
    for trip in count(1):
        adapter = connect(Place(at_port(postgres.new_url(), relay.port)))
        relay.cut(trip, is_delivered=False)
        with suppress(OpenClawBootError):
            adapter.inbox()
        relay.spare()
        assert _handoff(adapter, "first").created
        adapter.close()
        if not relay.has_cut:
            break


def test_a_warm_boot_takes_at_most_three_round_trips_and_a_get_one(url, relay, connect):
    adapter = connect(Place(at_port(url, relay.port)))
    for number in range(20):
        adapter.emit_handoff(ME, ME, f"task {number}", [_decision(adapter, f"cited{number}")])
    adapter.boot("user:u")
    before = relay.trips
    facts = adapter.boot("user:u", project_entities=["project:p"], token_budget=50_000).facts
    assert relay.trips - before <= 3
    assert sum(fact.entity.startswith("decision:") for fact in facts) == 20
    _put(adapter, "key")
    before = relay.trips
    assert StigmemStore(adapter).get(("notes",), "key")
    assert relay.trips - before == 1


def test_a_silent_server_is_an_error_until_it_speaks(url, relay, connect):
    connect(Place(url)).status()
    adapter = connect(Place(at_port(url, relay.port)), timeout=0.5)
    retried(adapter.status)
    relay.is_silent = True
    with within(DEADLINE), pytest.raises(OpenClawWriteError, match="did not answer within"):
        _handoff(adapter, "lost")
    with within(DEADLINE), pytest.raises(OpenClawBootError, match="no connection could be made"):
        adapter.inbox()
    relay.is_silent = False
    assert retried(_handoff, adapter, "lost").created


def test_connections_that_a_firewall_forgot_cost_only_one_call(url, relay, connect):
    connect(Place(url)).status()
    adapter = connect(Place(at_port(url, relay.port)), timeout=1)
    with raw(url) as db, ThreadPoolExecutor() as threads, db.transaction():
        hold(db, url, "user:u")
        for number in range(4):
            threads.submit(retried, adapter.set_preference, "user:u", "size", number)
        wait_until(lambda: sessions(db, url, WAITING) == 4)
    relay.forget_connections()
    with within(DEADLINE), pytest.raises(OpenClawBootError, match="did not answer within"):
        adapter.inbox()
    assert adapter.boot("user:u").facts


def test_a_silent_host_leaves_time_for_the_next(postgres, url, relay, connect):
    relay.is_silent = True
    both = at_port(url, f"{relay.port},127.0.0.1:{postgres.port}")
    assert not connect(Place(both), timeout=4.9).inbox().facts


def test_the_victim_of_a_deadlock_is_told_to_try_again(small, connect):
    url = labelled(small.new_url())
    adapter = connect(Place(url))
    adapter.status()
    with raw(url) as db, ExitStack() as stack:
        threads = stack.enter_context(ThreadPoolExecutor())
        # Whoever first looks for the deadlock is its victim.
        rival = stack.enter_context(raw(small.dsn.replace("/postgres?", "/memory?")))
        rival.execute("SET deadlock_timeout = '1h'")
        with rival.transaction():
            rival.execute(f"LOCK TABLE {Address.parse(url).schema}.used_keys")
            with db.transaction():
                hold(db, url, "handoff:first")
                write = threads.submit(_handoff, adapter, "first")
                wait_until(lambda: sessions(db, url, WAITING) == 1)
                behind = threads.submit(hold, rival, url, "handoff:first")
                queued = "SELECT count(*) FROM pg_locks WHERE NOT granted"
                wait_until(lambda: db.execute(queued).fetchone() == (2,))
            with pytest.raises(OpenClawWriteError, match=r"deadlock.*nothing was written.*again"):
                write.result(DEADLINE)
            behind.result(DEADLINE)
    assert _handoff(adapter, "first").created


def test_a_lock_that_is_held_too_long_stops_only_its_own_writes(url, connect):
    connect(Place(url)).status()
    adapter = connect(Place(url), timeout=0.5)
    with raw(url) as db, db.transaction():
        hold(db, url, "user:u")
        with within(DEADLINE), pytest.raises(OpenClawWriteError, match="held it too long"):
            adapter.set_preference("user:u", "theme", "dark")
        assert adapter.set_preference("user:other", "theme", "dark").created
        assert not adapter.boot("user:u").facts
    assert adapter.set_preference("user:u", "theme", "dark").created


_PAUSES = """
import signal
from stigmem_openclaw.errors import OpenClawWriteError
from stigmem_openclaw.storage.postgres import server, session
server.PAUSE_SECONDS = 1
adapter, commit = connect(), session.Session.commit
adapter.inbox()
def pause(self):
    session.Session.commit = commit
    say("pausing")
    os.kill(os.getpid(), signal.SIGSTOP)
    commit(self)
session.Session.commit = pause
try:
    adapter.set_preference("user:u", "theme", "paused")
except OpenClawWriteError as error:
    say(error)
say(adapter.boot("user:u").summary)
"""


def test_a_client_that_is_paused_in_a_write_loses_its_lock(url, connect):
    adapter = connect(Place(url))
    adapter.status()
    with program(_PAUSES, url) as paused:
        assert paused.stdout.readline() == "pausing\n"
        assert adapter.set_preference("user:u", "theme", "running").created
        paused.send_signal(signal.SIGCONT)
        said = finish(paused)
    assert "connection was lost" in said
    assert "running" in said
    assert b"paused" not in every_row(url)


def test_a_full_pool_is_an_error_until_a_connection_comes_free(url, connect):
    connect(Place(url)).status()
    adapter = connect(Place(f"{url}&pool_size=2"), timeout=0.5)
    retried(adapter.status)
    with ExitStack() as stack:
        for name in ("one", "two"):
            stack.enter_context(adapter._storage.dialect.try_lock(name))
        with within(DEADLINE), pytest.raises(OpenClawBootError, match="pool_size is 2"):
            adapter.inbox()
    assert not adapter.inbox().facts


def test_a_server_without_a_free_connection_is_waited_for(small, connect):
    url = small.new_url()
    patient, hasty = connect(Place(url)), connect(Place(url), timeout=0.5)
    with ExitStack() as stack, ThreadPoolExecutor() as threads:
        with suppress(psycopg.OperationalError):
            while True:
                stack.enter_context(raw(url))
        write = threads.submit(_handoff, patient, "first")
        with within(DEADLINE), pytest.raises(OpenClawError, match=r"slots|too many"):
            hasty.inbox()
        stack.close()
        assert write.result().created
    assert retried(handoffs, hasty) == ["handoff:first"]
