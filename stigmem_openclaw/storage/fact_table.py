"""Shared facts. Each row says whether its fact still holds, so that no reader walks the past."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice

from ..errors import OpenClawInputError, OpenClawStoreError
from ..facts import relations
from ..facts.current import age, current, expired, in_order, retracted_name
from ..facts.model import Draft, Fact, Triple, meant_text
from ..facts.revisions import Cited, can_be_revised, is_answer
from ..facts.store import FactListing, Query
from .dialect import Row, may_write_as, name_digest
from .fact_rows import (
    ENDED,
    HOLDS,
    IS_LIVE,
    LIVE,
    SELECT,
    UNDECIDED,
    Condition,
    all_named,
    ending,
    fact_in,
    matching,
    rows_of,
    select,
    shelf_named,
    shelf_of,
)
from .fact_standing import Standings
from .transactions import Placed, Transaction
from .vector_table import Passage

# Of the decisions that followed one on its question, this many of the newest are read.
_MOST_LATER = 20
_LISTED_AT_ONCE = 100
_MOST_TESTS = 20
_IS_REVISED = "rank < (SELECT max(rank) FROM facts AS later WHERE later.triple = facts.triple)"


class FactTable:
    def __init__(self, tx: Transaction) -> None:
        self._sql, self._work = tx.sql, tx.work

    def holding(
        self,
        now: str,
        queries: Collection[Query] = (),
        names: Iterable[str] = (),
        *,
        is_past: bool = False,
    ) -> list[Fact]:
        """Return the facts that hold at `now`, of those that match or have one of the `names`.

        A moment that `is_past` takes the queries' whole history, and no names.
        """
        if is_past:
            return _held_then(rows_of(self._sql, map(matching, queries)), now)
        conditions = [matching(query, live=True) for query in queries]
        conditions += [(f"{where} AND {IS_LIVE}", *v) for where, *v in all_named(self._sql, names)]
        return self._holding(now, conditions)

    def cited(self, now: str, names: Sequence[str], *, is_past: bool = False) -> Cited:
        """Look up facts by id or content id, with what has taken the place of each."""
        conditions = all_named(self._sql, names)
        revised = [
            self._sql.run(f"SELECT id FROM facts WHERE {where} AND {_IS_REVISED}", *values)
            for where, *values in conditions
        ]
        rows = list(rows_of(self._sql, conditions))
        found = list(map(fact_in, rows))
        if is_past:
            triples = {fact.triple for fact in found}
            whole = rows_of(self._sql, [matching(Query(*triple)) for triple in triples])
            history = [fact for fact in map(fact_in, whole) if fact.timestamp <= now]
            return Cited(current(history, now), history)
        held = self._held(
            now, [(row[1], fact) for row, fact in zip(rows, found, strict=True) if row[1]]
        )
        standing, changed = {f.id for f in held}, {id_ for ids in revised for (id_,) in ids}
        past = [fact for fact in found if fact.id not in standing]
        decisions = [fact for fact in past if fact.relation == relations.DECISION]
        endings = rows_of(
            self._sql, [("ends = ?", ending(f.triple, f.names[0])) for f in decisions]
        )
        later = self.later([f for f in found if f.id in changed and can_be_revised(f)], now)
        return Cited(held + later, past + list(map(fact_in, endings)))

    def later(self, facts: Iterable[Fact], now: str, *, is_past: bool = False) -> list[Fact]:
        """Return the newest facts that hold on the triples of these."""
        triples = {fact.triple for fact in facts}
        if is_past:
            return self.holding(now, [Query(*triple) for triple in triples], is_past=True)
        newest = f"triple = ? AND {IS_LIVE} ORDER BY rank DESC LIMIT {_MOST_LATER}"
        return self._holding(
            now,
            [
                (newest, name_digest(*triple))
                if triple[1] == relations.DECISION
                else matching(Query(*triple), live=True)
                for triple in triples
            ],
        )

    def decisions(
        self, topics: Iterable[str], limit: int, now: str, *, is_past: bool
    ) -> Callable[[], tuple[list[Fact], bool]]:
        """Ask for the newest decisions that hold on each topic. Calling the result waits for them.

        It gives them as far back as every topic is whole, and says whether there are older ones.
        """
        newest = (
            f"{SELECT} WHERE topic = ? AND standing = ? AND rank <= ? ORDER BY rank DESC LIMIT ?"
        )
        asked = [
            self._sql.run(newest, name_digest(topic), standing, now if is_past else "~", limit)
            for topic in topics
            for standing in ((HOLDS, ENDED) if is_past else (HOLDS,))
        ]

        def held() -> tuple[list[Fact], bool]:
            pages = [list(map(fact_in, rows)) for rows in asked]
            horizon = max((age(page[-1])[0] for page in pages if len(page) == limit), default="")
            found = [
                f for page in pages for f in page if age(f)[0] >= horizon and not expired(f, now)
            ]
            if is_past:
                then = {fact.id for fact in self.later(found, now, is_past=True)}
                found = [fact for fact in found if fact.id in then]
            return found, bool(horizon)

        return held

    def listed(self, wanted: FactListing, now: str) -> Iterator[Fact]:
        """Yield the wanted facts that hold at `now`, the newest first.

        A project's answers come after any newer ones on their questions, wanted or not.
        """
        is_past, held_then = bool(wanted.as_of), dict[Triple, set[str]]()
        numbers = self._listed_rows(wanted)
        while batch := list(islice(numbers, _LISTED_AT_ONCE)):
            rows = rows_of(self._sql, [("seq = ANY(?)", self._sql.listing(batch))])
            found = [(row[1], fact_in(row)) for row in rows]
            held = self._held_at(now, found, held_then) if is_past else self._held(now, found)
            if wanted.project:
                answers = filter(is_answer, held)
                held += [f for f in self.later(answers, now, is_past=is_past) if not f.project]
            yield from in_order(held)[::-1]

    def citing(self, names: Iterable[str], limit: int) -> list[Fact]:
        """Return the newest facts that cite one of these ids or content ids."""
        wanted = {name_digest(name) for name in names}
        size, rows = len(name_digest("")), list[int]()
        select_ = "SELECT seq, cites FROM facts INDEXED BY facts_citing WHERE cites IS NOT NULL"
        # Each test that the database makes spares many rows the trip, but only a few are worth it.
        few = sorted(wanted) if len(wanted) <= _MOST_TESTS else []
        tests = " OR ".join(["instr(cites, ?) > 0"] * len(few)) or "TRUE"
        for seq, cites in self._sql.scan(f"{select_} AND ({tests}) ORDER BY seq DESC", *few):
            if any(cites[at : at + size] in wanted for at in range(0, len(cites), size)):
                rows.append(seq)
                if len(rows) == limit:
                    break
        return in_order(select(self._sql, "seq = ANY(?)", self._sql.listing(rows)).values())

    def changed_since(self, moment: str) -> list[Fact]:
        """Return the history up to a moment of each entity that has had a fact since."""
        since = "entity IN (SELECT entity FROM facts INDEXED BY facts_by_time WHERE timestamp > ?)"
        return [f for f in select(self._sql, since, moment).values() if f.timestamp <= moment]

    def newest(self, since: str, source: str | None) -> Iterator[Fact]:
        """Yield the facts from a time on, of one source or of all, the newest first."""
        by, values = ("AND source = ?", [source]) if source else ("", [])
        where = f"timestamp >= ? {by} ORDER BY timestamp DESC, seq DESC"
        return map(
            fact_in,
            self._sql.scan(f"{SELECT} INDEXED BY facts_by_time WHERE {where}", since, *values),
        )

    def holding_at(self, rows: Collection[int], now: str) -> list[Fact]:
        """Return those of the rows, as a search gives them, that hold at `now`."""
        return self._holding(now, [(f"seq = ANY(?) AND {IS_LIVE}", self._sql.listing(rows))])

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
        return list(map(fact_in, rows_of(self._sql, all_named(self._sql, names))))

    def shelf_name(self, scope: str, user: str | None) -> str:
        """Name the index of a user's own facts that hold in a scope, or with None the team's."""
        return shelf_named(scope, user)

    def ids_at(self, rows: Collection[int]) -> dict[int, str]:
        asked = self._sql.run(
            "SELECT seq, id FROM facts WHERE seq = ANY(?)", self._sql.listing(rows)
        )
        return dict(asked.fetchall())

    def passages(self, rows: Collection[int]) -> dict[int, Passage]:
        found = select(self._sql, "seq = ANY(?)", self._sql.listing(rows))
        return {row: Passage(fact.id, meant_text(fact)) for row, fact in found.items()}

    def last_timestamp(self) -> str:
        """Return the time of the fact that was stored last, if writers' clocks can differ."""
        if self._sql.has_own_clock:
            return ""
        row = self._sql.run("SELECT timestamp FROM facts ORDER BY seq DESC LIMIT 1").fetchone()
        return row[0] if row else ""

    def precedents(self, drafts: Sequence[Draft], cids: Sequence[str]) -> list[tuple[bool, str]]:
        """Say of each draft whether its content id is taken, and the latest rank on its triple.

        An id that a retraction names is taken, even if its fact has been erased.
        """
        known = self._work.known_history(drafts[0].entity)
        if known is not None and all(draft.entity == drafts[0].entity for draft in drafts):
            taken = {f.cid for f in known} | {retracted_name(f) for f in known if not f.confidence}
            ranks = {f.triple: age(f)[0] for f in sorted(known, key=age)}
            return [
                (c in taken, ranks.get(d.triple, "")) for d, c in zip(drafts, cids, strict=True)
            ]
        asked = [
            self._sql.run(
                "SELECT EXISTS (SELECT 1 FROM facts WHERE cid = ?)"
                " OR EXISTS (SELECT 1 FROM facts WHERE ends = ?),"
                " (SELECT max(rank) FROM facts WHERE triple = ?)",
                *(cid, ending(draft.triple, cid), name_digest(*draft.triple)),
            )
            for draft, cid in zip(drafts, cids, strict=True)
        ]
        return [(bool(is_taken), rank or "") for rows in asked for is_taken, rank in rows]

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
        facts, standings = list(facts), Standings(self._sql)
        for fact in facts:
            if not may_write_as(self._sql, fact.source):
                raise OpenClawStoreError(
                    f"this URL's role writes only as {self._sql.agent}, not as {fact.source}: set "
                    "source_entity or STIGMEM_SOURCE_ENTITY to that, or use the owner's URL"
                )
        added = standings.insert(facts, are_newest=are_newest)
        if len(added) < len(facts):
            for fact in facts:
                if not self.named(fact.names[0]):
                    raise OpenClawInputError(f"another fact already has the id {fact.id!r}")
        standings.settle()
        self._work.follow(added, are_added=True)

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
        self._work.follow(facts, are_added=False)

    def _listed_rows(self, wanted: FactListing) -> Iterator[int]:
        tests = {
            "kind = ?": wanted.kind and relations.KINDS.index(wanted.kind),
            "entity = ?": wanted.entity and name_digest(wanted.entity),
            "project = ?": wanted.project and name_digest(wanted.project),
            "rank <= ?": wanted.as_of,
        }
        given = {test: value for test, value in tests.items() if value is not None}
        where = " AND ".join(["kind IS NOT NULL", *given, *([] if wanted.as_of else [IS_LIVE])])
        index = "facts_by_standing" if wanted.entity else "facts_listed"
        newest = f"SELECT seq FROM facts INDEXED BY {index} WHERE {where} ORDER BY rank DESC"
        return (seq for (seq,) in self._sql.scan(f"{newest}, seq DESC", *given.values()))

    def _held_at(
        self, moment: str, found: Sequence[tuple[int, Fact]], known: dict[Triple, set[str]]
    ) -> list[Fact]:
        """Return those that held at a past moment, of facts from before it, with their standing.

        What holds now held then. For the rest, each triple's history is read once, into `known`.
        """
        unsure = [f for standing, f in found if standing != HOLDS and f.triple not in known]
        known |= {fact.triple: set() for fact in unsure}
        for fact in self.later(unsure, moment, is_past=True):
            known[fact.triple].add(fact.id)
        return [
            fact
            for standing, fact in found
            if (not expired(fact, moment) if standing == HOLDS else fact.id in known[fact.triple])
        ]

    def _holding(self, now: str, conditions: Iterable[Condition]) -> list[Fact]:
        return self._held(now, [(row[1], fact_in(row)) for row in rows_of(self._sql, conditions)])

    def _held(self, now: str, live: Sequence[tuple[int, Fact]]) -> list[Fact]:
        """Return those that hold at `now`, of facts that come with their standing."""
        held = [fact for standing, fact in live if standing == HOLDS and not expired(fact, now)]
        undecided = [fact for standing, fact in live if standing == UNDECIDED]
        for triple in {fact.triple for fact in undecided}:
            siblings = select(self._sql, *matching(Query(*triple), live=True)).values()
            held += [fact for fact in current(siblings, now) if fact in undecided]
        return held


def _held_then(rows: Iterable[Row], moment: str) -> list[Fact]:
    return current((fact for fact in map(fact_in, rows) if fact.timestamp <= moment), moment)
