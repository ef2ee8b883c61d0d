"""Order and expiry follow the server's clock, whatever a client's says."""

import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from stigmem_openclaw import clock
from stigmem_openclaw.facts import emit
from stigmem_openclaw.langchain import StigmemStore
from stigmem_openclaw.storage.postgres.server import ServerClock
from tests.storage.helpers import exported
from tests.support.faults import wait_until
from tests.support.postgres import Place

pytestmark = pytest.mark.postgres
ME = "agent:a"
SKEWS = [30, -30, 0, 5, -5]


@pytest.fixture
def client(postgres, connect):
    """Gives an adapter with a pool of its own, on a machine whose clock is off by some hours."""
    url = postgres.new_url()

    @contextmanager
    def skewed(hours):
        real, ahead = time.time_ns, hours * 3600 * 10**9
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(time, "time_ns", lambda: real() + ahead)
            patch.setattr(time, "time", lambda: (real() + ahead) / 1e9)
            patch.setattr(clock, "now", lambda: datetime.now(UTC) + timedelta(hours=hours))
            yield connect(Place(f"{url}&application_name=skew{hours}"))

    return skewed


def is_present(moment):
    return abs(clock.parse(moment) - datetime.now(UTC)) < timedelta(minutes=10)


def test_writes_are_in_the_order_that_they_were_made(client):
    names = [f"write {number}" for number in range(2 * len(SKEWS))]
    for name, hours in zip(names, SKEWS * 2, strict=True):
        with client(hours) as adapter:
            adapter.set_preference("user:u", "theme", name)
            adapter.emit_decision("decision:d", name)
            assert [fact.value.v for fact in adapter.boot("user:u").facts] == [name]
            assert is_present(adapter.memory.capture(name).captured_at)
            assert is_present(adapter.memory.add_turn("chat", "user", name).at)
            StigmemStore(adapter).put(("notes",), name, {})
        # A client knows the server's time only to within the delay of a reply.
        time.sleep(0.03)
    for hours in SKEWS:
        with client(hours) as adapter:
            decided = sorted(adapter.recall_context("write").facts, key=lambda f: f.timestamp)
            assert [fact.value.v for fact in decided] == names
            assert [note.content for note in adapter.memory.search()] == names[::-1]
            assert [turn.text for turn in adapter.memory.history("chat")] == names
            items = StigmemStore(adapter).search(("notes",))
            assert [item.key for item in items] == names[::-1]
            assert all(is_present(item.updated_at) for item in items)
    assert all(is_present(r["timestamp"]) for r in exported(adapter) if r["kind"] == "fact")


@pytest.mark.parametrize("sender", [30, -30])
def test_an_escalation_lasts_a_day_by_the_servers_clock(client, monkeypatch, sender):
    with client(sender) as adapter:
        lasting = adapter.emit_escalation(ME, "kiln lasting").entity
        monkeypatch.setattr(emit, "ESCALATION_LIFE", timedelta(milliseconds=50))
        adapter.emit_escalation(ME, "kiln brief")
    for hours in SKEWS:
        with client(hours) as adapter:
            wait_until(lambda a=adapter: {f.entity for f in a.inbox().facts} == {lasting}, 10)
            (found, *_) = facts = adapter.recall_context("kiln").facts
            assert {fact.entity for fact in facts} == {lasting}
            assert is_present(clock.parse(found.valid_until) - timedelta(hours=24))


def test_a_reading_that_arrives_late_does_not_turn_the_clock_back():
    known = ServerClock()
    known.set(100_000_000)
    before = known.now()
    known.set(99_000_000)
    assert known.now() >= before


def test_the_clock_is_read_again_after_this_machine_has_slept(monkeypatch):
    known, woken = ServerClock(), time.time() + 3600
    known.set(100_000_000)
    monkeypatch.setattr(time, "time", lambda: woken)
    assert known.is_stale()
    known.set(5_000_000)
    assert known.now().timestamp() < 100
