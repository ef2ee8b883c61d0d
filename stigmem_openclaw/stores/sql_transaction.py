"""One change to the shared facts in SQL storage, which is one transaction."""

import os
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from operator import attrgetter

from attrs import evolve

from .. import clock
from ..errors import OpenClawStoreError
from ..facts import relations
from ..facts.current import in_order, retraction
from ..facts.erasure import uncovered
from ..facts.idempotency import as_sent, is_written, key_conflict
from ..facts.jobs import Job, Lease
from ..facts.model import DRAFT_FIELDS, Draft, Fact, Key, UsedKey
from ..facts.revisions import Cited, gathered
from ..facts.store import Committed, Precheck, Query, Reading, Write
from ..forgotten import Forgotten
from ..storage import Transaction, work_table
from ..storage.dialect import may_write_as

_values_of = attrgetter(*DRAFT_FIELDS)
_TICK = timedelta(microseconds=1)
# A clock that is coarse, or was just set back a little, does not reorder writes.
_MOST_AHEAD = timedelta(seconds=1)
_ORDER_DIGITS = 12


class SqlFactTransaction:
    """A `FactTransaction` inside one write to the storage."""

    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._last = ""
        self._used: dict[str, UsedKey | None] = {}

    def now(self) -> datetime:
        return self._tx.sql.now()

    def lock_entity_of(self, fact_id: str) -> None:
        if fact := self._tx.facts.named(fact_id):
            self._tx.sql.lock(fact.entity)

    def current(self, queries: Sequence[Query] = (), ids: Sequence[str] = ()) -> list[Fact]:
        return in_order(self._tx.facts.holding(self._tx.stamp(), queries, ids))

    def history(self, query: Query) -> Reading:
        return Reading(self._tx.facts.history(query))

    def precheck(self, ids: Sequence[str], key: Key | None = None) -> Precheck:
        used, cited = key and self._use_of(key), self._tx.facts.all_named(ids)
        return Precheck(cited, bool(key and used and used.payload == key.payload))

    def decided_with(self, key: str) -> str | None:
        used = self._tx.keys.get(key)
        return used.fact if used else None

    def commit(self, write: Write) -> Committed:
        key, drafts = write.key, [*write.parts, write.head]
        is_cluster = write.head.relation in relations.HEADS
        if key is None:
            if is_cluster:
                self._tx.work.begin(write.head.entity)
            return Committed(self.append(drafts), True)
        sent = as_sent(self._tx.work.history(key.name)) if is_cluster else []
        if used := self._use_of(key):
            head = self._tx.facts.named(used.fact) if used.fact else None
            if used.payload != key.payload or (head and head.source != write.head.source):
                raise key_conflict(write, key)
            return Committed(sent or ([head] if head else []), False)
        if is_written(write, key, sent):
            return Committed(sent, False)
        if write.head.nonce and (decided := self._tx.facts.named(write.head.content_id())):
            # Its nonce comes from its key, which an interrupted import has not brought yet.
            return Committed([decided], False)
        # What is left of a write that another adapter began is kept, unless it would expire early.
        kept = [f for f in sent if f.relation != write.head.relation and not f.valid_until]
        written = self.append([d for d in drafts if not any(fact.states(d) for fact in kept)])
        self._tx.keys.add(UsedKey.of(key, written[-1].cid))
        return Committed(kept + written, True)

    def retract(
        self, facts: Sequence[Fact], source: str, replaced_by: Fact | None = None
    ) -> list[Fact]:
        return self.append([retraction(fact, source, replaced_by) for fact in facts])

    def cited(self, ids: Sequence[str]) -> Cited:
        return gathered(partial(self._tx.facts.cited, self._tx.stamp()), ids)

    def jobs(self, entity: str) -> list[Job]:
        return self._tx.work.jobs(entity)

    def waiting(self, recipient: str, projects: Sequence[str]) -> Iterator[Job]:
        return self._tx.work.waiting(recipient, projects)

    def set_lease(self, job: Job, lease: Lease) -> Lease:
        self._tx.work.set_lease(job, lease)
        return lease

    def finish(self, job: Job, outcome: Draft) -> list[Fact]:
        return self.append(_ending(job, outcome))

    def close(self, job: Job, source: str) -> list[Fact]:
        return self.retract(job.standing_heads, source)

    def mark_read(self, job: Job, mark: Draft) -> list[Fact]:
        return self.append([mark])

    def erase(self, facts: Sequence[Fact], source: str, *, dry_run: bool) -> Forgotten:
        doomed, remains = self._erasable(facts)
        if not dry_run:
            self.retract(self._uncovered_by(doomed), source)
            self._tx.keys.blank(fact.names[0] for fact in doomed)
            self._tx.facts.delete(doomed)
            self._tx.sql.owe_scrub()
        return Forgotten(tuple(fact.id for fact in doomed), remains)

    def append(self, drafts: Iterable[Draft]) -> list[Fact]:
        """Store each draft as a new fact, in this order, whatever was said before."""
        drafts, facts = list(drafts), []
        if not drafts:
            return []
        cids = [draft.content_id() for draft in drafts]
        precedents = self._tx.facts.precedents(drafts, cids)
        last, now = self._last or self._tx.facts.last_timestamp(), self.now()
        for draft, cid, (is_taken, rank) in zip(drafts, cids, precedents, strict=True):
            last = _time_after(last, now)
            if is_taken:
                draft = evolve(draft, nonce=os.urandom(8).hex())
                cid = draft.content_id()
            facts.append(_as_fact(draft, cid, last, rank))
        self._tx.facts.add(facts, are_newest=True)
        self._last = last
        return facts

    def _use_of(self, key: Key) -> UsedKey | None:
        if key.name not in self._used:
            # A decision's key is not its entity, so rivals for it can hold different locks.
            self._tx.sql.lock(key.name)
            self._used[key.name] = self._tx.keys.get(key.name)
        return self._used[key.name]

    def _erasable(self, facts: Sequence[Fact]) -> tuple[list[Fact], tuple[str, ...]]:
        """An agent's role erases only its own facts, and leaves others' retractions and replies."""
        sql = self._tx.sql
        own = [fact for fact in facts if may_write_as(sql, fact.source)]
        others = [fact for fact in facts if not may_write_as(sql, fact.source)]
        for fact in others:
            if (fact.confidence and fact.relation != relations.OUTCOME) or not own:
                raise OpenClawStoreError(
                    f"{fact.source} wrote {fact.id}, which the role of {sql.agent} cannot erase; "
                    "nothing was erased, so use the owner's URL"
                )
        return own, tuple(
            f"the {'reply' if fact.confidence else 'retraction'} {fact.id} by {fact.source}, "
            f"which names {fact.entity}"
            for fact in others
        )

    def _uncovered_by(self, doomed: Sequence[Fact]) -> list[Fact]:
        """Return what would hold again without these, such as a preference's old value."""
        triples = {fact.triple for fact in doomed}
        history = [fact for triple in triples for fact in self._tx.facts.history(Query(*triple))]
        return uncovered(history, doomed, self._tx.stamp())


def unrecorded_failures(tx: Transaction) -> Iterator[Fact]:
    """Yield facts that tell how items failed by their lapses, for a copy that has no leases."""
    now = tx.stamp()
    for job in tx.work.listed([work_table.lapsed_for_good(now)], now, is_past=False):
        if outcome := job.failure_by_lapses(now, job.head.source):
            for draft in _ending(job, outcome):
                yield _as_fact(draft, draft.content_id(), job.ended_at(now) or now, "")


def _ending(job: Job, outcome: Draft) -> list[Draft]:
    return [outcome, *(retraction(head, outcome.source) for head in job.standing_heads)]


def _as_fact(draft: Draft, cid: str, timestamp: str, latest_rank: str) -> Fact:
    digits = clock.ordered_hex()
    return Fact(
        **dict(zip(DRAFT_FIELDS, _values_of(draft), strict=True)),
        id=f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}",
        cid=cid,
        timestamp=timestamp,
        order=_order_after(latest_rank) if latest_rank >= timestamp else None,
    )


def _time_after(last: str, now: datetime) -> str:
    """Return the present, or just after `last` if that is only a moment ahead of it."""
    stamp = clock.stamp(now)
    if stamp <= last < clock.stamp(now + _MOST_AHEAD):
        return clock.stamp(clock.parse(last) + _TICK)
    return stamp


def _order_after(rank: str) -> str:
    """Return a text that sorts just after `rank`, a time with or without a count after it."""
    moment, _, count = rank.partition("/")
    return f"{moment}/{int(count or 0) + 1:0{_ORDER_DIGITS}}"
