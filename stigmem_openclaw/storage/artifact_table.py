"""Artifacts, the links by which they are filtered, and their entries in the term index."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from attrs import fields

from .. import clock
from ..memory.classify import headed_text
from ..memory.kinds import Group, group_of
from ..memory.model import RETIRED, TEAM_SPACE, Artifact, Provenance, Selection, StatusChange
from ..text.scoring import PHRASE_BYTES, Shelf, term_counts
from ..text.time_tags import time_tag
from .dialect import Row, name_digest
from .json_bytes import pack, unpack
from .transactions import Placed, Transaction
from .vector_table import Passage

_LINKS = ("derived_from", "quotes", "conversations")
_LABELS = ("type", "status", "sensitivity", "captured_at", "modified_at")
_ORIGIN = [field.name for field in fields(Provenance)]
_SELECT = (
    f"SELECT seq, space, id, {', '.join(_LABELS)}, writer, TEXT_OF(details), TEXT_OF(content)"
    " FROM artifacts"
)
_INSERT = (
    f"INSERT INTO artifacts (space, id, {', '.join(_LABELS)}, details, size, content, writer)"
    " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
)
_UPDATE = f"UPDATE artifacts SET {' = ?, '.join(_LABELS)} = ?, details = ? WHERE seq = ?"
_LINKED = "seq IN (SELECT artifact FROM artifact_links WHERE space = ? AND kind = ? AND target = ?)"


class ArtifactTable:
    def __init__(self, tx: Transaction) -> None:
        self._sql, self._spaces, self._conversations = tx.sql, tx.spaces, tx.conversations

    def get(self, space: str, id_: str) -> Artifact | None:
        where = "WHERE id = ? AND space = ?"
        row = self._sql.run(f"{_SELECT} {where}", id_, self._spaces.number(space)).fetchone()
        return self._artifact(row) if row else None

    def in_any_space(self, id_: str) -> list[Artifact]:
        """Return each space's private copy of a text."""
        found = map(self._artifact, self._sql.run(f"{_SELECT} WHERE id = ?", id_).fetchall())
        return [artifact for artifact in found if artifact.space != TEAM_SPACE]

    def newest(
        self, space: str, selection: Selection, limit: int | None = None, offset: int = 0
    ) -> list[Artifact]:
        where, values = self._filter(space, selection)
        select = _SELECT
        if _LINKED not in where:
            select += " INDEXED BY artifacts_by_time"
            # A link names its space, and leads to fewer rows than the space's own index would.
            where, values = f"{where} AND space = ?", [*values, self._spaces.number(space)]
        order = "ORDER BY captured_at DESC, seq DESC"
        if limit:
            order, values = f"{order} LIMIT ? OFFSET ?", [*values, limit, offset]
        rows = self._sql.run(f"{select} WHERE {where} {order}", *values).fetchall()
        return [self._artifact(row) for row in rows]

    def latest_in(self, space: str, group: Group, limit: int) -> list[Artifact]:
        """Return those of a group that were last said or changed, however many others there are."""
        links = "SELECT artifact FROM artifact_links WHERE space = ? AND kind = ?"
        order = "ORDER BY target DESC, artifact DESC LIMIT ?"
        found = self._sql.run(f"{links} {order}", self._spaces.number(space), group, limit)
        rows = [seq for (seq,) in found]
        return [found for found in self.at(rows, dict.fromkeys(rows, 0)) if found.space == space]

    def rows_until(self, space: str, moment: str) -> list[int]:
        """Return the rows of those that were first captured up to a time, for `at`."""
        select = "SELECT seq FROM artifacts INDEXED BY artifacts_by_time WHERE space = ?"
        rows = self._sql.run(f"{select} AND captured_at <= ?", self._spaces.number(space), moment)
        return [seq for (seq,) in rows]

    def shelf_name(self, space: str) -> str:
        return f"artifacts:{self._spaces.number(space)}"

    def shelf(self, space: str) -> Shelf:
        return self._sql.terms.whole(self.shelf_name(space))

    def sift(
        self, space: str, rows: Sequence[int], selection: Selection, *, with_text: bool
    ) -> list[Row]:
        """Return those of a search's rows that pass, in order, with size, time and short text."""
        where, values = self._filter(space, selection)
        text = (
            f"CASE WHEN size <= {PHRASE_BYTES} THEN TEXT_OF(content) END" if with_text else "NULL"
        )
        select = (
            f"SELECT seq, size, captured_at, {text} FROM artifacts WHERE seq = ANY(?) AND {where}"
        )
        passed = {row[0]: row for row in self._sql.run(select, self._sql.listing(rows), *values)}
        return [passed[row] for row in rows if row in passed]

    def at(self, rows: Sequence[int], scores: Mapping[int, float]) -> list[Artifact]:
        """Return the artifacts in rows that a search found, in that order."""
        select = self._sql.run(f"{_SELECT} WHERE seq = ANY(?)", self._sql.listing(rows))
        found = {row[0]: row for row in select.fetchall()}
        return [self._artifact(found[row], scores[row]) for row in rows if row in found]

    def passages(self, rows: Sequence[int]) -> dict[int, Passage]:
        select = self._sql.run(f"{_SELECT} WHERE seq = ANY(?)", self._sql.listing(rows))
        found = {row[0]: self._artifact(row) for row in select.fetchall()}
        return {row: Passage(a.id, headed_text(a)) for row, a in found.items()}

    def count(self) -> int:
        return int(self._sql.run("SELECT count(*) FROM artifacts").fetchall()[0][0])

    def after(self, place: int) -> Iterator[Placed[Artifact]]:
        """Yield the artifacts of every space that were stored after `place`, in that order."""
        return self._placed("WHERE seq > ? ORDER BY seq", place)

    def of_space(self, space: str) -> Iterator[Placed[Artifact]]:
        return self._placed(
            "INDEXED BY artifacts_by_time WHERE space = ? ORDER BY captured_at",
            self._spaces.number(space),
        )

    def insert(self, artifact: Artifact) -> None:
        space, content = self._spaces.ensure(artifact.space), artifact.content.encode()
        labels, keep = (getattr(artifact, name) for name in _LABELS), self._sql.texts.keep
        texts = keep(_details(artifact)), len(content), keep(content)
        seq = self._sql.insert(_INSERT, space, artifact.id, *labels, *texts, _writer(artifact))
        assert seq is not None
        self._sql.terms.add(self.shelf_name(artifact.space), seq, _terms(artifact))
        self._link(seq, artifact)

    def replace(self, artifact: Artifact) -> None:
        """Store an artifact in place of the one with its id, if there is one."""
        if old := self.get(artifact.space, artifact.id):
            self.delete(artifact.space, [old])
        self.insert(artifact)

    def update(self, artifact: Artifact) -> None:
        """Store what can change: the labels and the details. Only its group's link can go."""
        seq, captured_at, old, _ = self._handles(artifact)
        if captured_at != artifact.captured_at:
            self._sql.terms.remove(self.shelf_name(artifact.space), [seq])
            self._sql.terms.add(self.shelf_name(artifact.space), seq, _terms(artifact))
        if stored := self.get(artifact.space, artifact.id):
            self._unlink(self._group_link(seq, stored))
        self._sql.texts.wipe(old)
        labels = (getattr(artifact, name) for name in _LABELS)
        self._sql.run(_UPDATE, *labels, self._sql.texts.keep(_details(artifact)), seq)
        self._link(seq, artifact)

    def delete(self, space: str, doomed: Collection[Artifact]) -> None:
        """Remove artifacts of one space, as they are stored now."""
        rows = []
        for artifact in doomed:
            seq, _, *texts = self._handles(artifact)
            self._sql.texts.wipe(*texts)
            self._sql.run("DELETE FROM artifacts WHERE seq = ?", seq)
            self._unlink(self._links(seq, artifact))
            rows.append(seq)
        self._sql.terms.remove(self.shelf_name(space), rows)
        for name in {name for artifact in doomed for name in artifact.conversations}:
            self._conversations.drop_if_empty(space, name)

    def _filter(self, space: str, selection: Selection) -> tuple[str, list[object]]:
        tests = {
            "type = ?": selection.type,
            "status = ?": selection.status,
            "captured_at >= ?": selection.since,
            "captured_at <= ?": selection.until,
        }
        clauses = [test for test, value in tests.items() if value is not None]
        values: list[object] = [value for value in tests.values() if value is not None]
        targets = selection.derived_from, selection.quotes, selection.conversation
        for kind, target in zip(_LINKS, targets, strict=True):
            if target is not None:
                clauses.append(_LINKED)
                values += self._spaces.number(space), kind, name_digest(target)
        if not (selection.status or selection.retired):
            clauses.append(f"status NOT IN {RETIRED}")
        return " AND ".join(clauses) or "TRUE", values

    def _handles(self, artifact: Artifact) -> Row:
        select = (
            "SELECT seq, captured_at, details, content FROM artifacts WHERE id = ? AND space = ?"
        )
        return self._sql.run(select, artifact.id, self._spaces.number(artifact.space)).fetchall()[0]

    def _links(self, seq: int, artifact: Artifact) -> Iterator[Row]:
        space = self._spaces.number(artifact.space)
        for kind in _LINKS:
            for target in getattr(artifact, kind):
                yield space, kind, name_digest(target), seq
        yield from self._group_link(seq, artifact)

    def _group_link(self, seq: int, artifact: Artifact) -> Iterator[Row]:
        """Its target is a time, so that the links' own index lists a group in order."""
        if group := group_of(artifact):
            yield self._spaces.number(artifact.space), group, artifact.modified_at.encode(), seq

    def _unlink(self, links: Iterable[Row]) -> None:
        for link in links:
            self._sql.run(
                "DELETE FROM artifact_links"
                " WHERE space = ? AND kind = ? AND target = ? AND artifact = ?",
                *link,
            )

    def _link(self, seq: int, artifact: Artifact) -> None:
        for link in self._links(seq, artifact):
            self._sql.run(
                "INSERT INTO artifact_links (space, kind, target, artifact) VALUES (?, ?, ?, ?)"
                " ON CONFLICT DO NOTHING",
                *link,
            )
        for name in artifact.conversations:
            self._conversations.ensure(artifact.space, name)

    def _placed(self, where: str, value: int) -> Iterator[Placed[Artifact]]:
        for row in self._sql.scan(f"{_SELECT} {where}", value):
            yield Placed(row[0], len(row[-1]) + len(row[-2]), self._artifact(row))

    def _artifact(self, row: Row, score: float | None = None) -> Artifact:
        _, space, id_, type_, status, sensitivity, captured_at, modified_at, *rest = row
        writer, details, content = rest
        title, shared_as, origin, changes, parents, quotes, conversations, notes = unpack(details)
        if writer:
            origin = {**origin, "agent": writer}
        return Artifact(
            id=id_,
            content=content.decode(),
            title=title,
            type=type_,
            status=status,
            sensitivity=sensitivity,
            captured_at=captured_at,
            modified_at=modified_at,
            space=self._spaces.name(space),
            provenance=provenance_of(origin),
            derived_from=tuple(parents),
            quotes=tuple(quotes),
            conversations=tuple(conversations),
            status_history=tuple(map(StatusChange._make, changes)),
            daily_notes=tuple(notes),
            shared_as=shared_as,
            score=score,
        )


def _details(artifact: Artifact) -> bytes:
    origin = {name: value for name in _ORIGIN if (value := getattr(artifact.provenance, name))}
    links = (sorted(set(getattr(artifact, kind))) for kind in _LINKS)
    labels = artifact.title, artifact.shared_as, origin, artifact.status_history
    return pack((*labels, *links, artifact.daily_notes))


def _writer(artifact: Artifact) -> str | None:
    """Return the agent whose role may change a promoted artifact. The database can overrule it."""
    agent = artifact.provenance.agent or ""
    is_agent = agent.startswith("agent:") and agent.isprintable()
    return agent if is_agent and artifact.space == TEAM_SPACE else None


def _terms(artifact: Artifact) -> Mapping[str, int]:
    repeats = artifact.title.rstrip("…") in artifact.content[:200]
    title = "" if repeats else artifact.title
    text = " ".join((title, artifact.content, *artifact.provenance.files))
    return term_counts(text, [time_tag(clock.parse(artifact.captured_at))])


def provenance_of(stored: Mapping[str, Any]) -> Provenance:
    """Rebuild a provenance from its JSON, in which tuples are lists."""
    given: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in stored.items()}
    return Provenance(**given)
