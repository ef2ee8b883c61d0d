"""What the vectors cannot say of work: old files, the disk, waiting in a loop, odd arguments."""

import asyncio
import io
import math
import shutil
import threading
import time
from datetime import date, datetime, timedelta, timezone

import pytest

from stigmem_openclaw import AsyncOpenClawStigmemAdapter, OpenClawInputError, clock

from ..test_formats import FIXTURES

A, B = "agent:a", "agent:b"


@pytest.mark.parametrize("name", ["format-1.db", "format-1.jsonl"])
def test_pending_work_of_format_1_can_be_claimed(name, tmp_path, connect):
    if name.endswith(".db"):
        shutil.copy(FIXTURES / name, tmp_path / "memory.db")
    else:
        connect().import_from(io.BytesIO((FIXTURES / name).read_bytes()))
    worker = connect(source=B)
    inbox = worker.inbox()
    assert inbox.handoffs
    claims = list(iter(worker.claim, None))
    assert {c.entity for c in claims} == {i.entity for i in inbox.handoffs + inbox.escalations}
    for claim in claims:
        worker.complete(claim, "at last")
    answered = {reply.entity for reply in connect().inbox().replies if reply.result == "at last"}
    assert answered == {claim.entity for claim in claims}


@pytest.mark.parametrize("by", ["entity", "summary"])
def test_erasing_a_handoff_takes_its_result_from_disk(by, connect, sql_store, on_disk):
    sender, worker = connect(sql_store, A, [B]), connect(sql_store, B)
    sent = sender.emit_handoff(A, B, "Call Quixotic Street", [])
    worker.complete(worker.claim(), "Zanzibar answered")
    assert b"Zanzibar" in on_disk()
    sender.erase(sent.entity if by == "entity" else sent.fact_ids[1])
    assert not [word for word in (b"zanzibar", b"quixot") if word in on_disk().lower()]
    assert (sender.sent(), sender.history(sent.entity), sender.inbox().replies) == ([], [], [])


@pytest.fixture
def me(unique):
    return f"agent:{unique}"


@pytest.fixture
async def twin(store, tmp_path, me):
    url, key = (store.url, store.key) if store else (f"sqlite:///{tmp_path}/memory.db", None)
    async with AsyncOpenClawStigmemAdapter(url, key, me, timeout=60) as adapter:
        yield adapter


async def test_a_cancelled_wait_ends_and_takes_nothing(twin, me):
    waiting = asyncio.create_task(twin.claim(wait=600))
    await asyncio.sleep(0.2)
    waiting.cancel()
    with pytest.raises(asyncio.CancelledError):
        await waiting
    await twin.emit_handoff(me, me, "work", [])
    assert (await twin.claim(wait=30)).attempt == 1


async def test_an_item_that_a_cancelled_claim_took_is_released(twin, me, store, connect):
    await twin.emit_handoff(me, me, "work", [])
    taking = asyncio.create_task(twin.claim(wait=600))
    await asyncio.sleep(0)
    taking.cancel()
    with pytest.raises(asyncio.CancelledError):
        await taking
    await twin.close()
    assert connect(store, me).claim().attempt == 1


async def test_closing_ends_every_wait(twin):
    waits = [asyncio.create_task(twin.claim(wait=600)) for _ in range(3)]
    await asyncio.sleep(0.2)
    await asyncio.wait_for(twin.close(), 60)
    assert await asyncio.gather(*waits) == [None] * 3
    deadline = time.monotonic() + 10
    while any(thread.name.startswith("stigmem-claim") for thread in threading.enumerate()):
        assert time.monotonic() < deadline
        await asyncio.sleep(0.01)


async def test_many_waits_block_no_other_call_and_get_an_item_each(sql_store, tmp_path):
    url = sql_store.url if sql_store else f"sqlite:///{tmp_path}/memory.db"
    async with AsyncOpenClawStigmemAdapter(url, None, A, timeout=60) as twin:
        waits = [asyncio.create_task(twin.claim(wait=120)) for _ in range(40)]
        await asyncio.sleep(0.2)
        sent = [(await twin.emit_handoff(A, A, "work", [])).entity for _ in waits]
        claims = await asyncio.wait_for(asyncio.gather(*waits), 60)
    assert sorted(claim.entity for claim in claims) == sorted(sent)


DURATIONS = [-1, math.nan, math.inf, 1e300, True, "5", b"5", [5], timedelta(seconds=5)]
NAMES = ["", " ", 7, b"x", ["x"], "a\0b", "\ud800", "x" * 5_000]
TIMES = ["", "soon", "2024-13-01", 7, 1.5, b"2024-01-01", [], "0001-01-01T00:00+10:00"]
COUNTS = [-1, 1.5, True, "3", 10**9]
BAD = {
    "claim(entity)": (lambda a, c, bad: a.claim(bad), NAMES),
    "claim(project)": (lambda a, c, bad: a.claim(project=[bad]), NAMES),
    "claim(user)": (lambda a, c, bad: a.claim(user=bad), NAMES),
    "claim(lease)": (lambda a, c, bad: a.claim(lease=bad), [*DURATIONS, 0, None]),
    "claim(wait)": (lambda a, c, bad: a.claim(wait=bad), [*DURATIONS, None]),
    "renew(claim)": (lambda a, c, bad: a.renew(bad), [*NAMES, None, "lease:xyz:handoff:k"]),
    "renew(lease)": (lambda a, c, bad: a.renew(c, bad), [*DURATIONS, 0, None]),
    "release": (lambda a, c, bad: a.release(bad), [*NAMES, None, "handoff:k"]),
    "complete": (lambda a, c, bad: a.complete(bad), [*NAMES, None]),
    "result": (lambda a, c, bad: a.complete(c, bad), [7, {}, "a\0b", "\ud800", "x " * 131_072]),
    "fact_refs": (lambda a, c, bad: a.complete(c, fact_refs=bad), [7, [7], [None], ["x"] * 101]),
    "reason": (lambda a, c, bad: a.fail(c, bad), [None, "", " ", 7, ValueError("no")]),
    "cancel": (lambda a, c, bad: a.cancel(bad), [*NAMES, None]),
    "sent": (lambda a, c, bad: a.sent(limit=bad), [*COUNTS, 0]),
    "history": (lambda a, c, bad: a.history(bad), [*NAMES, None]),
    "log(since)": (lambda a, c, bad: a.log(bad), TIMES),
    "log(source)": (lambda a, c, bad: a.log(source=bad), NAMES),
    "log(limit)": (lambda a, c, bad: a.log(limit=bad), [*COUNTS, 0, None]),
    "boot(as_of)": (lambda a, c, bad: a.boot("user:u", as_of=bad), TIMES),
    "decisions": (lambda a, c, bad: a.boot("user:u", decisions=bad), [*COUNTS, None]),
    "recall(as_of)": (lambda a, c, bad: a.recall_context("x", as_of=bad), TIMES),
    "expires_in": (lambda a, c, bad: a.emit_escalation(A, "x", expires_in=bad), [*DURATIONS, 0]),
    "priority": (lambda a, c, bad: a.emit_handoff(A, A, "x", [], priority=bad), [*NAMES, "soon"]),
    "project": (lambda a, c, bad: a.emit_decision("decision:d", "x", project=bad), NAMES),
    "supersedes": (lambda a, c, bad: a.emit_decision("decision:d", "x", supersedes=bad), [7, [7]]),
}


@pytest.mark.parametrize("argument", BAD)
def test_a_bad_argument_is_refused_and_changes_nothing(argument, connect):
    adapter, (call, values) = connect(), BAD[argument]
    adapter.emit_handoff(A, A, "work", [])
    claim, before = adapter.claim(), adapter.log()
    for bad in values:
        with pytest.raises(OpenClawInputError):
            call(adapter, claim, bad)
    assert adapter.log() == before
    assert adapter.complete(claim).created


def test_a_time_is_taken_in_any_zone_and_from_any_year(connect, store, me):
    adapter, user = connect(store, me), f"user:{me}"
    adapter.set_preference(user, "theme", "dark")
    at = clock.parse(adapter.history(user)[0].at).astimezone(timezone(timedelta(hours=-7)))
    for moment in (at, at.isoformat(), date.max.isoformat(), datetime.max):
        assert [fact.value.v for fact in adapter.boot(user, as_of=moment).facts] == ["dark"]
    for moment in (at - timedelta(microseconds=1), date.min.isoformat(), datetime.min):
        assert not adapter.boot(user, as_of=moment).facts
        assert adapter.log(moment, me)[-1].fact.value.v == "dark"
