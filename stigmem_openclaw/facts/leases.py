"""Taking work under a lease, keeping it, and giving it back."""

import os
import re
import threading
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from datetime import timedelta
from typing import TypeVar

from attrs import evolve

from .. import clock
from ..errors import (
    OpenClawLeaseError,
    OpenClawNotFoundError,
    OpenClawStoreError,
    OpenClawTargetError,
    OpenClawWriteError,
)
from . import presentation
from .context import Claim
from .jobs import MOVES, Job, Lease
from .messages import Messages, is_in
from .model import Fact
from .personal import Reader
from .store import FactTransaction
from .writer import Writer

T = TypeVar("T")

_TOKEN = re.compile(r"lease:([0-9a-f]{16}):(.+)", re.DOTALL)
_MOST_TRIES = 20


def split_token(token_or_entity: str) -> tuple[str, str | None]:
    """Return the entity in a claim's token and its lease's token, or an entity and None."""
    found = _TOKEN.fullmatch(token_or_entity)
    return (found[2], found[1]) if found else (token_or_entity, None)


def claim(
    writer: Writer,
    reader: Reader,
    entity: str | None,
    projects: Sequence[str],
    seconds: float,
    wait: float,
    stop: threading.Event | None = None,
) -> Claim | None:
    """Take an item, or with no `entity` the next one. Setting `stop` ends the wait early.

    A wait outlasts failures of the store that may pass, and raises one only if it ends on it.
    """
    failure = None
    with closing(_turns(writer, reader, wait, stop)) as turns:
        for _ in turns:
            try:
                if taken := _take(writer, reader, entity, projects, seconds):
                    return taken
                failure = None
            except OpenClawWriteError as error:
                cause, failure = error.__cause__, error
                if not (isinstance(cause, OpenClawStoreError) and cause.is_passing):
                    raise
    if failure:
        raise failure
    return None


def renew(
    writer: Writer, reader: Reader, entity: str, token: str, seconds: float, shorten: bool
) -> Claim:
    """Extend a lease from now, even one that has run out, unless the item has passed on."""

    def extend(tx: FactTransaction, jobs: list[Job], now: str) -> Claim | None:
        job = addressed(jobs, reader, now)
        lease = checked_lease(job, token, now)
        until = max(_after(now, seconds), "" if shorten else lease.until)
        renewed = tx.set_lease(job, lease._replace(until=until))
        return renewed and _claim(tx, reader, evolve(job, lease=renewed), now)

    return changing(writer, reader, entity, extend)


def release(writer: Writer, reader: Reader, entity: str, token: str) -> None:
    """Give an item back. That is no lapse, and doing it twice does no harm."""

    def give_back(tx: FactTransaction, jobs: list[Job], now: str) -> Lease | None:
        job = addressed(jobs, reader, now)
        if job.lease and job.lease[:2] == (token, ""):
            return job.lease
        return tx.set_lease(job, checked_lease(job, token, now)._replace(until=""))

    changing(writer, reader, entity, give_back)


def take_away(writer: Writer, reader: Reader | None, entity: str) -> None:
    """End the lease of whichever worker holds an item. If none does, nothing changes."""

    def give_back(tx: FactTransaction, jobs: list[Job], now: str) -> object:
        for job in jobs:
            if job.lease and job.lease.until and job.is_pending(now):
                # A lease that has run out could still be renewed.
                lapses = job.lease.lapses + (job.state(now) == "waiting")
                return tx.set_lease(job, job.lease._replace(until="", lapses=lapses))
        if not any(MOVES[job.state(now)] for job in jobs):
            raise OpenClawLeaseError(f"{entity} is already {jobs[-1].state(now)}", entity=entity)
        return jobs

    changing(writer, reader, entity, give_back)


def changing(
    writer: Writer,
    reader: Reader | None,
    entity: str,
    change: Callable[[FactTransaction, list[Job], str], T | None],
) -> T:
    """Call `change` with an entity's items and the time, until it returns something.

    It returns None if a rival's change came first, which can happen only on a node.
    """
    for _ in range(_MOST_TRIES):
        with writer.transaction(entity) as tx:
            if (
                done := change(tx, _jobs_on(tx, reader, entity), clock.stamp(tx.now()))
            ) is not None:
                return done
    raise OpenClawWriteError(f"other workers keep changing {entity}; try again", entity=entity)


def addressed(jobs: list[Job], reader: Reader, now: str) -> Job:
    """Return the one of an entity's items that is for the reader."""
    mine = [job for job in jobs if reader.receives(job.cluster)]
    if not mine:
        raise OpenClawTargetError(f"{jobs[0].head.entity} is not addressed to {reader.agent}")
    return max(reversed(mine), key=lambda job: job.is_pending(now))


def checked_lease(job: Job, token: str, now: str) -> Lease:
    """Return the item's lease if it has this token, and its holder can still act on it.

    Until another worker takes the item, a lease that has run out is as good as a live one.
    """
    lease, state, entity = job.lease, job.state(now), job.head.entity
    if not MOVES[state]:
        raise OpenClawLeaseError(f"{entity} is {state}, so its lease has ended", entity=entity)
    if lease is None or lease.token != token or not lease.until:
        why = "was released" if lease and lease.token == token else "has passed to another worker"
        raise OpenClawLeaseError(f"the lease on {entity} {why}", entity=entity)
    return lease


def record_lapses(tx: FactTransaction, job: Job, now: str, source: str) -> list[Fact]:
    """Put it on record if an item has failed by its lapses, which only its lease shows so far."""
    outcome = job.failure_by_lapses(now, source)
    return (tx.finish(job, outcome) if outcome else None) or []


def _jobs_on(tx: FactTransaction, reader: Reader | None, entity: str) -> list[Job]:
    jobs = [job for job in tx.jobs(entity) if reader is None or reader.may_see_work(job.cluster)]
    if not jobs:
        raise OpenClawNotFoundError(f"there is no handoff or escalation named {entity!r}")
    return jobs


def _turns(
    writer: Writer, reader: Reader, wait: float, stop: threading.Event | None
) -> Generator[None, None, None]:
    """Yield at once, and then whenever work may have come, until the wait is over."""
    deadline = time.monotonic() + wait
    yield
    if not wait:
        return
    with writer.store.watch(reader.agent) as pause:
        while (left := deadline - time.monotonic()) > 0:
            pause(left)
            if stop and stop.is_set():
                return
            yield


def _take(
    writer: Writer, reader: Reader, entity: str | None, projects: Sequence[str], seconds: float
) -> Claim | None:
    token = os.urandom(8).hex()
    with writer.transaction(entity or f"the claim {token}") as tx:
        named = _jobs_on(tx, reader, entity) if entity else None
        found = [addressed(named, reader, clock.stamp(tx.now()))] if named else None
        for job in found or tx.waiting(reader.agent, projects):
            now = clock.stamp(tx.now())
            if reader.agent not in job.cluster.recipients:
                raise OpenClawTargetError(
                    f"{entity} is for a person: complete or fail it unclaimed"
                )
            record_lapses(tx, job, now, writer.source)
            is_free = job.is_pending(now) and job.state(now) == "waiting"
            if not (is_free and reader.may_see(job.head) and is_in(projects, job)):
                continue
            lapses = job.lease.lapses + bool(job.lease.until) if job.lease else 0
            if lease := tx.set_lease(job, Lease(token, _after(now, seconds), lapses)):
                return _claim(tx, reader, evolve(job, lease=lease), now)
    return None


def _claim(tx: FactTransaction, reader: Reader, job: Job, now: str) -> Claim:
    assert job.lease is not None
    item = Messages(reader, tx.cited(job.cluster.ref_ids), now).received(job)
    return Claim(
        entity=item.entity,
        token=f"lease:{job.lease.token}:{item.entity}",
        item=item,
        attempt=job.lease.lapses + 1,
        until=job.lease.until,
        summary=presentation.claim_summary(item),
    )


def _after(now: str, seconds: float) -> str:
    return clock.stamp(clock.parse(now) + timedelta(seconds=seconds))
