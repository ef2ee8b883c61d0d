"""Faults between the adapter and a live node."""

import itertools
import sqlite3
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from datetime import timedelta
from multiprocessing import get_context

import pytest

from stigmem_openclaw import (
    OpenClawBootError,
    OpenClawStigmemAdapter,
    OpenClawWriteError,
    clock,
)


def write(kind, adapter, to, key, refs, text="one"):
    if kind == "handoff":
        return adapter.emit_handoff("agent:a", to, text, refs, text, idempotency_key=key)
    if kind == "escalation":
        return adapter.emit_escalation(to, text, idempotency_key=key)
    return adapter.emit_decision(f"decision:{key}", text, idempotency_key=key)


def delivered(kind, node, connect, to, key):
    if kind == "decision":
        return [row["value"]["v"] for row in node.rows(entity=f"decision:{key}")]
    inbox = connect(node, to).inbox()
    handoffs = [(h.summary, h.continuation, len(h.refs)) for h in inbox.handoffs]
    return handoffs + [escalation.goal for escalation in inbox.escalations]


WHOLE = {"handoff": [("one", "one", 2)], "escalation": ["one"], "decision": ["one"]}


@pytest.fixture
def refs(open_node, unique):
    return [open_node.put(f"note:{unique}", f"x-test:{n}", "a fact")["id"] for n in range(2)]


def cut(at, after, lasting):
    """Drop request number `at`, before or after the node acts on it, and maybe all later ones."""

    def fault(number, handler):
        if number == at and after:
            handler.forward()
        return number == at or (lasting and number > at)

    return fault


@pytest.mark.parametrize("after", [False, True])
@pytest.mark.parametrize("kind", WHOLE)
def test_a_cut_at_any_request_then_a_retry_delivers_once(
    kind, after, proxy, open_node, connect, unique, refs
):
    for at in itertools.count():
        key, to = f"{unique}-{at}", f"agent:{unique}-{at}"
        proxy.reset(cut(at, after, lasting=True))
        try:
            write(kind, connect(proxy, targets=[to], timeout=0.4), to, key, refs)
        except OpenClawWriteError:
            assert delivered(kind, open_node, connect, to, key) in ([], WHOLE[kind])
            # On a busy machine the time can run out before the cut is reached.
            finished = at >= max(5, len(proxy.seen))
        else:
            finished = len(proxy.seen) <= at
        write(kind, connect(open_node, targets=[to]), to, key, refs)
        assert delivered(kind, open_node, connect, to, key) == WHOLE[kind]
        if finished:
            break
    assert at >= 5


@pytest.mark.parametrize("after", [False, True])
def test_one_dropped_connection_never_shows(after, proxy, open_node, connect, unique):
    adapter, user = connect(proxy, f"agent:{unique}"), f"user:{unique}"
    for at in range(4):
        for call in (
            lambda n: adapter.emit_decision(f"decision:{unique}", "the same"),
            lambda n: adapter.set_preference(user, "size", n),
            lambda n: adapter.retract(adapter.add_constraint(user, "rule").fact_ids[0]),
            lambda n: adapter.acknowledge(adapter.emit_escalation(f"agent:{unique}", "x").entity),
        ):
            proxy.reset(cut(at, after, lasting=False))
            assert call(at).created
        assert [fact.value.v for fact in adapter.boot(user, None, [user]).facts] == [at]
    assert len(open_node.rows(entity=f"decision:{unique}")) == 4


def test_a_write_resumed_a_day_later_is_whole(proxy, open_node, connect, unique, monkeypatch):
    to = f"agent:{unique}"
    proxy.reset(lambda _, handler: b'"intent:escalation"' in handler.body)
    with monkeypatch.context() as patch:
        yesterday = clock.now() - timedelta(hours=25)
        patch.setattr(clock, "now", lambda: yesterday)
        with pytest.raises(OpenClawWriteError):
            write("escalation", connect(proxy, targets=[to], timeout=1), to, unique, [])
    assert write("escalation", connect(open_node, targets=[to]), to, unique, []).created
    assert delivered("escalation", open_node, connect, to, unique) == ["one"]


def test_429_and_5xx_are_retried_after_the_stated_wait(proxy, connect, unique, monkeypatch):
    waits = []
    monkeypatch.setattr("stigmem_openclaw.transport.time.sleep", waits.append)
    replies = [(429, b"{}", "2"), (503, b"<html>busy</html>", None)]
    proxy.reset(lambda number, handler: number < 2 and handler.answer(*replies[number]))
    assert connect(proxy).emit_decision(f"decision:{unique}", "patience").created
    assert (len(proxy.seen), waits[0]) == (3, 2)


@pytest.mark.parametrize("start", [b"", b"HTTP/1.1 200 OK\r\nX: ", b"HTTP/1.0 200 OK\r\n\r\n["])
def test_silent_and_endless_replies_meet_the_deadline(start, proxy, connect):
    over = threading.Event()

    def drip(_, handler):
        handler.wfile.write(start)
        while not over.wait(0.02):
            handler.wfile.write(b"1" if start else b"")
        return True

    proxy.reset(drip)
    with pytest.raises(OpenClawBootError, match="Timeout"):
        connect(proxy, timeout=0.3).boot("user:u")
    over.set()


def test_a_fault_while_checking_a_ref_writes_nothing(proxy, connect, refs):
    proxy.reset(lambda _, handler: refs[1] in handler.path and handler.answer(500, b"{}"))
    with pytest.raises(OpenClawWriteError, match="500"):
        connect(proxy, timeout=1).emit_handoff("agent:a", "agent:a", "work", refs)
    assert {seen.method for seen in proxy.seen} == {"GET"}


def test_a_write_outlasts_a_node_restart(own_node, connect):
    adapter = connect(own_node, timeout=120)
    adapter.boot("user:u")
    own_node.stop()
    restart = threading.Thread(target=own_node.start)
    restart.start()
    assert write("escalation", adapter, "agent:a", "k", []).created
    restart.join()
    assert delivered("escalation", own_node, connect, "agent:a", "k") == ["one"]


def race(url, kind, key, text, start):
    with OpenClawStigmemAdapter(url, None, "agent:a", [f"agent:{key}"]) as adapter:
        time.sleep(max(0, start - time.time()))
        try:
            return write(kind, adapter, f"agent:{key}", key, [], text).created
        except OpenClawWriteError:
            return False


@pytest.mark.parametrize("kind", WHOLE)
def test_two_processes_racing_on_a_key_never_blend(kind, open_node, connect, unique):
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        for attempt in range(12):
            key, start = f"{unique}-{attempt}", time.time() + 0.05
            runs = {t: pool.submit(race, open_node.url, kind, key, t, start) for t in ("p", "q")}
            (winner,) = [text for text, run in runs.items() if run.result()]
            expected = (winner, winner, 0) if kind == "handoff" else winner
            assert delivered(kind, open_node, connect, f"agent:{key}", key) == [expected]


@pytest.mark.parametrize("delay", [50, 170, 10_000])
def test_a_head_that_lands_long_after_its_parts_is_whole(own_node, connect, delay):
    """The continuation is 20 s older than the summary, and both are older than the head."""
    adapter = connect(own_node)
    for key in ("first", "second"):
        write("handoff", adapter, "agent:a", key, [])
    with closing(sqlite3.connect(own_node.folder / "node.db")) as db, db:
        for (name,) in db.execute(
            "SELECT name FROM sqlite_master WHERE type = 'trigger'"
        ).fetchall():
            db.execute(f"DROP TRIGGER {name}")
        for relation, seconds in (("handoff_summary", delay), ("continuation", delay + 20)):
            db.execute(
                "UPDATE facts SET timestamp = ? WHERE relation = ?",
                (clock.stamp(clock.now() - timedelta(seconds=seconds)), f"intent:{relation}"),
            )
    assert [handoff.continuation for handoff in adapter.inbox().handoffs] == ["one", "one"]
