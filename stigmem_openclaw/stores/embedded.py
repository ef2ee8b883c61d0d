"""Facts in the embedded database."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from datetime import timedelta
from typing import Any

from attrs import fields

from .. import clock
from ..database import Database
from ..database.postings import Shelf, top, totals
from ..facts import index, relations
from ..facts.model import Draft, Fact, Value, normal_entity, referenced_id, searchable_text
from ..facts.store import Query, Reading
from ..text.terms import query_weights, terms

_COLUMNS = (
    "id, cid, entity, relation, type, v, interpret_as, source, scope, confidence, valid_until,"
    " derived_from, timestamp"
)
_SELECT = f"SELECT {_COLUMNS} FROM facts"
_CANDIDATES = 200
_DRAFT_FIELDS = [field.name for field in fields(Draft)]


class EmbeddedStore:
    def __init__(self, database: Database, source: str) -> None:
        self._database = database
        self._source = source

    def briefing(self, session: str, queries: Sequence[Query], recipient: str) -> Reading:
        with self._database.reading() as db:
            inbox = _facts(
                db,
                "WHERE entity IN (SELECT entity FROM inbox"
                " WHERE recipient = ? AND (valid_until IS NULL OR valid_until > ?))",
                recipient,
                clock.stamp(),
            )
            refs = {str(fact.value) for fact in inbox if fact.relation == relations.CONTEXT_REF}
            asked = self.read(session, queries, [referenced_id(ref) for ref in refs])
        return Reading(asked.facts + inbox)

    def read(
        self,
        session: str,
        queries: Sequence[Query] = (),
        ids: Sequence[str] = (),
        *,
        history: bool = True,
    ) -> Reading:
        with self._database.reading() as db:
            named = [f for name in ids for f in _facts(db, "WHERE id = ?1 OR cid = ?1", name)]
            found = [fact for query in queries for fact in _matching(db, query)]
            return Reading(found + named + (_successors(db, named) if history else []))

    def search(
        self, session: str, query: str, scope: str, limit: int, relation: str | None = None
    ) -> Reading:
        with self._database.reading() as db:
            (size,) = db.execute("SELECT ifnull(max(seq), 0) FROM facts").fetchone()
            shelf = Shelf(db, "fact_words", _shelf(scope, relation), size)
            needed = max(_CANDIDATES, 2 * limit)
            best = top(totals(shelf.matches(query_weights(query)), needed), needed)
            found = _facts(db, "WHERE seq IN (SELECT value FROM json_each(?))", json.dumps(best))
            return Reading(found + _successors(db, found), more=len(found) >= needed)

    def append(self, session: str, drafts: Sequence[Draft]) -> list[Fact]:
        with self._database.writing() as db:
            return [self.restore(_stamped(db, draft)) for draft in drafts]

    def restore(self, fact: Fact) -> Fact:
        """Store a fact under its own id and time, unless its content is already here."""
        with self._database.writing() as db:
            cited = json.dumps(fact.derived_from) if fact.derived_from else None
            cursor = db.execute(
                f"INSERT INTO facts ({_COLUMNS}) VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?)"
                " ON CONFLICT (cid) DO NOTHING",
                (
                    *(fact.id, fact.cid, fact.entity, fact.relation),
                    *(fact.value.type, fact.value.v, fact.value.interpret_as, fact.source),
                    *(fact.scope, fact.confidence, fact.valid_until, cited, fact.timestamp),
                ),
            )
            if not cursor.rowcount:
                return _facts(db, "WHERE cid = ?", fact.cid)[0]
            if fact.confidence > 0:
                _index(db, cursor.lastrowid, fact)
            return fact

    def atomic(self) -> AbstractContextManager[object]:
        return self._database.writing()

    def describe(self, session: str) -> dict[str, Any]:
        with self._database.reading():
            writable = os.access(self._database.path, os.W_OK)
        return {
            "kind": "embedded",
            "location": str(self._database.path),
            "identity": self._source,
            "permissions": ["read", "write"] if writable else ["read"],
        }

    def close(self) -> None:
        self._database.close()


def stream(db: sqlite3.Connection) -> Iterator[Fact]:
    """Yield every fact, in the order stored."""
    return map(_fact, db.execute(f"{_SELECT} ORDER BY seq"))


def entities(db: sqlite3.Connection) -> Iterator[tuple[str, int]]:
    """Yield every entity, in the order of their first facts, and how many there are."""
    return db.execute(
        "SELECT entity, count(*) OVER () FROM facts GROUP BY entity ORDER BY min(seq)"
    )


def _stamped(db: sqlite3.Connection, draft: Draft) -> Fact:
    """The latest fact wins, so time never stands still or runs backwards here."""
    now = clock.stamp()
    times = db.execute("SELECT timestamp FROM facts ORDER BY seq DESC LIMIT 1").fetchall()
    if draft.relation.startswith(relations.PREFERENCE):
        # An import keeps the times of another machine, whose clock may be ahead of this one.
        earlier = "SELECT timestamp FROM facts WHERE entity = ? AND relation = ?"
        times += db.execute(earlier, (draft.entity, draft.relation))
    for (last,) in times:
        if last >= now:
            now = clock.stamp(clock.parse(last) + timedelta(microseconds=1))
    digits = clock.ordered_hex()
    uuid = f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"
    stated = {name: getattr(draft, name) for name in _DRAFT_FIELDS}
    return Fact(**stated, id=uuid, cid=draft.content_id(), timestamp=now)


def _index(db: sqlite3.Connection, seq: int | None, fact: Fact) -> None:
    if fact.relation in relations.RECIPIENTS:
        row = (normal_entity(str(fact.value)), fact.entity, fact.valid_until)
        db.execute("INSERT OR REPLACE INTO inbox VALUES (?, ?, ?)", row)
    elif fact.relation.startswith(relations.DONE):
        done = (index.recipient_of(fact), index.cluster_of(relations.DONE, str(fact.value)))
        db.execute("DELETE FROM inbox WHERE recipient = ? AND entity = ?", done)
    elif fact.relation == relations.ARTIFACT_WORDS or not (
        relations.is_bookkeeping(fact.relation) or fact.relation == relations.CONTEXT_REF
    ):
        shelf = Shelf(db, "fact_words", _shelf(fact.scope, fact.relation))
        shelf.add(seq, terms(searchable_text(fact)))


def _shelf(scope: str, relation: str | None) -> str:
    """A prefix for terms, so that a search never wades through another scope or kind."""
    return scope[0] + ("a" if relation == relations.ARTIFACT_WORDS else "f")


def _matching(db: sqlite3.Connection, query: Query) -> list[Fact]:
    asked = {"entity": query.entity, "relation": query.relation, "scope": query.scope}
    given = {column: value for column, value in asked.items() if value}
    return _facts(db, "WHERE " + " AND ".join(f"{name} = ?" for name in given), *given.values())


def _successors(db: sqlite3.Connection, facts: Iterable[Fact]) -> list[Fact]:
    """Return what could have ended these facts: retractions, and other values of a preference."""
    found = []
    for entity, relation in {(fact.entity, fact.relation) for fact in facts}:
        most = 1 if relation.startswith(relations.PREFERENCE) else 0
        where = "WHERE entity = ? AND relation = ? AND confidence <= ?"
        found += _facts(db, where, entity, relation, most)
    return found


def _facts(db: sqlite3.Connection, where: str, *values: object) -> list[Fact]:
    return [_fact(row) for row in db.execute(f"{_SELECT} {where}", values)]


def _fact(row: tuple[Any, ...]) -> Fact:
    id_, cid, entity, relation, kind, v, channel, source, scope, confidence, until, cited, at = row
    return Fact(
        id=id_,
        cid=cid,
        entity=entity,
        relation=relation,
        value=Value(kind, bool(v) if kind == "boolean" else v, channel),
        source=source,
        scope=scope,
        confidence=confidence,
        valid_until=until,
        derived_from=tuple(json.loads(cited)) if cited else (),
        timestamp=at,
    )
