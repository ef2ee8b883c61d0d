"""The spaces of working memory, and what a space remembers apart from its items.

Other tables know a space by its number, so its name is stored once.
"""

from .dialect import name_digest
from .transactions import Transaction

# The number of a space that does not exist. No row has it.
_NOWHERE = 0
_HAS_ITEMS = " OR ".join(
    f"EXISTS (SELECT 1 FROM {table} WHERE space = spaces.number)"
    for table in ("artifacts INDEXED BY artifacts_by_time", "conversations", "documents")
)


class SpaceTable:
    def __init__(self, tx: Transaction) -> None:
        self._sql = tx.sql
        self._numbers: dict[str, int] = {}
        self._names: dict[int, str] = {}

    def number(self, name: str) -> int:
        """Return the space's number, or 0 if nothing was ever stored in it."""
        if name not in self._numbers:
            found = self._sql.run("SELECT number FROM spaces WHERE digest = ?", name_digest(name))
            (self._numbers[name],) = found.fetchone() or (_NOWHERE,)
            self._names[self._numbers[name]] = name
        return self._numbers[name]

    def ensure(self, name: str) -> int:
        """Return the space's number, and give it one if it has none."""
        if not self.number(name):
            values = name_digest(name), self._sql.texts.keep(name.encode())
            number = self._sql.insert("INSERT INTO spaces (digest, name) VALUES (?, ?)", *values)
            self._numbers[name] = number or _NOWHERE
        return self._numbers[name]

    def name(self, number: int) -> str:
        if number not in self._names:
            found = self._sql.run("SELECT TEXT_OF(name) FROM spaces WHERE number = ?", number)
            self._names[number] = found.fetchall()[0][0].decode()
        return self._names[number]

    def in_use(self) -> list[str]:
        """Return the names of the spaces that hold anything."""
        rows = self._sql.run(f"SELECT TEXT_OF(name) FROM spaces WHERE {_HAS_ITEMS}")
        return [name.decode() for (name,) in rows]

    def is_in_use(self, name: str) -> bool:
        holds = f"SELECT 1 FROM spaces WHERE number = ? AND ({_HAS_ITEMS})"
        return self._sql.run(holds, self.number(name)).fetchone() is not None

    def rename(self, old: str, new: str) -> None:
        """Give a space a name that no space has."""
        number = self._wipe_name(old)
        values = name_digest(new), self._sql.texts.keep(new.encode()), number
        self._sql.run("UPDATE spaces SET digest = ?, name = ? WHERE number = ?", *values)

    def delete(self, name: str) -> None:
        """Remove a space that has no items left."""
        number = self._wipe_name(name)
        for table in ("offers", "note_sightings"):
            self._sql.run(f"DELETE FROM {table} WHERE space = ?", number)
        self._sql.run("DELETE FROM spaces WHERE number = ?", number)

    def note_offer(self, space: str, artifact: str) -> None:
        """Note an attempt to share. Even a failed one can leave a copy, which outlasts the item."""
        offer = "INSERT INTO offers (space, artifact) VALUES (?, ?) ON CONFLICT DO NOTHING"
        self._sql.run(offer, self.ensure(space), artifact)

    def was_offered(self, space: str, artifact: str) -> bool:
        offer = "SELECT 1 FROM offers WHERE artifact = ? AND space = ?"
        return self._sql.run(offer, artifact, self.number(space)).fetchone() is not None

    def drop_offers(self, artifact: str) -> None:
        """Forget that any space shared the artifact, since its shared copy is gone."""
        self._sql.run("DELETE FROM offers WHERE artifact = ?", artifact)

    def sight(self, space: str, note: str, now: str, unless_since: str) -> bool:
        """Record the digest of a note and return True, unless it was recorded after that time."""
        return bool(
            self._sql.run(
                "INSERT INTO note_sightings (space, digest, at) VALUES (?, ?, ?)"
                " ON CONFLICT (space, digest) DO UPDATE SET at = excluded.at"
                " WHERE note_sightings.at <= ?",
                *(self.ensure(space), note, now, unless_since),
            ).rowcount
        )

    def unsight(self, space: str, note: str) -> None:
        unsight = "DELETE FROM note_sightings WHERE space = ? AND digest = ?"
        self._sql.run(unsight, self.number(space), note)

    def _wipe_name(self, name: str) -> int:
        number = self.number(name)
        rows = self._sql.run("SELECT name FROM spaces WHERE number = ?", number).fetchall()
        self._sql.texts.wipe(*(handle for (handle,) in rows))
        self._numbers.clear()
        self._names.clear()
        return number
