"""JSON documents. A namespace is stored as its labels' digests in a row, so a prefix is a range."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice

from ..memory.model import Document, Namespace
from ..text.scoring import Shelf
from .dialect import Row, name_digest
from .json_bytes import pack, unpack
from .transactions import Placed, Transaction
from .vector_table import Passage

_SELECT = "SELECT seq, space, created_at, updated_at, TEXT_OF(name), TEXT_OF(value) FROM documents"
_IN_SPACE = "space = (SELECT number FROM spaces WHERE digest = ?)"
_ONE = f"{_IN_SPACE} AND path = ? AND key = ?"
_UNDER = f"{_IN_SPACE} AND path >= ? AND path < ?"
# The same range of paths, in a form that leads no planner to their index.
_FILTER = "(path >= ? AND path < ?) IS TRUE"
# Sorts after the digest of any label.
_PAST_LABELS = b"\xff" * 17
# Reading one document's own terms costs about as much as this many entries of the index.
_FEW_IN = 32
_MOST_AT_ONCE = 200
# Up to this many documents are sorted. For more, the space is read in the order of time.
_SORTED = 300
_HAS = "instr(TEXT_OF(value), ?) > 0"


class DocumentTable:
    def __init__(self, tx: Transaction) -> None:
        self._sql, self._spaces = tx.sql, tx.spaces

    def get(self, space: str, namespace: Namespace, key: str) -> Document | None:
        row = self._sql.run(f"{_SELECT} WHERE {_ONE}", *_one(space, namespace, key)).fetchone()
        return _document(row, space) if row else None

    def in_every_space(self, namespace: Namespace) -> list[Document]:
        """Return the documents that any space has in exactly this namespace."""
        where = "space IN (SELECT number FROM spaces) AND path = ?"
        rows = self._sql.run(f"{_SELECT} WHERE {where}", _path(namespace)).fetchall()
        return [_document(row, self._spaces.name(row[1])) for row in rows]

    def newest(self, space: str, prefix: Namespace, having: str | None) -> Iterator[int]:
        """Yield the rows of a namespace and those below it, the last written first.

        Documents that surely lack the string `having` may be left out.
        """
        values = _under(space, prefix)
        few = self._sql.run(
            f"SELECT updated_at, seq FROM documents WHERE {_UNDER} ORDER BY path LIMIT ?",
            *(*values, _SORTED + 1),
        ).fetchall()
        if len(few) <= _SORTED:
            return (seq for _, seq in sorted(few, reverse=True))
        has, wanted = _having(having)
        select = f"SELECT seq FROM documents INDEXED BY documents_by_time WHERE {_IN_SPACE}"
        select += f" AND {_FILTER}{has}"
        rows = self._sql.scan(f"{select} ORDER BY updated_at DESC, seq DESC", *values, *wanted)
        return (seq for (seq,) in rows)

    def shelf_name(self, space: str) -> str:
        return f"documents:{self._spaces.number(space)}"

    def few_under(self, space: str, prefix: Namespace) -> list[int] | None:
        """Return the rows of a namespace and those below it, if they are few of the space's."""
        few = self.shelf(space).size // _FEW_IN
        select = f"SELECT seq FROM documents WHERE {_UNDER} LIMIT ?"
        rows = [seq for (seq,) in self._sql.run(select, *_under(space, prefix), few + 1)]
        return None if len(rows) > few else rows

    def shelf(self, space: str, among: Collection[int] | None = None) -> Shelf:
        """Open the index of a space's documents, or of those that are `among` some rows."""
        name, terms = self.shelf_name(space), self._sql.terms
        return terms.whole(name) if among is None else terms.among(name, among)

    def passages(self, rows: Collection[int]) -> dict[int, Passage]:
        found = self._sql.run(f"{_SELECT} WHERE seq = ANY(?)", self._sql.listing(rows))
        return {row[0]: Passage("", _document(row, "").searchable) for row in found}

    def at(
        self,
        space: str,
        prefix: Namespace,
        rows: Iterable[int],
        scores: Mapping[int, float],
        having: str | None,
    ) -> Iterator[Document]:
        """Yield those of a space's rows that are under `prefix` and may have the string `having`.

        Few are read at first, and more at each step.
        """
        has, wanted = _having(having)
        select = f"{_SELECT} WHERE seq = ANY(?) AND {_FILTER}{has}"
        rest, count = iter(rows), _MOST_AT_ONCE if having else 10
        while some := list(islice(rest, count)):
            asked = self._sql.run(select, self._sql.listing(some), *_span(prefix), *wanted)
            found = {row[0]: row for row in asked}
            yield from (_document(found[r], space, scores.get(r)) for r in some if r in found)
            count = min(2 * count, _MOST_AT_ONCE)

    def times(self, rows: Collection[int]) -> dict[int, str]:
        """Return when each of the rows was last written."""
        select = "SELECT seq, updated_at FROM documents WHERE seq = ANY(?)"
        return dict(self._sql.run(select, self._sql.listing(rows)).fetchall())

    def namespaces(self, space: str, prefix: Namespace) -> Iterator[Namespace]:
        """Yield each namespace under `prefix`, reading one document of it."""
        named, path, end = _under(space, prefix)
        first = f"SELECT path, TEXT_OF(name) FROM documents WHERE {_UNDER} ORDER BY path LIMIT 1"
        while row := self._sql.run(first, named, path, end).fetchone():
            yield tuple(unpack(row[1])[0])
            path = row[0] + b"\0"

    def count(self) -> int:
        return int(self._sql.run("SELECT count(*) FROM documents").fetchall()[0][0])

    def after(self, place: int) -> Iterator[Placed[Document]]:
        """Yield the documents of every space that were first stored after `place`, in order."""
        return self._placed("seq > ? ORDER BY seq", place)

    def of_space(self, space: str) -> Iterator[Placed[Document]]:
        return self._placed("space = ?", self._spaces.number(space))

    def put(self, document: Document, counts: Mapping[str, int]) -> None:
        """Store or replace. `counts` are its terms, which take too long to find inside the lock."""
        one, texts = _one(document.space, document.namespace, document.key), self._sql.texts
        old = self._sql.run(f"SELECT seq, created_at, value FROM documents WHERE {_ONE}", *one)
        space, shelf = self._spaces.ensure(document.space), self.shelf_name(document.space)
        if row := old.fetchone():
            seq, created_at, value = row
            texts.wipe(value)
            self._sql.terms.remove(shelf, [seq])
            self._sql.run(
                "UPDATE documents SET created_at = ?, updated_at = ?, value = ? WHERE seq = ?",
                *(min(created_at, document.created_at), document.updated_at),
                *(texts.keep(_value(document)), seq),
            )
        else:
            seq = self._sql.insert(
                "INSERT INTO documents (space, path, key, created_at, updated_at, name, value)"
                " VALUES (?, ?, ?, ?, ?, ?, ?)",
                *(space, *one[1:], document.created_at, document.updated_at),
                texts.keep(pack((document.namespace, document.key))),
                texts.keep(_value(document)),
            )
        if counts:
            self._sql.terms.add(shelf, seq, counts)

    def delete(self, space: str, names: Collection[tuple[Namespace, str]]) -> int:
        """Remove documents by namespace and key, and return how many there were."""
        rows = []
        for namespace, key in names:
            select = f"SELECT seq, name, value FROM documents WHERE {_ONE}"
            for seq, *texts in self._sql.run(select, *_one(space, namespace, key)).fetchall():
                self._sql.texts.wipe(*texts)
                self._sql.run("DELETE FROM documents WHERE seq = ?", seq)
                rows.append(seq)
        self._sql.terms.remove(self.shelf_name(space), rows)
        return len(rows)

    def _placed(self, where: str, value: int) -> Iterator[Placed[Document]]:
        for row in self._sql.scan(f"{_SELECT} WHERE {where}", value):
            yield Placed(row[0], len(row[-1]), _document(row, self._spaces.name(row[1])))


def _document(row: Row, space: str, score: float | None = None) -> Document:
    *_, created_at, updated_at, name, body = row
    (namespace, key), (value, indexed) = unpack(name), unpack(body)
    return Document(
        namespace=tuple(namespace),
        key=key,
        value=value,
        created_at=created_at,
        updated_at=updated_at,
        space=space,
        indexed=indexed,
        score=score,
    )


def _having(text: str | None) -> tuple[str, list[bytes]]:
    """Return a further condition, and its values, that a value has a string."""
    return (f" AND {_HAS}", [pack(text)]) if text else ("", [])


def _value(document: Document) -> bytes:
    return pack((document.value, document.indexed))


def _one(space: str, namespace: Namespace, key: str) -> tuple[bytes, bytes, bytes]:
    return name_digest(space), _path(namespace), name_digest(key)


def _under(space: str, prefix: Namespace) -> tuple[bytes, bytes, bytes]:
    return name_digest(space), *_span(prefix)


def _path(namespace: Namespace) -> bytes:
    return b"".join(map(name_digest, namespace))


def _span(prefix: Namespace) -> tuple[bytes, bytes]:
    path = _path(prefix)
    return path, path + _PAST_LABELS
