"""Shared facts. Each row says whether its fact still holds, so that no reader walks the past.

The rules for that are in `facts/current.py`. They are applied as each fact is stored, to as little
of its triple's history as settles the matter.
"""

from collections.abc import Collection, Iterable, Iterator

from ..errors import OpenClawInputError
from ..facts import relations
from ..facts.current import age, current, expired, is_credible, replaces_for_good, retracted_name
from ..facts.model import Draft, Fact, Value, searchable_text
from ..facts.store import Query
from ..text.scoring import Shelf, term_counts
from .dialect import Row, name_digest
from .json_bytes import pack, unpack
from .transactions import Placed, Transaction

# A row's standing. UNDECIDED is for a preference's facts while one of them can still expire, which
# would bring an earlier value back: the reader then applies the rules.
_RETRACTION, _ENDED, _HOLDS, _UNDECIDED = -1, 0, 1, 2
_LIVE = f"standing IN ({_HOLDS}, {_UNDECIDED})"
_SELECT = "SELECT seq, standing, id, cid, source, timestamp, TEXT_OF(details) FROM facts"
_INSERT = (
    "INSERT INTO facts (id, cid, entity, triple, rank, standing, source, timestamp, details)"
    " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
)

Triple = tuple[str, str, str]
# Facts by the numbers of their rows.
Numbered = dict[int, Fact]


class FactTable:
    def __init__(self, tx: Transaction) -> None:
        self._sql, self._work = tx.sql, tx.work

    def holding(self, query: Query, now: str) -> list[Fact]:
        """Return the facts that match and that hold at `now`."""
        return list(filter(query.matches, self._holding(now, *_where(query, live=True))))

    def holding_named(self, names: Iterable[str], now: str) -> list[Fact]:
        """Return the facts with these ids or content ids that hold at `now`."""
        return [f for name in names for f in self._holding(now, _by(name) + f" AND {_LIVE}", name)]

    def holding_at(self, rows: Collection[int], now: str) -> list[Fact]:
        """Return those of the rows, as a search gives them, that hold at `now`."""
        return self._holding(now, f"seq = ANY(?) AND {_LIVE}", self._sql.numbers(rows))

    def holding_on(self, entities: Iterable[bytes], now: str) -> list[Fact]:
        """Return the facts that hold on entities, given by their digests."""
        return [f for e in entities for f in self._holding(now, f"entity = ? AND {_LIVE}", e)]

    def history(self, query: Query) -> list[Fact]:
        """Return every fact that matches, oldest first."""
        return sorted(filter(query.matches, self._select(*_where(query)).values()), key=age)

    def named(self, name: str) -> Fact | None:
        """Return the fact with this id or content id, whether or not it holds."""
        return next(iter(self._select(_by(name), name).values()), None)

    def shelf(self, scope: str) -> Shelf:
        """Open the index of the facts that hold in a scope and that any agent may recall."""
        return self._sql.terms.whole(_shelf_of(scope))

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
        for row in self._sql.run(f"{_SELECT} WHERE seq > ? ORDER BY seq", place):
            yield Placed(row[0], len(row[-1]), _fact(row))

    def entities_after(self, place: int) -> Iterator[Placed[str]]:
        """Yield each entity whose first fact was stored after `place`, in that order."""
        first = "seq = (SELECT min(seq) FROM facts AS same WHERE same.entity = facts.entity)"
        for row in self._sql.run(f"{_SELECT} WHERE seq > ? AND {first} ORDER BY seq", place):
            yield Placed(row[0], 0, _fact(row).entity)

    def add(self, facts: Iterable[Fact], *, are_newest: bool = False) -> None:
        """Store facts under their own ids and times. One whose content id is known is left out.

        `are_newest` promises that each sorts after all others on its triple, which saves looking.
        """
        added = [fact for fact in facts if self._insert(fact, are_newest)]
        for triple in {
            f.triple for f in added if _is_preference(f.triple) and not _wins(f, are_newest)
        }:
            self._settle_preference(triple)
        self._refresh_work(added)

    def delete(self, facts: Collection[Fact]) -> None:
        """Remove facts, and work out afresh which of those left on their triples hold."""
        rows: dict[str, list[int]] = {}
        for fact in facts:
            found = self._sql.run("SELECT seq, details FROM facts WHERE id = ?", fact.id)
            for seq, details in found.fetchall():
                self._sql.run("DELETE FROM facts WHERE seq = ?", seq)
                self._sql.texts.wipe(details)
                rows.setdefault(fact.scope, []).append(seq)
        for scope, gone in rows.items():
            self._sql.terms.remove(_shelf_of(scope), gone)
            self._work.erase_terms(gone)
        for triple in {fact.triple for fact in facts}:
            self._settle(triple, self._whole_history(triple))
        self._refresh_work(facts)

    def _insert(self, fact: Fact, is_newest: bool) -> bool:
        """Store one fact and apply it, unless it is a preference that is settled afterwards."""
        name = None if fact.confidence else retracted_name(fact)
        target = self._select(_by(name), name) if name else {}
        target = {seq: other for seq, other in target.items() if other.triple == fact.triple}
        # A retraction ends the fact that it names even when a wrong clock dated it before that.
        rank = max([age(fact)[0], *(f"{age(other)[0]}+" for other in target.values())])
        entity, triple = name_digest(fact.entity), name_digest(*fact.triple)
        details = self._sql.texts.keep(_details(fact))
        is_preference = _is_preference(fact.triple)
        holds = _wins(fact, is_newest) if is_preference else is_credible(fact)
        replaced = (
            self._select(*_where(Query(*fact.triple), live=True)) if is_preference and holds else {}
        )
        standing = _HOLDS if holds else _ENDED if fact.confidence else _RETRACTION
        labels = (fact.id, fact.cid, entity, triple, rank, standing, fact.source, fact.timestamp)
        seq = self._sql.insert(_INSERT, *labels, details)
        if seq is None:
            self._sql.texts.wipe(details)
            if not self.named(fact.names[0]):
                raise OpenClawInputError(f"another fact already has the id {fact.id!r}")
            return False
        if holds:
            self._index(seq, fact)
        if is_preference:
            self._end(replaced)
        elif name:
            self._end(target)
        elif not fact.confidence or (
            not is_newest and self._may_be_retracted(entity, triple, rank)
        ):
            self._settle(fact.triple, self._whole_history(fact.triple))
        return True

    def _may_be_retracted(self, entity: bytes, triple: bytes, rank: str) -> bool:
        """Whether a later retraction is already here, as can happen to an imported fact."""
        later = "SELECT 1 FROM facts WHERE triple = ? AND rank > ? LIMIT 1"
        retraction = f"SELECT 1 FROM facts WHERE entity = ? AND standing = {_RETRACTION}"
        return bool(
            self._sql.run(later, triple, rank).fetchone()
            and self._sql.run(f"{retraction} AND triple = ? LIMIT 1", entity, triple).fetchone()
        )

    def _settle_preference(self, triple: Triple) -> None:
        """Read back only as far as the last value that replaced all earlier ones for good."""
        newest = f"{_SELECT} WHERE triple = ? ORDER BY rank DESC"
        recent: Numbered = {}
        anchor = ""
        for row in self._sql.run(newest, name_digest(*triple)):
            fact = _fact(row)
            if fact.confidence and age(fact)[0] < anchor:
                break
            recent[row[0]] = fact
            anchor = anchor or (age(fact)[0] if replaces_for_good(fact) else "")
        # What another adapter's retraction ends depends on every value before it.
        unnamed = any(not f.confidence and not retracted_name(f) for f in recent.values())
        self._settle(triple, self._whole_history(triple) if unnamed else recent)

    def _settle(self, triple: Triple, history: Numbered) -> None:
        """Let exactly those facts on the triple stand that `history` says can hold."""
        undecided = _is_preference(triple) and any(f.valid_until for f in history.values())
        held = {
            fact.id for fact in (history.values() if undecided else current(history.values(), ""))
        }
        before = self._select(*_where(Query(*triple), live=True))
        self._end({seq: fact for seq, fact in before.items() if fact.id not in held})
        standing = _UNDECIDED if undecided else _HOLDS
        kept = {seq: fact for seq, fact in history.items() if fact.id in held}
        change = "UPDATE facts SET standing = ? WHERE seq = ANY(?) AND standing != ?"
        self._sql.run(change, standing, self._sql.numbers(kept), standing)
        for seq in kept.keys() - before.keys():
            self._sql.terms.remove(_shelf_of(triple[2]), [seq])
            self._index(seq, kept[seq])

    def _end(self, facts: Numbered) -> None:
        for seq, fact in facts.items():
            standing = _ENDED if fact.confidence else _RETRACTION
            self._sql.run("UPDATE facts SET standing = ? WHERE seq = ?", standing, seq)
            if relations.is_for_everyone(fact.relation):
                self._sql.terms.retire(_shelf_of(fact.scope), seq)

    def _index(self, seq: int, fact: Fact) -> None:
        if fact.confidence and relations.is_for_everyone(fact.relation):
            self._sql.terms.add(_shelf_of(fact.scope), seq, term_counts(searchable_text(fact)))

    def _refresh_work(self, changed: Iterable[Fact]) -> None:
        for entity in dict.fromkeys(f.entity for f in changed if f.relation in relations.CLUSTER):
            self._work.refresh(entity, self._select(*_where(Query(entity), live=True)))

    def _whole_history(self, triple: Triple) -> Numbered:
        return self._select(*_where(Query(*triple)))

    def _holding(self, now: str, where: str, *values: object) -> list[Fact]:
        held, undecided = [], []
        for row in self._sql.run(f"{_SELECT} WHERE {where}", *values).fetchall():
            fact = _fact(row)
            if row[1] == _UNDECIDED:
                undecided.append(fact)
            elif not expired(fact, now):
                held.append(fact)
        for triple in {fact.triple for fact in undecided}:
            siblings = self._select(*_where(Query(*triple), live=True)).values()
            held += [fact for fact in current(siblings, now) if fact in undecided]
        return held

    def _select(self, where: str, *values: object) -> Numbered:
        return {row[0]: _fact(row) for row in self._sql.run(f"{_SELECT} WHERE {where}", *values)}


def _where(query: Query, *, live: bool = False) -> tuple[str, *tuple[bytes, ...]]:
    entity = name_digest(query.entity)
    if not (query.relation and query.scope):
        return f"entity = ? AND {_LIVE}" if live else "entity = ?", entity
    triple = name_digest(query.entity, query.relation, query.scope)
    return (
        (f"entity = ? AND {_LIVE} AND triple = ?", entity, triple)
        if live
        else ("triple = ?", triple)
    )


def _by(name: str) -> str:
    return "cid = ?" if name.startswith("sha256:") else "id = ?"


def _is_preference(triple: Triple) -> bool:
    return triple[1].startswith(relations.PREFERENCE)


def _wins(preference: Fact, is_newest: bool) -> bool:
    """Whether a preference's value needs no look at the others to be known to hold."""
    return is_newest and replaces_for_good(preference)


def _shelf_of(scope: str) -> str:
    return f"facts:{scope}"


def _details(fact: Fact) -> bytes:
    value = fact.value.type, fact.value.v, fact.value.interpret_as
    labels = fact.confidence, fact.valid_until, fact.derived_from, fact.nonce, fact.order
    return pack((*fact.triple, value, *labels))


def _fact(row: Row) -> Fact:
    _, _, id_, cid, source, timestamp, details = row
    entity, relation, scope, value, confidence, until, cited, nonce, order = unpack(details)
    return Fact(
        id=id_,
        cid=cid,
        entity=entity,
        relation=relation,
        value=Value(*value),
        source=source,
        scope=scope,
        confidence=float(confidence),
        valid_until=until,
        derived_from=tuple(cited),
        nonce=nonce,
        timestamp=timestamp,
        order=order,
    )
