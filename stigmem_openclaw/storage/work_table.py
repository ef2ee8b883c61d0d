"""Handoffs and escalations: a row for each of an item's recipients, with its lease.

Apart from the lease, a row only repeats what the item's facts say, so that inboxes, queues and
replies are found by an index. `FactTable` keeps it up to date, and `facts/jobs.py` has the rules.

    stage     OPEN while it may be claimed; REPLIED until its sender has read the reply; CLOSED
    ended     the final state that its facts record, if they do
    until     when it expires
    told_at   when its sender has a reply unless something happens first, or when it last moved on
    turn      its place in the queue
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .. import clock
from ..facts import relations
from ..facts.jobs import MOST_LAPSES, Job, Lease, jobs_in
from ..facts.model import Fact, searchable_text
from ..facts.store import WorkListing
from ..text.scoring import Shelf, term_counts
from . import fact_rows
from .dialect import Handle, may_write_as, name_digest
from .fact_rows import Condition, fact_in
from .term_entries import Entries, spelled
from .transactions import Transaction

OPEN, REPLIED, CLOSED = 0, 1, 2
# Sorts after every time.
_NEVER = "~"
_COLUMNS = "head, stage, terms, token, lease_until, lapses, ended"
_ROWS = f"SELECT {_COLUMNS} FROM work"
_ONE = "entity = ? AND head = ?"
# The next free item's row, beside each fact on its entity.
_NEXT = (
    f"SELECT turn, {_COLUMNS}, {fact_rows.COLUMNS} FROM"
    f" (SELECT turn, entity AS its_entity, {_COLUMNS} FROM work INDEXED BY {{}}"
    f"  AND stage = {OPEN} AND turn > ? AND lease_until <= ?"
    "  ORDER BY turn LIMIT 1 FOR UPDATE SKIP LOCKED) AS item"
    " JOIN facts ON entity = its_entity"
)
_NEXT_OF_ANY = _NEXT.format("work_queue WHERE recipient = ?")
_NEXT_OF_PROJECT = _NEXT.format("work_queue_by_project WHERE recipient = ? AND project = ?")


class _Row(NamedTuple):
    head: str
    stage: int
    terms: Handle | None
    token: str | None
    lease_until: str
    lapses: int
    ended: str


class _Entity(NamedTuple):
    """All facts on an entity, and its rows."""

    history: list[Fact]
    rows: list[_Row]

    def jobs(self, now: str) -> list[Job]:
        leases = {r.head: Lease(r.token, r.lease_until, r.lapses) for r in self.rows if r.token}
        return jobs_in(self.history, leases, now)


def inbox(recipient: str, now: str) -> Condition:
    return f"recipient = ? AND stage = {OPEN} AND until > ?", name_digest(recipient), now


def replies(sender: str, now: str, limit: int) -> list[Condition]:
    """Return conditions for the newest of a sender's replies."""
    newest = "AND told_at <= ? ORDER BY told_at DESC LIMIT ?"
    return [
        (f"sender = ? AND stage = {stage} {newest}", name_digest(sender), moment, limit)
        for stage, moment in ((OPEN, now), (REPLIED, _NEVER))
    ]


def lapsed_for_good(now: str) -> Condition:
    """Return a condition for the items that have failed, though only their leases say so."""
    ran_out = "lease_until != '' AND lease_until <= ?"
    return f"stage = {OPEN} AND lapses >= {MOST_LAPSES - 1} AND {ran_out}", now


def unfinished_at(party: str, name: str, moment: str) -> Condition:
    """Return a condition for the items of a `sender` or `recipient` that were not yet closed."""
    unclosed = f"sent_at <= ? AND (stage != {CLOSED} OR told_at > ?)"
    return f"{party} = ? AND {unclosed}", name_digest(name), moment, moment


def sent_by(sender: str, limit: int | None) -> Condition:
    return (
        "sender = ? ORDER BY sent_at DESC, head DESC LIMIT ?",
        name_digest(sender),
        limit or 2**62,
    )


def _in_state(state: str, now: str) -> Condition:
    """Return a condition for the items in a state, as `Job.state` tells it."""
    is_free = "ended = '' AND lease_until <= ?"
    is_last = f"(lapses >= {MOST_LAPSES - 1} AND lease_until != '')"
    by_the_clock: dict[str, Condition] = {
        "waiting": (f"{is_free} AND NOT {is_last} AND until > ?", now, now),
        "claimed": ("ended = '' AND lease_until > ?", now),
        "failed": (f"{is_free} AND {is_last}", now),
        "expired": (f"{is_free} AND NOT {is_last} AND until <= ?", now, now),
    }
    unrecorded = by_the_clock.get(state, ("FALSE",))
    return (f"(ended = ? OR {unrecorded[0]})", state, *unrecorded[1:])


class WorkTable:
    def __init__(self, tx: Transaction) -> None:
        self._sql = tx.sql
        # What a write has read under a lock, and need not read again when it adds facts.
        self._locked: dict[bytes, _Entity] = {}

    def listed(self, conditions: Sequence[Condition], now: str, *, is_past: bool) -> Iterator[Job]:
        """Ask for the items whose rows meet a condition. Reading the first waits for them all.

        For a moment that `is_past`, later facts are left out, and so are leases.
        """
        rows = [self._sql.run(f"{_ROWS} WHERE {where}", *values) for where, *values in conditions]
        on_them = "entity IN (SELECT entity FROM work WHERE {})"
        facts = fact_rows.rows_of(self._sql, [(on_them.format(w), *v) for w, *v in conditions])

        def jobs() -> Iterator[Job]:
            history = [f for f in map(fact_in, facts) if not is_past or f.timestamp <= now]
            held = [] if is_past else [_Row(*row) for found in rows for row in found]
            yield from _Entity(history, held).jobs(now)

        return jobs()

    def page(self, wanted: WorkListing, now: str) -> list[Job]:
        """Return a page of every agent's items, newest first."""
        named = {"recipient = ?": wanted.to, "entity = ?": wanted.entity}
        tests: list[Condition] = [(test, name_digest(name)) for test, name in named.items() if name]
        index = "" if tests else " INDEXED BY work_by_time"
        tests += [_in_state(wanted.state, now)] if wanted.state else []
        found = self._sql.run(
            f"SELECT entity, head FROM work{index} WHERE"
            f" {' AND '.join(test for test, *_ in tests) or 'TRUE'}"
            " ORDER BY sent_at DESC, head DESC LIMIT ? OFFSET ?",
            *(value for _, *values in tests for value in values),
            *(wanted.limit, wanted.offset),
        ).fetchall()
        heads = {head for _, head in found}
        jobs = self.listed([(_ONE, *row) for row in found], now, is_past=False)
        return [job for job in jobs if job.head.id in heads and wanted.matches(job, now)][::-1]

    def history(self, entity: str) -> list[Fact]:
        """Return an entity's facts, and keep others from its leases until this write ends."""
        return self._lock([name_digest(entity)])[0].history

    def begin(self, entity: str) -> None:
        """Note that an entity is new, so that nothing of it has to be read."""
        self._locked[name_digest(entity)] = _Entity([], [])

    def known_history(self, entity: str) -> list[Fact] | None:
        """Return an entity's facts if this write has just read them."""
        known = self._locked.get(name_digest(entity))
        return None if known is None else known.history

    def jobs(self, entity: str) -> list[Job]:
        """As `history`, for the items that the facts make up."""
        return self._lock([name_digest(entity)])[0].jobs(self._now())

    def waiting(self, recipient: str, projects: Sequence[str]) -> Iterator[Job]:
        """Yield in turn the items that no worker holds or is just taking, each under a lock."""
        me, after, now = name_digest(recipient), "", clock.stamp(self._sql.now(after_lock=False))
        queues: list[Condition] = [(_NEXT_OF_ANY, me)]
        if projects:
            queues = [(_NEXT_OF_PROJECT, me, name_digest(name)) for name in (*projects, "")]
        while True:
            asked = [self._sql.run(select, *values, after, now) for select, *values in queues]
            if not (found := min(filter(None, (rows.fetchall() for rows in asked)), default=None)):
                return
            after, row = found[0][0], _Row(*found[0][1:8])
            for job in _Entity([fact_in(joined[8:]) for joined in found], [row]).jobs(now):
                if job.head.id == row.head and job.state(now) != "expired":
                    yield job
                elif job.head.id == row.head:
                    # It should not be in the way of the next claim too.
                    ended = f"UPDATE work SET stage = {REPLIED} WHERE {_ONE}"
                    self._sql.run(ended, name_digest(job.head.entity), row.head)

    def drop_replies(self, now: str) -> None:
        """Tell no sender of what has run out so far."""
        self._sql.run(f"UPDATE work SET stage = {CLOSED} WHERE until <= ?", now)

    def set_lease(self, job: Job, lease: Lease) -> None:
        head = job.head
        told_at = min(head.valid_until or _NEVER, lease.until if lease.is_last else _NEVER)
        self._sql.run(
            f"UPDATE work SET token = ?, lease_until = ?, lapses = ?, told_at = ? WHERE {_ONE}",
            *(*lease, told_at, name_digest(head.entity), head.id),
        )
        if not lease.until:
            self._announce(job)

    def shelf(self, agent: str, scope: str, now: str) -> tuple[Shelf, list[bytes]]:
        """Open the index of the pending work that an agent sent or was sent.

        Its rows are places in the list of entities that comes with it.
        """
        select = f"SELECT turn, entity, TEXT_OF(terms) FROM work WHERE stage = {OPEN} AND scope = ?"
        asked = [
            self._sql.run(f"{select} AND {party} = ? AND {end} > ?", scope, name_digest(agent), now)
            for party, end in (("recipient", "until"), ("sender", "told_at"))
        ]
        found = sorted({(turn[1:], *rest) for rows in asked for turn, *rest in rows})
        entries = Entries([(place, terms or b"") for place, (*_, terms) in enumerate(found)])
        return entries, [entity for _, entity, _ in found]

    def follow(self, changed: Iterable[Fact], *, are_added: bool) -> None:
        """Bring the rows in line with facts that were just added, or else deleted."""
        by_entity: dict[bytes, list[Fact]] = {}
        for fact in changed:
            if fact.relation in relations.WORK:
                by_entity.setdefault(name_digest(fact.entity), []).append(fact)
        for digest in by_entity.keys() & self._locked.keys():
            if are_added:
                self._locked[digest].history.extend(by_entity[digest])
            else:
                del self._locked[digest]
        for (digest, facts), entity in zip(by_entity.items(), self._lock(by_entity), strict=True):
            del self._locked[digest]
            authors = {f.source for f in facts if f.confidence and f.relation in relations.CLUSTER}
            self._relist(digest, entity, authors)

    def _relist(self, digest: bytes, entity: _Entity, authors: set[str]) -> None:
        """Only an item's sender lists it, and afresh if it is among the `authors` of a change."""
        now = max((fact.timestamp for fact in entity.history), default="")
        jobs = {job.head.id: job for job in entity.jobs(now) if job.cluster.is_whole}
        kept = set()
        for row in entity.rows:
            job = jobs.get(row.head)
            if job is None or job.head.source in authors:
                self._sql.texts.wipe(row.terms)
                self._sql.run(f"DELETE FROM work WHERE {_ONE}", digest, row.head)
                continue
            kept.add(row.head)
            stage, ended = _stage(job, now), _ended(job, now)
            if stage != OPEN and (stage, ended) != (row.stage, row.ended):
                self._sql.texts.wipe(row.terms)
                move = "UPDATE work SET stage = ?, ended = ?, told_at = ?, terms = NULL"
                self._sql.run(f"{move} WHERE {_ONE}", stage, ended, now, digest, row.head)
        for head, job in jobs.items():
            if head not in kept and may_write_as(self._sql, job.head.source):
                self._list(digest, job, now)

    def _list(self, entity: bytes, job: Job, now: str) -> None:
        head, stage = job.head, _stage(job, now)
        prose = (searchable_text(f) for f in job.cluster.parts if f.relation in relations.PROSE)
        terms, until = spelled(term_counts(" ".join(prose))), head.valid_until or _NEVER
        for recipient in job.cluster.recipients:
            self._sql.run(
                "INSERT INTO work (entity, head, recipient, sender, project, scope, sent_at, until,"
                " turn, stage, ended, told_at, terms, lease_until, lapses)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, '', 0)",
                *(entity, head.id, *map(name_digest, (recipient, head.source, head.project or ""))),
                *(head.scope, head.timestamp, until, job.turn, stage, _ended(job, now)),
                *((until, self._sql.texts.keep(terms)) if stage == OPEN else (now, None)),
            )
        if stage == OPEN:
            self._announce(job)

    def _announce(self, job: Job) -> None:
        for recipient in job.cluster.recipients:
            self._sql.announce(recipient)

    def _lock(self, digests: Iterable[bytes]) -> list[_Entity]:
        """A claim holds the lock on a row and not on its entity, so a change needs both."""
        digests = list(digests)
        asked = {
            digest: (
                self._sql.run(f"{_ROWS} WHERE entity = ? FOR UPDATE", digest),
                self._sql.run(f"{fact_rows.SELECT} WHERE entity = ?", digest),
            )
            for digest in digests
            if digest not in self._locked
        }
        for digest, (rows, facts) in asked.items():
            self._locked[digest] = _Entity([*map(fact_in, facts)], [*map(_Row._make, rows)])
        return [self._locked[digest] for digest in digests]

    def _now(self) -> str:
        return clock.stamp(self._sql.now())


def _stage(job: Job, now: str) -> int:
    if job.is_reply(now):
        return REPLIED
    return CLOSED if job.ending or job.retraction or job.is_read else OPEN


def _ended(job: Job, now: str) -> str:
    return job.state(now) if job.ending or job.retraction else ""
