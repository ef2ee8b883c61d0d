"""Shared facts. Each row says whether its fact still holds, so that no reader walks the past."""

from collections.abc import Collection, Iterable, Iterator

from ..errors import OpenClawInputError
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
    fact_in,
    matching,
    named,
    select,
    shelf_named,
    shelf_of,
)
from .fact_standing import Standings
from .transactions import Placed, Transaction


class FactTable:
    def __init__(self, tx: Transaction) -> None:
        self._sql, self._work = tx.sql, tx.work

    def holding(self, query: Query, now: str) -> list[Fact]:
        """Return the facts that match and that hold at `now`."""
        return list(filter(query.matches, self._holding(now, *matching(query, live=True))))

    def holding_named(self, names: Iterable[str], now: str) -> list[Fact]:
        """Return the facts with these ids or content ids that hold at `now`."""
        return [f for name in names for f in self._holding(now, named(name) + f" AND {LIVE}", name)]

    def holding_at(self, rows: Collection[int], now: str) -> list[Fact]:
        """Return those of the rows, as a search gives them, that hold at `now`."""
        return self._holding(now, f"seq = ANY(?) AND {LIVE}", self._sql.numbers(rows))

    def holding_on(self, entities: Iterable[bytes], now: str) -> list[Fact]:
        """Return the facts that hold on entities, given by their digests."""
        return [f for e in entities for f in self._holding(now, f"entity = ? AND {LIVE}", e)]

    def history(self, query: Query) -> list[Fact]:
        """Return every fact that matches, oldest first."""
        return sorted(filter(query.matches, select(self._sql, *matching(query)).values()), key=age)

    def named(self, name: str) -> Fact | None:
        """Return the fact with this id or content id, whether or not it holds."""
        return next(iter(select(self._sql, named(name), name).values()), None)

    def shelf(self, scope: str, user: str | None) -> Shelf:
        """Open the index of a user's own facts that hold in a scope, or with None the team's."""
        return self._sql.terms.whole(shelf_named(scope, user))

    def last_timestamp(self) -> str:
        """Return the time of the fact that was stored last, or "" if there is none."""
        row = self._sql.run("SELECT timestamp FROM facts ORDER BY seq DESC LIMIT 1").fetchone()
        return row[0] if row else ""

    def precedents(self, draft: Draft, cid: str) -> tuple[bool, str]:
        """Say whether a draft's content id is taken, and what it must sort after on its triple."""
        ((is_taken, rank),) = self._sql.run(
            "SELECT EXISTS (SELECT 1 FROM facts WHERE cid = ?),"
            " (SELECT max(rank) FROM facts WHERE triple = ?)",
            *(cid, name_digest(*draft.triple)),
        ).fetchall()
        return bool(is_taken), rank or ""

    def count(self) -> int:
        return int(self._sql.run("SELECT count(*) FROM facts").fetchall()[0][0])

    def after(self, place: int) -> Iterator[Placed[Fact]]:
        """Yield the facts that were stored after `place`, in that order."""
        for row in self._sql.run(f"{SELECT} WHERE seq > ? ORDER BY seq", place):
            yield Placed(row[0], len(row[-1]), fact_in(row))

    def entities_after(self, place: int) -> Iterator[Placed[str]]:
        """Yield each entity whose first fact was stored after `place`, in that order."""
        first = "seq = (SELECT min(seq) FROM facts AS same WHERE same.entity = facts.entity)"
        for row in self._sql.run(f"{SELECT} WHERE seq > ? AND {first} ORDER BY seq", place):
            yield Placed(row[0], 0, fact_in(row).entity)

    def add(self, facts: Iterable[Fact], *, are_newest: bool = False) -> None:
        """Store facts under their own ids and times. One whose content id is known is left out.

        `are_newest` promises that each sorts after all others on its triple, which saves looking.
        """
        standings, added = Standings(self._sql), []
        for fact in facts:
            if standings.insert(fact, is_newest=are_newest):
                added.append(fact)
            elif not self.named(fact.names[0]):
                raise OpenClawInputError(f"another fact already has the id {fact.id!r}")
        standings.settle()
        self._refresh_work(added)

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
            self._work.erase_terms(gone)
        standings = Standings(self._sql)
        standings.removed(facts)
        standings.settle()
        self._refresh_work(facts)

    def _refresh_work(self, changed: Iterable[Fact]) -> None:
        for entity in dict.fromkeys(f.entity for f in changed if f.relation in relations.CLUSTER):
            self._work.refresh(entity, select(self._sql, *matching(Query(entity), live=True)))

    def _holding(self, now: str, where: str, *values: object) -> list[Fact]:
        held, undecided = [], []
        for row in self._sql.run(f"{SELECT} WHERE {where}", *values).fetchall():
            fact = fact_in(row)
            if row[1] == UNDECIDED:
                undecided.append(fact)
            elif not expired(fact, now):
                held.append(fact)
        for triple in {fact.triple for fact in undecided}:
            siblings = select(self._sql, *matching(Query(*triple), live=True)).values()
            held += [fact for fact in current(siblings, now) if fact in undecided]
        return held
