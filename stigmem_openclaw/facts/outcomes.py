"""Ending work: completing, failing, cancelling and acknowledging it, and what its sender sees."""

from collections.abc import Iterable

from ..errors import (
    OpenClawInputError,
    OpenClawLeaseError,
    OpenClawTargetError,
    OpenClawWriteError,
)
from ..text import checks
from . import relations
from .context import Work
from .jobs import FORCED, MOVES, READ, Job, Outcome, State
from .leases import addressed, changing, checked_lease, record_lapses
from .messages import Messages
from .model import Draft
from .personal import Reader
from .store import FactStore, FactTransaction, WorkListing
from .writer import OpenClawWriteResult, Writer, checked_refs, prose, resolve_refs, result, warn

_FIRST_STANDS = "it had already ended with another result, which stands"


def finish(
    writer: Writer,
    reader: Reader,
    entity: str,
    state: State,
    text: str | None,
    refs: Iterable[object] | None,
    *,
    token: str | None,
    own_token: str | None,
) -> OpenClawWriteResult:
    """Complete or fail an item, under the lease with `token`, or with None by its name.

    `own_token` is that of the caller's last claim on it, which stands in while the item is taken.
    """
    what = "result" if state == "done" else "reason"
    is_blank = state == "done" and (text is None or (isinstance(text, str) and not text.strip()))
    said, ids = None if is_blank else prose(what, text).v, checked_refs("fact_refs", refs)

    def end(tx: FactTransaction, jobs: list[Job], now: str) -> OpenClawWriteResult | None:
        job = addressed(jobs, reader, now)
        is_last_holder = job.lease is not None and job.lease.token == own_token
        held = token or (own_token if is_last_holder or job.state(now) != "waiting" else None)
        if (first := job.outcome) and first.state == state and held in (None, first.token):
            return _repeated(tx, job, [] if first.result == said else [_FIRST_STANDS])
        if held:
            checked_lease(job, held, now)
        elif job.state(now) == "claimed":
            raise OpenClawLeaseError(
                f"a worker holds {entity}, and only the token of its claim can end it",
                entity=entity,
            )
        else:
            _check_move(job, now, state)
        cites, warnings = (
            resolve_refs(ids, tx.precheck(ids), entity, relations.OUTCOME) if ids else ([], [])
        )
        names = tuple(fact.names[0] for fact in cites)
        outcome = Outcome(state, job.head.source, held or "", names, said)
        written = tx.finish(job, _checked(what, outcome.as_draft(job.head, writer.source)))
        return None if written is None else result(entity, written, True, warnings)

    return changing(writer, reader, entity, end)


def cancel(writer: Writer, reader: Reader | None, entity: str, force: bool) -> OpenClawWriteResult:
    """Take back an item that the writer sent, or with `force` any, even from its worker."""

    def end(tx: FactTransaction, jobs: list[Job], now: str) -> OpenClawWriteResult | None:
        job = next((job for job in jobs if job.head.source == writer.source), None)
        if force:
            job = max(reversed(jobs), key=lambda job: bool(MOVES[job.state(now)]))
        if job is None:
            raise OpenClawTargetError(f"{entity} is {jobs[0].head.source}'s to cancel")
        if job.state(now) == "cancelled":
            return _repeated(tx, job)
        _check_move(job, now, "cancelled")
        outcome = Outcome("cancelled", job.head.source, FORCED if force else "")
        written = tx.finish(job, outcome.as_draft(job.head, writer.source))
        return None if written is None else result(entity, written, True)

    return changing(writer, reader, entity, end)


def acknowledge(
    writer: Writer, reader: Reader, entity: str, *, sees_all: bool
) -> OpenClawWriteResult:
    """Take an item out of its recipient's inbox, or its reply out of its sender's boot."""

    def end(tx: FactTransaction, jobs: list[Job], now: str) -> OpenClawWriteResult:
        sent = [job for job in jobs if job.head.source == writer.source]
        received = [job for job in jobs if reader.receives(job.cluster)]
        if not received and not any(job.is_reply(now) or job.is_read for job in sent):
            raise OpenClawTargetError(f"{entity} is not addressed to {writer.source}")
        written = []
        for job in jobs:
            if job in sent or job in received:
                lapsed = record_lapses(tx, job, now, writer.source)
                written += lapsed or (tx.close(job, writer.source) if job in received else [])
        for job in sent:
            if job.is_reply(now):
                written += tx.mark_read(
                    job, Outcome(READ, writer.source).as_draft(job.head, writer.source)
                )
        return result(entity, written, bool(written))

    return changing(writer, None if sees_all else reader, entity, end)


def sent(store: FactStore, reader: Reader, limit: int | None, *, sees_all: bool) -> list[Work]:
    """Return the items that the reader's agent has sent, newest first."""
    count = limit
    while True:
        told = store.sent(reader.agent, count)
        own = [job for job in reversed(told.jobs) if job.head.source == reader.agent]
        jobs = [j for j in own if j.cluster.is_whole and (sees_all or reader.may_see(j.head))]
        # Other users' work may be in the way.
        if count is None or limit is None or len(own) < count or len(jobs) >= limit:
            break
        count *= 10
    warn("sent", told.warnings)
    return list(map(Messages(reader, told.cited, told.now).sent, jobs[:limit]))


def listed(store: FactStore, wanted: WorkListing) -> list[Work]:
    """Return a page of every agent's items, newest first."""
    told = store.list_work(wanted)
    warn("list_work", told.warnings)
    return list(map(Messages(None, told.cited, told.now).sent, told.jobs))


def _repeated(tx: FactTransaction, job: Job, warnings: Iterable[str] = ()) -> OpenClawWriteResult:
    """The first call may have been cut off, on a node, before it retracted the head."""
    closed = tx.close(job, job.ending.source) if job.ending else []
    facts = [fact for fact in (job.ending, job.retraction, *closed) if fact]
    return result(job.head.entity, facts, False, warnings)


def _check_move(job: Job, now: str, move: State) -> None:
    state, entity = job.state(now), job.head.entity
    if move not in MOVES[state]:
        error = OpenClawLeaseError if state == "cancelled" else OpenClawWriteError
        raise error(f"{entity} is already {state}, so it cannot be {move}", entity=entity)


def _checked(what: str, outcome: Draft) -> Draft:
    if len(outcome.value.v.encode()) > checks.FACT_BYTES:
        raise OpenClawInputError(
            f"{what} is too long: with its refs, the limit is {checks.FACT_BYTES:,} bytes"
        )
    return outcome
