"""Work on a live node: a busy one, rivals, wrong clocks, and calls that are cut off."""

import itertools
import sqlite3
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from datetime import timedelta
from unittest import mock

import pytest

from stigmem_openclaw import OpenClawLeaseError, OpenClawWriteError, clock
from stigmem_openclaw.facts.model import Draft, Value
from tests.support.proxy import Proxy

from .test_node_faults import cut

TINY = 0.001
A, B = "agent:a", "agent:b"


@pytest.fixture
def names(unique):
    """A sender and a worker that no other test on a shared node has."""
    return f"agent:a{unique}", f"agent:b{unique}"


@pytest.fixture
def send(connect, open_node, names):
    sender = connect(open_node, names[0], names[1:])
    return lambda **options: sender.emit_handoff(*names, "work", [], **options).entity


def states(works):
    return {work.entity.partition(":")[2]: work.state for work in works}


def copy_row(node, id_, copies):
    """Store a row again for each set of changed columns. That is far quicker than requests."""
    with closing(sqlite3.connect(node.folder / "node.db", timeout=60)) as db, db:
        db.row_factory = sqlite3.Row
        row = dict(db.execute("SELECT * FROM facts WHERE id = ?", [id_]).fetchone())
        insert = f"INSERT INTO facts ({', '.join(row)}) VALUES (:{', :'.join(row)})"
        db.executemany(insert, (row | {"id": str(uuid.uuid4())} | changed for changed in copies))


def flood(node, relation, value, kind="text"):
    """Write more of a relation than the node lists."""
    first = node.put("other:first", relation, value, kind, source="agent:c")
    drafts = (
        Draft(entity=f"other:{n}", relation=relation, value=Value(kind, value), source="agent:c")
        for n in range(510)
    )
    copy_row(node, first["id"], ({"entity": d.entity, "cid": d.content_id()} for d in drafts))


def lapse(worker, entity, times):
    for _ in range(times):
        assert worker.claim(entity, lease=TINY)
        time.sleep(0.05)


def test_old_work_in_every_state_is_found_on_a_busy_node(own_node, connect):
    sender, worker = connect(own_node, A, [B, "user:u"]), connect(own_node, B)
    for key in ("waiting", "claimed", "done", "failed", "cancelled", "read", "lapsed"):
        sender.emit_handoff(A, B, key, [], idempotency_key=key, project="project:p")
    sender.emit_escalation(B, "too late", idempotency_key="expired", expires_in=TINY)
    sender.emit_escalation("user:u", "may I?", idempotency_key="asked")
    held = worker.claim("handoff:claimed", lease=3600)
    worker.complete("handoff:done", "fired")
    worker.fail("handoff:failed", "no clay")
    sender.cancel("handoff:cancelled")
    worker.complete("handoff:read")
    sender.acknowledge("handoff:read")
    lapse(worker, "handoff:lapsed", 5)
    replies = {"done": "done", "failed": "failed", "lapsed": "failed", "expired": "expired"}

    def check():
        # Each is as in a new process, and without the allowlist.
        told = connect(own_node, A).inbox()
        assert states(told.replies) == replies
        assert {reply.to for reply in told.replies} == {B}
        inbox = connect(own_node, B).inbox(user="user:u")
        assert states(inbox.handoffs) == {"waiting": "waiting", "claimed": "claimed"}
        assert {handoff.project for handoff in inbox.handoffs} == {"project:p"}
        assert states(inbox.escalations) == {"asked": "waiting"}

    check()
    for row in (
        ("x-openclaw:outcome", '{"state": "done", "sender": "agent:c"}'),
        ("intent:handoff_to", "urn:agent:c", "ref"),
        ("intent:escalate_to", "urn:agent:c", "ref"),
        ("intent:escalation", "low", "string"),
    ):
        flood(own_node, *row)
        check()

    assert len(sender.sent()) == 9
    assert worker.claim().entity == "handoff:waiting"
    assert worker.claim() is None
    worker.complete(held)
    for reply in sender.inbox().replies:
        assert sender.acknowledge(reply.entity).created
    assert sender.inbox().replies == []


def test_an_item_is_whole_after_more_renewals_than_a_page_holds(own_node, connect):
    sender, worker = connect(own_node, A, [B]), connect(own_node, B)
    entity = sender.emit_handoff(A, B, "long", [], "go on", project="project:p").entity
    sender.emit_handoff(A, B, "short", [], project="project:q")
    held = worker.claim(entity)
    # What 255 renewals would write, without the reading that makes them slow; then a real one.
    (first,) = own_node.rows(entity=entity, relation="x-openclaw:lease:1")
    for number in range(2, 257):
        lease = own_node.put(entity, f"x-openclaw:lease:{number}", first["value"]["v"], "string")
        cites = {"derived_from": [{"hash": lease["cid"]}]}
        own_node.put(entity, f"x-openclaw:step:{number}", "intent:handoff_to", "string", **cites)
    worker.renew(held)
    assert own_node.rows(entity=entity, relation="x-openclaw:step:257")
    rival = connect(own_node, B)
    assert rival.claim(project="project:p") is None
    assert [(h.continuation, h.state) for h in rival.inbox().handoffs][1] == ("go on", "claimed")
    worker.release(held)
    rival.complete(rival.claim(project="project:p"), "at last")
    context = sender.inbox()
    assert [(r.result, r.project) for r in context.replies] == [("at last", "project:p")]
    assert context.complete
    assert [change.kind for change in sender.history(entity)][-2:] == ["done", "retracted"]
    assert sender.log(source=B)[1].kind == "done"


def test_many_replies_cost_few_requests(own_node, connect):
    sender, worker = connect(own_node, A, [B]), connect(own_node, B)
    entities = [sender.emit_handoff(A, B, f"job {n}", []).entity for n in range(30)]
    for entity in entities:
        worker.complete(entity, f"result of {entity}")
    with Proxy(own_node) as proxy:
        replies = connect(proxy, A).inbox().replies
        assert [reply.result for reply in replies] == [f"result of {e}" for e in entities[::-1]]
        assert len(proxy.seen) <= 6


def test_a_sender_without_its_allowlist_knows_each_recipient(open_node, connect, unique):
    me, others = f"agent:{unique}", [f"agent:{unique}-{n}" for n in range(55)]
    sender = connect(open_node, me, others)
    for other in others:
        sender.emit_handoff(me, other, "work", [])
    assert [work.to for work in connect(open_node, me).sent()] == others[::-1]


def test_of_workers_that_race_one_gets_each_item(open_node, connect, names, send):
    entities = [send() for _ in range(4)]
    workers = [connect(open_node, names[1]) for _ in range(6)]
    with ThreadPoolExecutor(len(workers)) as pool:
        claims = list(pool.map(lambda worker: worker.claim(), workers))
    assert sorted(claim.entity for claim in claims if claim) == sorted(entities)


@pytest.mark.parametrize("seconds", [-1, 1], ids=["older", "newer"])
def test_a_step_row_that_lost_a_race_counts_for_nothing(seconds, open_node, connect, names, send):
    """The node keeps the loser's row too, though it answers with the winner's."""
    entity, worker = send(), connect(open_node, names[1])
    held = worker.claim()
    said = '{"token": "0123456789abcdef", "seconds": 300.0, "lapses": 0}'
    rival = open_node.put(entity, "x-openclaw:lease:1", said, "string", source=names[1])
    (won,) = open_node.rows(entity=entity, relation="x-openclaw:step:1")
    lost = {
        "timestamp": clock.stamp(clock.parse(won["timestamp"]) + timedelta(seconds=seconds)),
        "derived_from": f'[{{"hash": "{rival["cid"]}"}}]',
    }
    copy_row(open_node, won["id"], [lost])
    assert len(open_node.rows(entity=entity, relation="x-openclaw:step:1")) == 2
    with pytest.raises(OpenClawLeaseError):
        worker.complete(f"lease:0123456789abcdef:{entity}")
    assert worker.complete(held).created


@contextmanager
def clock_off_by(hours):
    real = clock.now
    with mock.patch.object(clock, "now", lambda: real() + timedelta(hours=hours)):
        yield


def seconds_left(claim):
    return (clock.parse(claim.until) - clock.now()).total_seconds()


@pytest.mark.parametrize("hours", [-5, 5])
def test_leases_go_by_the_nodes_clock(hours, open_node, connect, names, send):
    live, lapsed, worker = send(), send(), connect(open_node, names[1])
    held = worker.claim(live)
    lapse(worker, lapsed, 1)
    with clock_off_by(hours):
        taken = connect(open_node, names[1]).claim()
        assert connect(open_node, names[1]).claim() is None
        with pytest.raises(OpenClawLeaseError):
            connect(open_node, names[1]).complete(live)
        renewed = connect(open_node, names[1]).renew(held, 600)
    assert (taken.entity, taken.attempt) == (lapsed, 2)
    assert 200 < seconds_left(taken) <= 300
    assert 500 < seconds_left(renewed) <= 600


def test_a_worker_whose_clock_is_ahead_finishes_a_last_attempt(open_node, connect, names, send):
    worker = connect(open_node, names[1])
    lapse(worker, send(), 4)
    held = worker.claim()
    with clock_off_by(5):
        assert connect(open_node, names[1]).complete(held).created


@pytest.mark.parametrize("after", [False, True])
def test_a_completion_cut_at_any_request_can_be_repeated(
    after, proxy, open_node, connect, names, send
):
    sender, worker = (connect(open_node, name) for name in names)
    for at in itertools.count():
        entity, held = send(), worker.claim()
        proxy.reset(cut(at, after, lasting=True))
        with suppress(OpenClawWriteError):
            connect(proxy, names[1], timeout=0.4).complete(held, "fired")
        finished, (between,) = len(proxy.seen) <= at, sender.sent(limit=1)
        assert (between.state, between.result) in (("claimed", None), ("done", "fired"))
        assert worker.claim() is None
        worker.complete(held, "fired")
        assert [(r.entity, r.result) for r in sender.inbox().replies] == [(entity, "fired")]
        # Other adapters go by the retraction of the head.
        heads = open_node.rows(entity=entity, relation="intent:handoff_to")
        assert [row["confidence"] for row in heads] == [0, 1]
        sender.acknowledge(entity)
        if finished:
            break
    assert at >= 5


def test_a_claim_whose_answer_is_lost_is_kept_by_the_retry(proxy, connect, names, send):
    for at in itertools.count():
        entity = send()
        proxy.reset(cut(at, after=True, lasting=False))
        taken = connect(proxy, names[1]).claim()
        assert (taken.entity, taken.attempt) == (entity, 1)
        if len(proxy.seen) <= at:
            break
        proxy.reset()
        connect(proxy, names[1]).complete(taken)


def test_a_release_that_is_repeated_later_does_not_set_the_clock_back(
    proxy, open_node, connect, names, send
):
    worker = connect(proxy, names[1], timeout=1)
    send(), send()
    held = worker.claim()
    proxy.reset(lambda _, handler: b"x-openclaw:step" in handler.body)
    with pytest.raises(OpenClawWriteError):
        worker.release(held)
    proxy.reset()
    time.sleep(1)
    worker.release(held)
    lapse(connect(open_node, names[1]), held.entity, 1)
    assert worker.claim().entity == held.entity


def test_a_boot_says_when_answers_may_be_missing(own_node, connect):
    adapter = connect(own_node)
    adapter.emit_decision("decision:ours", "use kilns")
    flood(own_node, "roadmap:decision", "theirs")
    assert not adapter.boot("user:u", decisions=1).complete
    adapter.emit_decision("decision:ours", "use ovens")
    context = adapter.boot("user:u", decisions=1)
    assert ([fact.value.v for fact in context.decisions], context.complete) == (["use ovens"], True)


def test_a_fact_that_rivals_posted_at_once_is_one_change(open_node, connect, names, send):
    worker, entity = connect(open_node, names[1]), send()
    worker.complete(worker.claim(entity), "finished")
    for row in open_node.rows(entity=entity):
        copy_row(open_node, row["id"], [{}])
    expected = ["done", "retracted", "stated", "stated"]
    assert sorted(change.kind for change in worker.history(entity)) == expected
    assert sorted(c.kind for c in worker.log() if c.fact.entity == entity) == expected
