"""A claim that waits. Nothing here depends on how soon it wakes."""

import io
import threading
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager

import pytest

from stigmem_openclaw import OpenClawStigmemAdapter
from stigmem_openclaw.errors import OpenClawStoreError, OpenClawWriteError
from stigmem_openclaw.facts import leases
from stigmem_openclaw.storage.postgres import listener
from tests.conftest import ON_POSTGRES
from tests.support.faults import (
    PATIENCE,
    finish,
    program,
    retried,
    run,
    sessions,
    wait_until,
    within,
)
from tests.support.node import Node
from tests.support.pgbouncer import PgBouncer
from tests.support.postgres import Place, Postgres

LISTENING = "query LIKE 'LISTEN%%' AND state = 'idle'"
ENDED = "pg_terminate_backend(pid, 10000)"
on_postgres = pytest.mark.postgres


@pytest.fixture(scope="module")
def pooler(postgres):
    with PgBouncer(postgres, default_pool_size=2) as running:
        yield running


@pytest.fixture(
    params=["embedded", "open_node", ON_POSTGRES, pytest.param("pooler", marks=on_postgres)]
)
def place(request):
    if request.param == "embedded":
        return None
    server = request.getfixturevalue(request.param)
    return server if isinstance(server, Node) else Place(server.new_url())


@pytest.fixture
def join(connect, place, unique):
    """Opens adapters for one agent, on each kind of store in turn."""
    return lambda: connect(place, f"agent:w{unique}")


@pytest.fixture
def looks(monkeypatch):
    """For each look that a claim has taken: its thread, and whether the store failed."""
    taken, take = [], leases._take

    def watched(*arguments):
        has_failed = True
        try:
            claim, has_failed = take(*arguments), False
            return claim
        finally:
            taken.append((threading.get_ident(), has_failed))

    monkeypatch.setattr(leases, "_take", watched)
    return taken


@pytest.fixture
def waiting(looks):
    """Starts a claim for each adapter, and yields their futures once all have looked in vain."""

    @contextmanager
    def start(*adapters, wait=PATIENCE):
        looks.clear()
        with ThreadPoolExecutor(len(adapters)) as threads:
            futures = [threads.submit(adapter.claim, wait=wait) for adapter in adapters]
            wait_until(lambda: len(dict(looks[:])) == len(adapters))
            yield futures

    return start


def send(adapter):
    return adapter.emit_handoff(adapter.source_entity, adapter.source_entity, "Do it.", []).entity


def listeners():
    return {thread for thread in threading.enumerate() if thread.name == "stigmem-listener"}


def test_it_gets_work_that_is_sent(join, waiting):
    with waiting(join()) as (claim,):
        entity = send(join())
    assert claim.result().entity == entity


def test_it_gets_work_that_is_released(join, waiting):
    holder = join()
    held = holder.claim(send(holder))
    with waiting(join()) as (claim,):
        holder.release(held)
    assert (claim.result().entity, claim.result().attempt) == (held.entity, 1)


def test_it_gets_work_whose_lease_lapses(join, waiting):
    holder = join()
    held = holder.claim(send(holder))
    with waiting(join()) as (claim,):
        holder.renew(held, 0.3)
    assert (claim.result().entity, claim.result().attempt) == (held.entity, 2)


def test_it_gets_work_that_is_imported(join, waiting, tmp_path):
    worker = join()
    with OpenClawStigmemAdapter(f"sqlite:///{tmp_path}/other.db", None, worker.source_entity) as a:
        entity = send(a)
        a.export_to(export := io.BytesIO())
    with waiting(worker) as (claim,):
        join().import_from(io.BytesIO(export.getvalue()))
    assert claim.result().entity == entity


def test_it_returns_none_at_its_deadline(join):
    worker, began = join(), time.monotonic()
    with within(PATIENCE):
        assert worker.claim(wait=0.3) is None
    assert time.monotonic() - began >= 0.3


def test_of_many_that_wait_one_gets_an_item_and_the_rest_wait_on(join, waiting):
    sender, workers = join(), [join() for _ in range(8)]
    with waiting(*workers) as claims:
        first = send(sender)
        assert next(as_completed(claims)).result().entity == first
        time.sleep(0.2)
        assert sum(claim.done() for claim in claims) == 1
        rest = [send(sender) for _ in workers[1:]]
    assert sorted(claim.result().entity for claim in claims) == sorted([first, *rest])


def test_closing_the_adapter_ends_the_wait(join, waiting):
    worker = join()
    with within(PATIENCE), waiting(worker) as (claim,):
        worker.close()
    with pytest.raises(OpenClawWriteError, match="closed"):
        claim.result()


def test_other_writes_to_a_file_do_not_make_it_spin(connect, waiting, looks):
    writer = connect()
    writer.inbox()
    with waiting(connect(), wait=1) as (claim,):
        while not claim.done():
            writer.set_preference("user:u", "count", time.monotonic())
    assert len(looks) < 50


def test_a_wrong_key_fails_at_once(connect, node):
    with within(PATIENCE), pytest.raises(OpenClawWriteError, match="401"):
        connect(Place(node.url, "0" * 64), database=None).claim(wait=PATIENCE)


@on_postgres
def test_a_wrong_password_fails_at_once(connect, url):
    with within(PATIENCE), pytest.raises(OpenClawWriteError, match="password"):
        connect(Place(url.replace("@", "x@"))).claim(wait=PATIENCE)


@pytest.fixture(params=["node", ON_POSTGRES])
def mortal(request, connect):
    """A server that may be stopped, and a worker that has used it and is soon out of patience."""
    if request.param == "node":
        server = place = request.getfixturevalue("own_node")
    else:
        server = request.getfixturevalue("own_postgres")
        place = Place(server.url)
    worker = connect(place, timeout=1)
    retried(worker.inbox)
    return server, worker, connect(place)


@pytest.fixture
def own_postgres():
    with Postgres() as running:
        yield running


@pytest.mark.parametrize("is_down_first", [False, True])
def test_it_rides_out_a_restart(mortal, waiting, looks, is_down_first):
    server, worker, sender = mortal
    if is_down_first:
        server.stop()
    with waiting(worker) as (claim,):
        server.stop()
        wait_until(lambda: looks[-1][1])
        server.start()
        entity = send(sender)
    assert claim.result().entity == entity


def test_it_raises_if_the_store_is_still_down_at_its_deadline(mortal):
    server, worker, _ = mortal
    server.stop()
    began = time.monotonic()
    with pytest.raises(OpenClawWriteError):
        worker.claim(wait=2)
    assert time.monotonic() - began >= 2


def test_it_returns_none_if_only_earlier_looks_failed(connect, monkeypatch):
    failures = [OpenClawStoreError("busy", is_passing=True)]

    def look(*_):
        if failures:
            raise OpenClawWriteError("could not write") from failures.pop()

    monkeypatch.setattr(leases, "_take", look)
    assert connect().claim(wait=0.2) is None


@on_postgres
def test_a_notice_wakes_it_even_after_the_listener_lost_its_connection(
    connect, url, db, waiting, monkeypatch
):
    """It is left no other way to wake."""
    monkeypatch.setattr(listener, "_UNTOLD_PAUSE", PATIENCE)
    worker = connect(Place(url))
    for _ in range(2):
        with within(PATIENCE), waiting(worker) as (claim,):
            wait_until(lambda: sessions(db, url, LISTENING))
            time.sleep(0.1)
            entity = send(connect(Place(url)))
        assert claim.result().entity == entity
        assert sessions(db, url, f"CASE WHEN {LISTENING} THEN {ENDED} END")


@on_postgres
@pytest.mark.parametrize("is_still_waiting", [False, True])
def test_the_listener_goes_away_after_close(connect, url, db, waiting, is_still_waiting):
    before, worker = listeners(), connect(Place(url))
    with waiting(worker) as (claim,):
        wait_until(lambda: sessions(db, url, LISTENING))
        if not is_still_waiting:
            send(worker)
            claim.result()
        worker.close()
    # Well before it would have stopped lingering by itself.
    wait_until(lambda: listeners() <= before and not sessions(db, url), 15)


_FORKS = """
import gc, threading
adapter = connect()
def get_work():
    sender = threading.Timer(0.2, adapter.emit_handoff, ["agent:a", "agent:a", "Do it.", []])
    sender.start()
    adapter.complete(adapter.claim(wait=30))
    sender.join()
    assert "stigmem-listener" in [thread.name for thread in threading.enumerate()]
adapter.claim(wait=0.1)
for ending in ("os._exit(0)", "adapter.close()", "del adapter; gc.collect()"):
    get_work()
    if not (child := os.fork()):
        adapter.claim(wait=0.1)
        get_work()
        exec(ending)
        sys.exit()
    assert os.waitpid(child, 0)[1] == 0
get_work()
say(len(adapter.sent()))
"""


@on_postgres
def test_both_sides_of_a_fork_can_wait(url):
    assert run(_FORKS, url) == "7\n"


_DIES_LISTENING = """
adapter = connect()
adapter.claim(wait=0.1)
sys.stdin.readline()
if not os.fork():
    say("orphan")
    sys.stdin.read()
os._exit(0)
"""


@on_postgres
def test_a_child_does_not_keep_its_dead_parents_listener(url, db):
    """The server would hold every notice for a session that nobody reads."""
    with program(_DIES_LISTENING, url) as parent:
        wait_until(lambda: sessions(db, url, LISTENING))
        print(file=parent.stdin, flush=True)
        assert parent.stdout.readline() == "orphan\n"
        parent.wait()
        wait_until(lambda: not sessions(db, url), 15)
        finish(parent)
