"""The idempotency keys whose writes were made. A key outlasts the erasure of its write."""

from collections.abc import Iterable, Iterator

from ..facts.model import UsedKey, digest
from .dialect import Row
from .transactions import Placed, Transaction

_SELECT = "SELECT seq, name_digest, payload, TEXT_OF(name), fact FROM used_keys"


class KeyTable:
    def __init__(self, tx: Transaction) -> None:
        self._sql = tx.sql

    def get(self, name: str) -> UsedKey | None:
        row = self._sql.run(f"{_SELECT} WHERE name_digest = ?", digest(name)).fetchone()
        return _key(row) if row else None

    def of_fact(self, cid: str) -> UsedKey | None:
        """Return the key of the write whose head has this content id."""
        row = self._sql.run(f"{_SELECT} WHERE fact = ?", cid).fetchone()
        return _key(row) if row else None

    def add(self, key: UsedKey) -> None:
        """Record a key that is not known."""
        name = None if key.name is None else self._sql.texts.keep(key.name.encode())
        self._sql.run(
            "INSERT INTO used_keys (name_digest, payload, name, fact) VALUES (?, ?, ?, ?)",
            *(key.name_digest, key.payload, name, key.fact),
        )

    def merge(self, key: UsedKey) -> None:
        """Record a key, unless it is known. One whose write was erased can get that back."""
        known = "SELECT payload, fact FROM used_keys WHERE name_digest = ?"
        found = self._sql.run(known, key.name_digest).fetchall()
        if not found:
            self.add(key)
        elif key.name is not None and found == [(key.payload, None)]:
            self._sql.run(
                "UPDATE used_keys SET name = ?, fact = ? WHERE name_digest = ?",
                *(self._sql.texts.keep(key.name.encode()), key.fact, key.name_digest),
            )

    def blank(self, cids: Iterable[str]) -> None:
        """Keep only the digests of the keys whose heads have these content ids."""
        for cid in cids:
            if names := self._sql.run("SELECT name FROM used_keys WHERE fact = ?", cid).fetchall():
                self._sql.texts.wipe(*(name for (name,) in names))
                self._sql.run("UPDATE used_keys SET name = NULL, fact = NULL WHERE fact = ?", cid)

    def count(self) -> int:
        return int(self._sql.run("SELECT count(*) FROM used_keys").fetchall()[0][0])

    def after(self, place: int) -> Iterator[Placed[UsedKey]]:
        for row in self._sql.scan(f"{_SELECT} WHERE seq > ? ORDER BY seq", place):
            yield Placed(row[0], 0, _key(row))


def _key(row: Row) -> UsedKey:
    _, name_digest, payload, name, fact = row
    return UsedKey(name_digest=name_digest, payload=payload, name=name and name.decode(), fact=fact)
