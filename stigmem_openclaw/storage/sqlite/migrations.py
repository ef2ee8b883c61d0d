"""Bringing a database to the current format, inside the caller's transaction.

An older format's tables are set aside, and a function for that format stores what they hold through
today's tables, which rebuilds every index. So each old format needs one reader, and no chain.
"""

import json
import sqlite3
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import islice
from typing import Any

from ...facts.model import Fact, UsedKey, Value
from ...formats import format_1
from ...memory.model import Artifact, Document, StatusChange, Turn
from ...text.scoring import term_counts
from ..artifact_table import provenance_of
from ..tables import FORMAT
from ..transactions import Transaction
from .log_marks import start_marks
from .schema import APPLICATION_ID, definitions
from .statements import SqliteSql

_FACTS_AT_ONCE = 500
_FORMAT_1_POSITIONS = 1 << 28


def migrate(sql: SqliteSql, old_format: int) -> None:
    """Create the tables, and move into them all that the old format held. Format 0 is no tables."""
    db = sql.db
    old_tables = _set_aside(db) if old_format else []
    for statement in definitions():
        db.execute(statement)
    start_marks(db)
    if old_format:
        _READERS[old_format](db, sql)
    sql.close()
    for name in old_tables:
        db.execute(f"DROP TABLE old_{name}")
    db.execute(f"PRAGMA application_id={APPLICATION_ID}")
    db.execute(f"PRAGMA user_version={FORMAT}")


def _set_aside(db: sqlite3.Connection) -> list[str]:
    """Rename format 1's tables, and drop the indexes that are rebuilt or whose names are needed."""
    for words in ("fact_words", "artifact_words", "turn_words", "document_words"):
        db.execute(f"DROP TABLE {words}_seen")
        db.execute(f"DROP TABLE {words}")
    db.execute("DROP INDEX artifacts_by_time")
    tables = [
        *("facts", "inbox", "spaces", "artifact_links", "status_changes", "artifacts", "offers"),
        *("note_sightings", "documents", "conversations", "turns", "outbox"),
    ]
    for name in tables:
        db.execute(f"ALTER TABLE {name} RENAME TO old_{name}")
    return tables


def _from_format_1(db: sqlite3.Connection, sql: SqliteSql) -> None:
    tx = Transaction(sql)
    records = format_1.upgrade_facts(_facts(db))
    while batch := list(islice(records, _FACTS_AT_ONCE)):
        tx.facts.add(record for record in batch if isinstance(record, Fact))
        for record in batch:
            if isinstance(record, UsedKey):
                tx.keys.merge(record)
            elif isinstance(record, Artifact):
                tx.artifacts.insert(record)
    # Format 1 had no replies, and those of long ago would crowd the first boot.
    tx.work.drop_replies(tx.stamp())
    for artifact in _artifacts(db):
        tx.artifacts.insert(format_1.upgrade_artifact(artifact))
    for turn in _turns(db):
        tx.turns.insert(turn)
    for document in _documents(db):
        tx.documents.put(document, term_counts(document.searchable))
    for space, artifact_id in db.execute("SELECT space, id FROM old_offers"):
        tx.spaces.note_offer(space, artifact_id)
    for space, note, at in db.execute("SELECT space, digest, at FROM old_note_sightings"):
        tx.spaces.sight(space, note, at, at)
    for row in _rows(db, "old_outbox ORDER BY seq"):
        state = {name: row[name] for name in ("due", "sent", "attempts", "error")}
        tx.outbox.record(
            row["space"], row["item"], row["graph"], row["asset"], row["role"], **state
        )


def _facts(db: sqlite3.Connection) -> Iterator[Fact]:
    for row in _rows(db, "old_facts ORDER BY seq"):
        kind, v, channel, cited = map(row.pop, ("type", "v", "interpret_as", "derived_from"))
        del row["seq"]
        value = Value(kind, bool(v) if kind == "boolean" else v, channel)
        yield Fact(**row, value=value, derived_from=tuple(json.loads(cited or "[]")))


def _artifacts(db: sqlite3.Connection) -> Iterator[Artifact]:
    for row in _rows(db, "old_artifacts ORDER BY seq"):
        seq, origin, _ = row.pop("seq"), json.loads(row.pop("provenance")), row.pop("size")
        links = "SELECT kind, target FROM old_artifact_links WHERE artifact = ?"
        for kind, target in db.execute(links, (seq,)):
            row[kind] = (*row.get(kind, ()), target)
        changes = "SELECT at, status FROM old_status_changes WHERE artifact = ? ORDER BY at"
        yield Artifact(
            **row,
            provenance=provenance_of(origin),
            status_history=tuple(map(StatusChange._make, db.execute(changes, (seq,)))),
        )


def _turns(db: sqlite3.Connection) -> Iterator[Turn]:
    join = f"CROSS JOIN old_conversations ON number = place / {_FORMAT_1_POSITIONS}"
    for row in _rows(db, f"old_turns {join} ORDER BY place"):
        yield Turn(
            **{name: row[name] for name in ("id", "space", "speaker", "text", "shared_as")},
            session_id=row["name"],
            position=row["place"] % _FORMAT_1_POSITIONS,
            at=datetime.fromisoformat(row["at"]),
            data=json.loads(row["data"] or "null"),
        )


def _documents(db: sqlite3.Connection) -> Iterator[Document]:
    for row in _rows(db, "old_documents ORDER BY seq"):
        path, value, _ = map(row.pop, ("namespace", "value", "seq"))
        yield Document(
            **row, namespace=tuple(json.loads(f"[{path[:-1]}]")), value=json.loads(value)
        )


def _rows(db: sqlite3.Connection, source: str) -> Iterator[dict[str, Any]]:
    cursor = db.execute(f"SELECT * FROM {source}")
    names = [column[0] for column in cursor.description]
    return (dict(zip(names, row, strict=True)) for row in cursor)


_READERS: dict[int, Callable[[sqlite3.Connection, SqliteSql], None]] = {1: _from_format_1}
