"""JSON documents filed under a namespace and a key. They are never sent to a node."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from attrs import evolve, field, frozen

from .. import clock
from ..database.postings import totals
from ..errors import OpenClawInputError
from ..text import checks
from ..text.terms import query_weights
from .intake import Intake, unrevealing
from .model import DEFAULT_SPACE
from .words import WordIndex

Namespace = tuple[str, ...]

WORDS = WordIndex("document_words")
_DEPTH = 100
_COLUMNS = "space, namespace, key, created_at, updated_at, indexed, value"
_ONE = "space = ? AND namespace = ? AND key = ?"
_UNDER = "space = ? AND namespace >= ? AND namespace < ?"


@frozen(kw_only=True)
class Document:
    """`indexed` is the text under which a search finds it; None stands for all of `value`."""

    namespace: tuple[str, ...]
    key: str
    value: dict[str, Any] = field(hash=False)
    created_at: str
    updated_at: str
    space: str = DEFAULT_SPACE
    indexed: str | None = None
    score: float | None = field(default=None, eq=False)


def draft(
    intake: Intake, space: str, namespace: Sequence[str], key: str, value: Mapping[str, Any]
) -> Document:
    """Return a checked and redacted document for `put`."""
    if not namespace:
        raise OpenClawInputError("a namespace needs at least one label")
    if not isinstance(value, Mapping):
        raise OpenClawInputError(f"value must be a mapping, not {type(value).__name__}")
    now = clock.stamp()
    return Document(
        namespace=labels(namespace),
        key=_name("key", key),
        value=intake.data("value", value),
        created_at=now,
        updated_at=now,
        space=space,
    )


def labels(namespace: Sequence[str]) -> Namespace:
    """Return a namespace as it is stored."""
    if isinstance(namespace, str):
        raise OpenClawInputError("a namespace is a tuple of labels, such as ('users', 'u1')")
    listed = checks.items("namespace", namespace, _DEPTH)
    return tuple(_name("a namespace label", label) for label in listed)


def text_of(value: object) -> str:
    """Return the field names and values of a JSON value, a line for each."""
    if isinstance(value, dict):
        return "\n".join(f"{name}\n{text_of(item)}" for name, item in value.items())
    if isinstance(value, list):
        return "\n".join(map(text_of, value))
    return "" if value is None else str(value)


def get(db: sqlite3.Connection, space: str, namespace: Sequence[str], key: str) -> Document | None:
    found = _find(db, space, labels(namespace), _name("key", key))
    return found[1] if found else None


def put(db: sqlite3.Connection, document: Document) -> None:
    """Store or replace. The words of a replaced value stay, hidden, until the next `erase`."""
    old = _remove(db, document.space, document.namespace, document.key)
    row = db.execute(
        f"INSERT INTO documents ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)",
        (
            document.space,
            _path(document.namespace),
            document.key,
            min(old.created_at, document.created_at) if old else document.created_at,
            document.updated_at,
            document.indexed,
            json.dumps(document.value, ensure_ascii=False),
        ),
    ).lastrowid
    if row and (text := _searchable(document)):
        WORDS.add(db, document.space, row, text)


def erase(db: sqlite3.Connection, space: str, names: Iterable[tuple[Sequence[str], str]]) -> int:
    """Delete documents by namespace and key, and count them. The caller then purges the log."""
    erased = sum(
        _remove(db, space, labels(namespace), _name("key", key)) is not None
        for namespace, key in names
    )
    if erased:
        WORDS.compact(db)
    return erased


def newest(db: sqlite3.Connection, space: str, prefix: Sequence[str]) -> Iterator[Document]:
    """Yield the documents in a namespace and below it, the last written first."""
    rows = db.execute(
        f"SELECT seq FROM documents WHERE {_UNDER} ORDER BY updated_at DESC, seq DESC",
        (space, *_span(prefix)),
    ).fetchall()
    return (_at(db, seq) for (seq,) in rows)


def best(
    db: sqlite3.Connection, space: str, prefix: Sequence[str], query: str
) -> Iterator[Document]:
    """Yield those of them that share a word with the query, best first."""
    scores = totals(WORDS.shelf(db, space).matches(query_weights(query)))
    rows = db.execute(
        "SELECT seq FROM json_each(?) AS hit CROSS JOIN documents ON seq = hit.value"
        f" WHERE {_UNDER}",
        (json.dumps(list(scores)), space, *_span(prefix)),
    )
    ranked = sorted(((scores[seq], seq) for (seq,) in rows), reverse=True)
    return (_at(db, seq, score) for score, seq in ranked)


def namespaces(db: sqlite3.Connection, space: str) -> list[Namespace]:
    rows = db.execute("SELECT DISTINCT namespace FROM documents WHERE space = ?", (space,))
    return [_namespace(path) for (path,) in rows]


def stream(db: sqlite3.Connection) -> Iterator[Document]:
    """Yield the documents of every space."""
    return map(_document, db.execute(f"SELECT {_COLUMNS} FROM documents ORDER BY seq"))


def restore(db: sqlite3.Connection, document: Document) -> bool:
    """Merge an exported document, and return whether it is new here. The later write wins."""
    checked = evolve(
        draft(Intake(False), document.space, document.namespace, document.key, document.value),
        created_at=clock.stamp(document.created_at),
        updated_at=clock.stamp(document.updated_at),
        indexed=document.indexed,
    )
    old = get(db, checked.space, checked.namespace, checked.key)
    if old is None or old.updated_at < checked.updated_at:
        put(db, checked)
    return old is None


def _name(what: str, value: object) -> str:
    """White space counts here: were "u1 " read as "u1", two users could share a namespace."""
    return unrevealing(checks.text(what, value, checks.NAME_BYTES, blank=True))


def _path(namespace: Namespace) -> str:
    """Each label is quoted, so one path starts with another only at the end of a label."""
    return "".join(f"{json.dumps(label)}," for label in namespace)


def _namespace(path: str) -> Namespace:
    return tuple(json.loads(f"[{path[:-1]}]"))


def _span(prefix: Sequence[str]) -> tuple[str, str]:
    path = _path(labels(prefix))
    return path, path + "~"


def _searchable(document: Document) -> str:
    return text_of(document.value) if document.indexed is None else document.indexed


def _find(
    db: sqlite3.Connection, space: str, namespace: Namespace, key: str
) -> tuple[int, Document] | None:
    row = db.execute(
        f"SELECT seq, {_COLUMNS} FROM documents WHERE {_ONE}", (space, _path(namespace), key)
    ).fetchone()
    return (row[0], _document(row[1:])) if row else None


def _remove(db: sqlite3.Connection, space: str, namespace: Namespace, key: str) -> Document | None:
    found = _find(db, space, namespace, key)
    if found is None:
        return None
    seq, document = found
    if _searchable(document):
        WORDS.remove(db, space, seq)
    db.execute("DELETE FROM documents WHERE seq = ?", (seq,))
    return document


def _at(db: sqlite3.Connection, seq: int, score: float | None = None) -> Document:
    row = db.execute(f"SELECT {_COLUMNS} FROM documents WHERE seq = ?", (seq,)).fetchone()
    return _document(row, score)


def _document(row: Sequence[Any], score: float | None = None) -> Document:
    space, path, key, created_at, updated_at, indexed, value = row
    return Document(
        namespace=_namespace(path),
        key=key,
        value=json.loads(value),
        created_at=created_at,
        updated_at=updated_at,
        space=space,
        indexed=indexed,
        score=score,
    )
