"""Shared facts. Each row says whether its fact still holds, so that no reader walks the past."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from ..errors import OpenClawInputError, OpenClawStoreError
from ..facts import relations
from ..facts.current import age, current, expired
from ..facts.model import Draft, Fact
from ..facts.store import Query
from ..text.scoring import Shelf
from .dialect import name_digest
from .fact_rows import (
    LIVE,
    SELECT,
    UNDECIDED,
    Condition,
    Numbered,
    fact_in,
    matching,
    named,
    rows_of,
    select,
    shelf_named,
    shelf_of,
)
from .fact_standing import Standings
from .transactions import Placed, Transaction


class Precedents(NamedTuple):
    """The time of the fact that was stored last, and for each draft, whether its content id is
    taken and the latest rank on its triple. A time or rank is "" if there is none.
    """

    last_timestamp: str
    are_taken: list[bool]
    ranks: list[str]


class FactTable:
    def __init__(self, tx: Transaction) -> None:
        self._sql, self._work = tx.sql, tx.work

    def holding(
        self,
        now: str,
        queries: Collection[Query] = (),
        names: Iterable[str] = (),
        inbox_of: str | None = None,
    ) -> list[Fact]:
        """Return the facts that hold at `now`: those that a query matches, those with one of the
        ids or content ids in `names`, and those of the work that waits for `inbox_of`.
        """
        conditions = [matching(query, live=True) for query in queries]
        conditions += [(f"{named(name)} AND {LIVE}", name) for name in names]
        if inbox_of is not None:
            waiting, *values = self._work.inbox(inbox_of, now)
            conditions.append((f"entity IN ({waiting}) AND {LIVE}", *values))
        return self._holding(now, conditions)

    def holding_at(self, rows: Collection[int], now: str) -> list[Fact]:
        """Return those of the rows, as a search gives them, that hold at `now`."""
        return self._holding(now, [(f"seq = ANY(?) AND {LIVE}", self._sql.numbers(rows))])

    def holding_on(self, entities: Iterable[bytes], now: str) -> list[Fact]:
        """Return the facts that hold on entities, given by their digests."""
        return self._holding(now, [(f"entity = ? AND {LIVE}", entity) for entity in entities])

    def history(self, query: Query) -> list[Fact]:
        """Return every fact that matches, oldest first."""
        return sorted(filter(query.matches, select(self._sql, *matching(query)).values()), key=age)

    def named(self, name: str) -> Fact | None:
        """Return the fact with this id or content id, whether or not it holds."""
        return next(iter(self.all_named([name])), None)

    def all_named(self, names: Iterable[str]) -> list[Fact]:
        """As `named`, for those of several names that a fact has."""
        return list(map(fact_in, rows_of(self._sql, [(named(name), name) for name in names])))

    def shelf(self, scope: str, user: str | None) -> Shelf:
        """Open the index of a user's own facts that hold in a scope, or with None the team's."""
        return self._sql.terms.whole(shelf_named(scope, user))

    def precedents(self, drafts: Sequence[Draft], cids: Sequence[str]) -> Precedents:
        """Look up what drafts, which have these content ids, must differ from and sort after."""
        last = self._sql.run("SELECT timestamp FROM facts ORDER BY seq DESC LIMIT 1")
        asked = [
            self._sql.run(
                "SELECT (SELECT 1 FROM facts WHERE cid = ?),"
                " (SELECT max(rank) FROM facts WHERE triple = ?)",
                *(cid, name_digest(*draft.triple)),
            )
            for draft, cid in zip(drafts, cids, strict=True)
        ]
        found = [rows.fetchall()[0] for rows in asked]
        return Precedents(
            next((timestamp for (timestamp,) in last.fetchall()), ""),
            [bool(is_taken) for is_taken, _ in found],
            [rank or "" for _, rank in found],
        )

    def count(self) -> int:
        return int(self._sql.run("SELECT count(*) FROM facts").fetchall()[0][0])

    def after(self, place: int) -> Iterator[Placed[Fact]]:
        """Yield the facts that were stored after `place`, in that order."""
        for row in self._sql.scan(f"{SELECT} WHERE seq > ? ORDER BY seq", place):
            yield Placed(row[0], len(row[-1]), fact_in(row))

    def entities_after(self, place: int) -> Iterator[Placed[str]]:
        """Yield each entity whose first fact was stored after `place`, in that order."""
        first = "seq = (SELECT min(seq) FROM facts AS same WHERE same.entity = facts.entity)"
        for row in self._sql.scan(f"{SELECT} WHERE seq > ? AND {first} ORDER BY seq", place):
            yield Placed(row[0], 0, fact_in(row).entity)

    def add(self, facts: Iterable[Fact], *, are_newest: bool = False) -> None:
        """Store facts under their own ids and times. One whose content id is known is left out.

        `are_newest` promises that each sorts after all others on its triple, which saves looking.
        """
        facts, standings = self._permitted(list(facts)), Standings(self._sql)
        added = standings.insert(facts, are_newest=are_newest)
        if len(added) < len(facts):
            for fact in facts:
                if not self.named(fact.names[0]):
                    raise OpenClawInputError(f"another fact already has the id {fact.id!r}")
        standings.settle()
        self._refresh_work(added.values())

    def delete(self, facts: Collection[Fact]) -> None:
        """Remove facts, and work out afresh which of those left on their triples hold."""
        rows: dict[str, list[int]] = {}
        for fact in facts:
            found = self._sql.run("SELECT seq, details FROM facts WHERE id = ?", fact.id)
            for seq, details in found.fetchall():
                self._sql.run("DELETE FROM facts WHERE seq = ?", seq)
                self._sql.texts.wipe(details)
                rows.setdefault(shelf_of(fact), []).append(seq)
        for shelf, gone in rows.items():
            self._sql.terms.remove(shelf, gone)
        standings = Standings(self._sql)
        standings.removed(facts)
        standings.settle()
        self._refresh_work(facts)

    def _permitted(self, facts: list[Fact]) -> list[Fact]:
        """An agent's role stores only its own facts. Others' that are here already are left out."""
        agent = self._sql.agent
        others = [fact for fact in facts if agent not in (None, fact.source)]
        known = {fact.cid for fact in self.all_named(fact.names[0] for fact in others)}
        for fact in others:
            if fact.cid not in known:
                raise OpenClawStoreError(
                    f"this URL's role writes only as {agent}, not as {fact.source}: set "
                    "source_entity or STIGMEM_SOURCE_ENTITY to that, or use the owner's URL"
                )
        return [fact for fact in facts if agent in (None, fact.source)]

    def _refresh_work(self, changed: Iterable[Fact]) -> None:
        authors: dict[str, set[str]] = {}
        for fact in changed:
            if fact.relation in relations.CLUSTER:
                authors.setdefault(fact.entity, set()).update([fact.source] * bool(fact.confidence))
        held: dict[str, Numbered] = {entity: {} for entity in authors}
        for row in rows_of(self._sql, [matching(Query(entity), live=True) for entity in authors]):
            fact = fact_in(row)
            held.get(fact.entity, {})[row[0]] = fact
        self._work.refresh(held, authors)

    def _holding(self, now: str, conditions: Iterable[Condition]) -> list[Fact]:
        held, undecided = [], []
        for row in rows_of(self._sql, conditions):
            fact = fact_in(row)
            if row[1] == UNDECIDED:
                undecided.append(fact)
            elif not expired(fact, now):
                held.append(fact)
        for triple in {fact.triple for fact in undecided}:
            siblings = select(self._sql, *matching(Query(*triple), live=True)).values()
            held += [fact for fact in current(siblings, now) if fact in undecided]
        return held
