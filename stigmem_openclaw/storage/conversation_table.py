"""The conversations of each space. One is kept for as long as a turn or an artifact is in it."""

from collections.abc import Set

from ..memory.model import POSITIONS
from .dialect import name_digest
from .transactions import Transaction


class ConversationTable:
    def __init__(self, tx: Transaction) -> None:
        self._sql, self._spaces = tx.sql, tx.spaces
        self._located: dict[int, tuple[str, str]] = {}

    def number(self, space: str, name: str) -> int | None:
        row = self._sql.run(
            "SELECT number FROM conversations WHERE space = ? AND digest = ?",
            *(self._spaces.number(space), name_digest(name)),
        ).fetchone()
        if row is None:
            return None
        self._located[row[0]] = space, name
        return int(row[0])

    def ensure(self, space: str, name: str) -> int:
        """Return the conversation's number, and give it one if it has none."""
        number = self.number(space, name) or self._sql.insert(
            "INSERT INTO conversations (space, digest, name) VALUES (?, ?, ?)",
            *(self._spaces.ensure(space), name_digest(name), self._sql.texts.keep(name.encode())),
        )
        assert number is not None
        return number

    def locate(self, number: int) -> tuple[str, str]:
        """Return a conversation's space and name."""
        if number not in self._located:
            self.look_up({number})
        return self._located[number]

    def look_up(self, numbers: Set[int]) -> None:
        """Read several conversations at once, which `locate` will be asked for."""
        select = "SELECT number, space, TEXT_OF(name) FROM conversations WHERE number = ANY(?)"
        for number, space, name in self._sql.run(select, self._sql.listing(numbers)).fetchall():
            self._located[number] = self._spaces.name(space), name.decode()

    def names(self, space: str) -> list[str]:
        """Return the names of a space's conversations, in the order in which they began."""
        select = "SELECT TEXT_OF(name) FROM conversations WHERE space = ? ORDER BY number"
        return [name.decode() for (name,) in self._sql.run(select, self._spaces.number(space))]

    def drop_if_empty(self, space: str, name: str) -> None:
        empty = self._sql.run(
            "SELECT number, name FROM conversations WHERE space = ? AND digest = ?"
            " AND NOT EXISTS (SELECT 1 FROM artifact_links AS link WHERE kind = 'conversations'"
            "   AND link.space = conversations.space AND target = digest)"
            " AND NOT EXISTS (SELECT 1 FROM turns"
            f"  WHERE place >= number * {POSITIONS} AND place < (number + 1) * {POSITIONS})",
            *(self._spaces.number(space), name_digest(name)),
        )
        for number, handle in empty.fetchall():
            self._sql.texts.wipe(handle)
            self._sql.run("DELETE FROM conversations WHERE number = ?", number)
            self._located.pop(number, None)
