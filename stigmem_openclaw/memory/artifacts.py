"""The artifact tables. Every function works inside its caller's transaction and one space."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any

from attrs import asdict, evolve, frozen

from . import artifact_search
from .model import RETIRED, Artifact, Provenance, StatusChange
from .words import WordIndex

WORDS = WordIndex("artifact_words")
LINKS = ("derived_from", "quotes", "conversations")
_PLAIN = (
    *("space", "id", "type", "status", "sensitivity", "captured_at", "modified_at"),
    *("shared_as", "title", "content"),
)
_SELECT = f"""
    SELECT {", ".join(_PLAIN)}, provenance,
        (SELECT json_group_array(json_array(kind, target)) FROM artifact_links WHERE artifact=seq),
        (SELECT json_group_array(json_array(at, status)) FROM status_changes WHERE artifact=seq)
    FROM artifacts"""
_SEQ = "(SELECT seq FROM artifacts WHERE space = ? AND id = ?)"
_LINKED = "seq IN (SELECT artifact FROM artifact_links WHERE kind = '{}' AND target = ?)"


@frozen(kw_only=True)
class Selection:
    """Filters on artifacts. Retired ones are left out unless `status` or `retired` asks."""

    type: str | None = None
    status: str | None = None
    conversation: str | None = None
    derived_from: str | None = None
    quotes: str | None = None
    since: str | None = None
    until: str | None = None
    retired: bool = False

    def where(self, space: str) -> tuple[str, list[str]]:
        tests = {
            "type = ?": self.type,
            "status = ?": self.status,
            _LINKED.format("conversations"): self.conversation,
            _LINKED.format("derived_from"): self.derived_from,
            _LINKED.format("quotes"): self.quotes,
            "captured_at >= ?": self.since,
            "captured_at <= ?": self.until,
        }
        given = {test: value for test, value in tests.items() if value is not None}
        # The plus keeps SQLite from walking the whole space when a link names a few rows.
        linked = self.conversation or self.derived_from or self.quotes
        hidden = [] if self.status or self.retired else [f"status NOT IN {RETIRED}"]
        clauses = ["+space = ?" if linked else "space = ?", *given, *hidden]
        return " AND ".join(clauses), [space, *given.values()]


def get(db: sqlite3.Connection, space: str, id_: str) -> Artifact | None:
    row = db.execute(f"{_SELECT} WHERE space = ? AND id = ?", (space, id_)).fetchone()
    return _artifact(row) if row else None


def newest(
    db: sqlite3.Connection, space: str, selection: Selection, limit: int = -1
) -> list[Artifact]:
    where, values = selection.where(space)
    order = "ORDER BY captured_at DESC, seq DESC LIMIT ?"
    return [
        _artifact(row) for row in db.execute(f"{_SELECT} WHERE {where} {order}", [*values, limit])
    ]


def best(
    db: sqlite3.Connection, space: str, query: str, selection: Selection, limit: int
) -> list[Artifact]:
    hits = artifact_search.best(WORDS.shelf(db, space), query, *selection.where(space), limit)
    rows = ((db.execute(f"{_SELECT} WHERE seq = ?", (seq,)).fetchone(), s) for seq, s in hits)
    return [_artifact(row, score) for row, score in rows]


def stream(db: sqlite3.Connection) -> Iterator[Artifact]:
    """Yield the artifacts of every space."""
    return map(_artifact, db.execute(f"{_SELECT} ORDER BY seq"))


def insert(db: sqlite3.Connection, artifact: Artifact) -> None:
    seq = db.execute(
        f"INSERT INTO artifacts ({', '.join(_PLAIN)}, provenance) VALUES (?{',?' * len(_PLAIN)})",
        [*(getattr(artifact, name) for name in _PLAIN), _provenance(artifact)],
    ).lastrowid
    assert seq is not None
    WORDS.add(db, artifact.space, seq, _searchable(artifact))
    _add_details(db, seq, artifact)


def update(db: sqlite3.Connection, artifact: Artifact) -> None:
    """Store what can change: the labels, the tool calls, and further links and status changes."""
    changing = ("type", "status", "sensitivity", "modified_at", "shared_as")
    seq = _seq(db, artifact)
    db.execute(
        f"UPDATE artifacts SET {' = ?, '.join(changing)} = ?, provenance = ? WHERE seq = ?",
        [*(getattr(artifact, name) for name in changing), _provenance(artifact), seq],
    )
    _add_details(db, seq, artifact)


def delete(db: sqlite3.Connection, artifact: Artifact) -> None:
    seq = _seq(db, artifact)
    WORDS.remove(db, artifact.space, seq)
    db.execute("DELETE FROM artifacts WHERE seq = ?", (seq,))


def mark_offered(db: sqlite3.Connection, artifact: Artifact) -> None:
    """Note an attempt to share. Even a failed one can leave a copy, which outlasts the artifact."""
    db.execute("INSERT OR IGNORE INTO offers VALUES (?, ?)", (artifact.space, artifact.id))


def was_offered(db: sqlite3.Connection, artifact: Artifact) -> bool:
    marked = "SELECT 1 FROM offers WHERE space = ? AND id = ?"
    return db.execute(marked, (artifact.space, artifact.id)).fetchone() is not None


def with_status(artifact: Artifact, status: str, at: str) -> Artifact:
    if status == artifact.status:
        return artifact
    history = (*artifact.status_history, StatusChange(at, status))
    return evolve(artifact, status=status, modified_at=at, status_history=history)


def _provenance(artifact: Artifact) -> str:
    given = asdict(artifact.provenance, filter=lambda _, value: bool(value))
    return json.dumps(given, ensure_ascii=False)


def _seq(db: sqlite3.Connection, artifact: Artifact) -> int:
    return int(db.execute(f"SELECT {_SEQ}", (artifact.space, artifact.id)).fetchone()[0])


def _add_details(db: sqlite3.Connection, seq: int, artifact: Artifact) -> None:
    links = [(seq, kind, target) for kind in LINKS for target in getattr(artifact, kind)]
    db.executemany("INSERT OR IGNORE INTO artifact_links VALUES (?, ?, ?)", links)
    changes = [(seq, *change) for change in artifact.status_history]
    db.executemany("INSERT OR IGNORE INTO status_changes VALUES (?, ?, ?)", changes)


def _searchable(artifact: Artifact) -> str:
    repeats = artifact.title.rstrip("…") in artifact.content[:200]
    title = "" if repeats else artifact.title
    return " ".join((title, artifact.content, *artifact.provenance.files))


def _artifact(row: Sequence[Any], score: float | None = None) -> Artifact:
    provenance, links, changes = json.loads(f"[{row[-3]},{row[-2]},{row[-1]}]")
    plain: dict[str, Any] = dict(zip(_PLAIN, row, strict=False))
    plain |= {kind: tuple(target for k, target in links if k == kind) for kind in LINKS}
    return Artifact(
        **plain,
        provenance=Provenance(
            **{name: tuple(v) if isinstance(v, list) else v for name, v in provenance.items()}  # type: ignore[arg-type]
        ),
        status_history=tuple(StatusChange(*change) for change in changes),
        score=score,
    )
