"""Shared facts in SQL storage, where every change is one transaction."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, Self

from attrs import evolve, fields

from .. import clock
from ..errors import OpenClawStoreError
from ..facts import relations
from ..facts.current import age, current, retraction
from ..facts.idempotency import as_sent, is_written, key_conflict
from ..facts.model import Draft, Fact, Key, UsedKey, referenced_id
from ..facts.personal import Reader
from ..facts.store import Committed, Precheck, Query, Reading, Write
from ..forgotten import Forgotten
from ..storage import Storage, Transaction
from ..text.scoring import Shelf, matches, top, totals
from ..text.terms import query_weights
from . import Progress

if TYPE_CHECKING:
    from .sql_team import SqlTeam

_CANDIDATES = 200
_BESIDE_TEXT = set(relations.CLUSTER) - {relations.SUMMARY, relations.GOAL}
_DRAFT_FIELDS = [field.name for field in fields(Draft)]
_TICK = timedelta(microseconds=1)
# A clock that is coarse, or was just set back a little, does not reorder writes.
_MOST_AHEAD = timedelta(seconds=1)
_ORDER_DIGITS = 12


class SqlStore:
    """A `Store` on the tables of a `Storage`."""

    def __init__(self, storage: Storage, agent: str) -> None:
        self._storage, self._agent = storage, agent

    def in_session(self, session_id: str) -> Self:
        """Sessions mean nothing here."""
        return self

    def briefing(self, queries: Sequence[Query], recipient: str) -> Reading:
        with self._storage.glance() as tx:
            now = tx.stamp()
            held = tx.facts.holding(now, queries, inbox_of=recipient)
            refs = {str(fact.value) for fact in held if fact.relation == relations.CONTEXT_REF}
            cited = tx.facts.holding(now, names=map(referenced_id, refs))
            agent = tx.sql.agent
        other = f"the URL is the role of {agent}, and the inbox that was read is {recipient}'s"
        return Reading(_in_order(held + cited), [] if agent in (None, recipient) else [other])

    def search(self, query: str, scopes: Sequence[str], reader: Reader, limit: int) -> Reading:
        weights, enough = query_weights(query), max(_CANDIDATES, 2 * limit)

        def best(shelf: Shelf, read: Callable[[list[int]], list[Fact]]) -> list[Fact]:
            count = enough
            while shelf.size:
                rows = top(totals(matches(shelf, weights), count), count)
                held = list(filter(reader.may_see, read(rows)))
                # Facts that have expired, and other users' work, can be in the way.
                if len(rows) < count or sum(f.relation not in _BESIDE_TEXT for f in held) >= limit:
                    return held
                count *= 10
            return []

        def in_scope(tx: Transaction, scope: str) -> list[Fact]:
            work, entities = tx.work.shelf(reader.agent, scope, now)
            found = best(work, lambda rows: tx.facts.holding_on({entities[r] for r in rows}, now))
            for user in (None, *reader.entities):
                found += best(tx.facts.shelf(scope, user), lambda r: tx.facts.holding_at(r, now))
            return found

        with self._storage.read() as tx:
            now = tx.stamp()
            found = [fact for scope in scopes for fact in in_scope(tx, scope)]
        return Reading(_in_order(found))

    @contextmanager
    def transaction(self, entity: str, *, dry_run: bool = False) -> Iterator["SqlFactTransaction"]:
        with self._storage.read() if dry_run else self._storage.write(lock=entity) as tx:
            yield SqlFactTransaction(tx)

    def scrub(self) -> Forgotten:
        return Forgotten(remains=tuple(self._storage.dialect.scrub()))

    def sending(self, private: Storage) -> Storage:
        return self._storage

    def team(self) -> "SqlTeam":
        from .sql_team import SqlTeam

        return SqlTeam(self._storage)

    def receiving(
        self, counts: dict[str, int], progress: Progress
    ) -> AbstractContextManager[Storage]:
        return nullcontext(self._storage)

    def describe(self) -> dict[str, Any]:
        return self._storage.dialect.describe(self._agent)

    def close(self) -> None:
        self._storage.dialect.close()


class SqlFactTransaction:
    """A `FactTransaction` inside one write to the storage."""

    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._used: dict[str, UsedKey | None] = {}

    def now(self) -> datetime:
        return self._tx.sql.now()

    def lock_entity_of(self, fact_id: str) -> None:
        if fact := self._tx.facts.named(fact_id):
            self._tx.sql.lock(fact.entity)

    def current(self, queries: Sequence[Query] = (), ids: Sequence[str] = ()) -> list[Fact]:
        return _in_order(self._tx.facts.holding(self._tx.stamp(), queries, ids))

    def history(self, query: Query) -> Reading:
        return Reading(self._tx.facts.history(query))

    def precheck(self, ids: Sequence[str], key: Key | None = None) -> Precheck:
        used, cited = key and self._use_of(key), self._tx.facts.all_named(ids)
        return Precheck(cited, bool(key and used and used.payload == key.payload))

    def commit(self, write: Write) -> Committed:
        key, drafts = write.key, [*write.parts, write.head]
        if key is None:
            return Committed(self.append(drafts), True)
        is_cluster = write.head.relation in relations.HEADS
        sent = as_sent(self._tx.facts.history(Query(key.name))) if is_cluster else []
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

    def retract(self, facts: Sequence[Fact], source: str) -> list[Fact]:
        return self.append([retraction(fact, source) for fact in facts])

    def acknowledge(self, heads: Sequence[Fact], recipient: str) -> list[Fact]:
        standing = self._tx.facts.holding("", names=(head.id for head in heads))
        return self.retract(standing, recipient)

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
        cids = [draft.content_id() for draft in drafts]
        last, are_taken, ranks = self._tx.facts.precedents(drafts, cids)
        for draft, cid, is_taken, rank in zip(drafts, cids, are_taken, ranks, strict=True):
            last = _time_after(last, self.now())
            if is_taken:
                draft = evolve(draft, nonce=os.urandom(8).hex())
                cid = draft.content_id()
            facts.append(_as_fact(draft, cid, last, rank))
        self._tx.facts.add(facts, are_newest=True)
        return facts

    def _use_of(self, key: Key) -> UsedKey | None:
        if key.name not in self._used:
            # A decision's key is not its entity, so rivals for it can hold different locks.
            self._tx.sql.lock(key.name)
            self._used[key.name] = self._tx.keys.get(key.name)
        return self._used[key.name]

    def _erasable(self, facts: Sequence[Fact]) -> tuple[list[Fact], tuple[str, ...]]:
        """An agent's role erases only its own facts, and leaves others' retractions of them."""
        agent = self._tx.sql.agent
        own = [fact for fact in facts if agent in (None, fact.source)]
        others = [fact for fact in facts if agent not in (None, fact.source)]
        for fact in others:
            if fact.confidence or not own:
                raise OpenClawStoreError(
                    f"{fact.source} wrote {fact.id}, which the role of {agent} cannot erase; "
                    "nothing was erased, so use the owner's URL"
                )
        return own, tuple(
            f"the retraction {fact.id} by {fact.source}, which names {fact.entity}"
            for fact in others
        )

    def _uncovered_by(self, doomed: Sequence[Fact]) -> list[Fact]:
        """Return what would hold again without these, such as a preference's old value."""
        ids, now = {fact.id for fact in doomed}, self._tx.stamp()
        uncovered: dict[str, Fact] = {}
        for triple in {fact.triple for fact in doomed}:
            history = self._tx.facts.history(Query(*triple))
            left = [fact for fact in history if fact.id not in ids]
            expiries = {fact.valid_until for fact in history if fact.valid_until}
            for moment in {now, *(until for until in expiries if until > now)} if left else ():
                held = {fact.id for fact in current(history, moment)}
                uncovered |= {f.id: f for f in current(left, moment) if f.id not in held}
        return list(uncovered.values())


def _as_fact(draft: Draft, cid: str, timestamp: str, latest_rank: str) -> Fact:
    digits = clock.ordered_hex()
    return Fact(
        **{name: getattr(draft, name) for name in _DRAFT_FIELDS},
        id=f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}",
        cid=cid,
        timestamp=timestamp,
        order=_order_after(latest_rank) if latest_rank >= timestamp else None,
    )


def _in_order(facts: Iterable[Fact]) -> list[Fact]:
    return sorted({fact.id: fact for fact in facts}.values(), key=age)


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
