"""What the table says holds is what the rules say, in whatever order and at whatever time."""

import tempfile
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

from stigmem_openclaw import OpenClawStigmemAdapter, clock
from stigmem_openclaw.facts.current import age, current, retraction
from stigmem_openclaw.facts.model import Fact, Value
from stigmem_openclaw.facts.store import Query
from stigmem_openclaw.storage import Storage
from stigmem_openclaw.storage.sqlite.database import SqliteDatabase

from .helpers import as_file, exported


def day(number):
    return clock.stamp(f"2030-01-{number:02}")


@st.composite
def histories(draw):
    """Facts on one triple, as several adapters with several clocks might have written them."""
    relation = draw(st.sampled_from(["preference:p", "roadmap:constraint", "roadmap:decision"]))
    facts = []
    for number in range(draw(st.integers(1, 8))):
        fact = Fact(
            entity="e",
            relation=relation,
            value=Value("string", draw(st.sampled_from(["x", "y", "retracted"]))),
            source="agent:a",
            confidence=draw(st.sampled_from([1.0, 1.0, 1.0, 0.5, 0.0])),
            valid_until=draw(st.sampled_from([None, None, None, day(11), day(13)])),
            id=f"id{number}",
            cid=f"sha256:{number}",
            timestamp=day(draw(st.integers(1, 9))),
        )
        if facts and draw(st.integers(0, 3)) == 0:
            ending = retraction(draw(st.sampled_from(facts)), "agent:a")
            fact = evolve(fact, value=ending.value, confidence=0.0, valid_until=ending.valid_until)
        facts.append(fact)
    return draw(st.permutations(facts))


@given(histories(), st.integers(1, 3), st.integers(0, 2))
def test_the_table_agrees_with_the_rules(facts, at_once, erased):
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(SqliteDatabase(Path(folder, "m"))) as db,
        Storage(db).write(lock="e") as tx,
    ):
        for start in range(0, len(facts), at_once):
            tx.facts.add(facts[start : start + at_once])
        tx.facts.delete(facts[:erased])
        for now in ("", day(10), day(12), day(14)):
            held = current(facts[erased:], now)
            assert sorted(tx.facts.holding(now, [Query("e")]), key=age) == held
            shelves = (
                tx.sql.terms.whole(tx.facts.shelf_name("company", user)) for user in (None, "e")
            )
            rows = [row for shelf in shelves for row in shelf.look_up(["e"]).get("e", [])]
            assert sorted(tx.facts.holding_at(rows, now), key=age) == held


@pytest.mark.parametrize("ahead", ["2100-01-01T00:00:00+00:00", "9999-12-31T23:59:59.999999+00:00"])
def test_a_fact_from_the_future_dates_no_other_and_can_still_be_replaced(connect, tmp_path, ahead):
    adapter = connect()
    with OpenClawStigmemAdapter.local(tmp_path / "wrong-clock.db") as source:
        source.set_preference("user:u", "theme", "dark")
        header, fact, end = exported(source)
    adapter.import_from(as_file([header, fact | {"timestamp": ahead}, end]))
    for theme in ("light", "sepia", "dark", "light"):
        adapter.set_preference("user:u", "theme", theme)
        (held,) = adapter.boot("user:u").facts
        assert held.value.v == theme
        assert clock.parse(held.timestamp) < clock.now() + timedelta(seconds=1)
    with OpenClawStigmemAdapter.local(tmp_path / "copy.db") as copy:
        copy.import_from(as_file(exported(adapter)))
        assert copy.boot("user:u").facts == [held]
    adapter.retract(held.id)
    assert not adapter.boot("user:u")


def test_a_clock_that_was_ahead_leaves_no_trace_once_it_is_right(connect, monkeypatch):
    adapter, ahead = connect(), clock.now() + timedelta(days=365)
    with monkeypatch.context() as patch:
        patch.setattr(clock, "now", lambda: ahead)
        adapter.emit_decision("decision:d", "made while the clock was wrong")
    adapter.emit_escalation("agent:a", "help")
    (escalation,) = adapter.inbox().escalations
    assert escalation.sent_at < escalation.expires_at


def test_a_thousand_keys_make_a_thousand_decisions_at_full_confidence(connect):
    adapter = connect()
    made = [adapter.emit_decision("decision:d", "go", idempotency_key=f"k{n}") for n in range(1000)]
    stored = adapter.recall_context("go", limit=2000).facts
    assert {fact.id for fact in stored} == {id_ for result in made for id_ in result.fact_ids}
    assert (len(stored), {fact.confidence for fact in stored}) == (1000, {1})
