"""Transactions, and how long jobs are cut into short ones.

No transaction waits for a pipe, the network or a caller's code. That is what keeps one process from
holding up the others, and what lets a fork wait for those in flight.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from .. import clock
from .dialect import Dialect, Sql

if TYPE_CHECKING:
    from .artifact_table import ArtifactTable
    from .conversation_table import ConversationTable
    from .document_table import DocumentTable
    from .fact_table import FactTable
    from .key_table import KeyTable
    from .outbox_table import OutboxTable
    from .space_table import SpaceTable
    from .turn_table import TurnTable
    from .vector_table import VectorTable
    from .work_table import WorkTable

T = TypeVar("T")

_SLICE_SECONDS = 0.04
# Longer than a waiting writer's longest pause, so that it cannot miss its turn.
_REST_SECONDS = 0.005
_PAGE_ROWS = 500
_PAGE_BYTES = 500_000


class Placed(NamedTuple, Generic[T]):
    """An item, its `place` in its table or file, and roughly how many bytes it has."""

    place: int
    size: int
    item: T


# The module and the class of each table. Each is imported on first use, for a quick start.
_TABLES = {
    "facts": ("fact_table", "FactTable"),
    "work": ("work_table", "WorkTable"),
    "keys": ("key_table", "KeyTable"),
    "spaces": ("space_table", "SpaceTable"),
    "conversations": ("conversation_table", "ConversationTable"),
    "artifacts": ("artifact_table", "ArtifactTable"),
    "turns": ("turn_table", "TurnTable"),
    "documents": ("document_table", "DocumentTable"),
    "vectors": ("vector_table", "VectorTable"),
    "outbox": ("outbox_table", "OutboxTable"),
}

TABLE_MODULES = [f"storage.{module}" for module, _ in _TABLES.values()]


class Transaction:
    """The tables, inside one transaction."""

    facts: "FactTable"
    work: "WorkTable"
    keys: "KeyTable"
    spaces: "SpaceTable"
    conversations: "ConversationTable"
    artifacts: "ArtifactTable"
    turns: "TurnTable"
    documents: "DocumentTable"
    vectors: "VectorTable"
    outbox: "OutboxTable"

    def __init__(self, sql: Sql) -> None:
        self.sql = sql
        # What to call once a write is committed, and others can see it.
        self.afterwards: set[Callable[[], object]] = set()

    def stamp(self) -> str:
        """Return the present by the database's clock."""
        return clock.stamp(self.sql.now())

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> object:
            if name not in _TABLES:
                raise AttributeError(name)
            table = self.__dict__[name] = _table_class(name)(self)
            return table


@cache
def _table_class(name: str) -> Callable[[Transaction], object]:
    module, class_name = _TABLES[name]
    found: type = getattr(import_module(f".{module}", __package__), class_name)
    return found


class Storage:
    """One database, which threads and processes may share. Transactions do not nest."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        # Is told how many rows each committed write has added to each shelf of the index.
        self.on_indexed: Callable[[Storage, Mapping[str, int]], object] | None = None

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """See the database as it is at one moment. No writer holds a reader up."""
        with self.dialect.transaction(None) as sql:
            yield Transaction(sql)

    @contextmanager
    def glance(self) -> Iterator[Transaction]:
        """Read with fewer round trips. Each statement may see a later moment than the last."""
        with self.dialect.glance() as sql:
            yield Transaction(sql)

    def stamp(self) -> str:
        """Return the present by the database's clock. Inside a transaction, use `tx.stamp`."""
        return clock.stamp(self.dialect.now())

    @contextmanager
    def write(self, *, lock: str, waits: bool = True) -> Iterator[Transaction]:
        """Change it, all or nothing and durably. `lock` names the entity or space being changed.

        Unless it `waits`, it fails if another writer is in the way for more than a moment.
        """
        with self.dialect.transaction(lock, waits=waits) as sql:
            yield (tx := Transaction(sql))
        for call in tx.afterwards:
            call()
        if sql.indexed and self.on_indexed:
            self.on_indexed(self, sql.indexed)

    def write_in_slices(self, step: Callable[[Transaction], object], *, lock: str) -> None:
        """Call `step` until it returns false, and let other writers in every few moments."""
        while True:
            with self.write(lock=lock) as tx:
                end = time.monotonic() + _SLICE_SECONDS
                while (more := step(tx)) and time.monotonic() < end:
                    pass
            if not more:
                return
            time.sleep(_REST_SECONDS)

    def read_in_pages(
        self, after: Callable[[Transaction, int], Iterable[Placed[T]]]
    ) -> Iterator[T]:
        """Yield a whole table, with no transaction open while the caller has an item."""
        place = -1
        while True:
            with self.read() as tx:
                rows = page(after(tx, place))
            if not rows:
                return
            place = rows[-1].place
            yield from [row.item for row in rows]


def page(rows: Iterable[Placed[T]]) -> list[Placed[T]]:
    """Take as many rows as are quick to handle and light to hold."""
    taken, size = [], 0
    for row in rows:
        taken.append(row)
        size += row.size
        if len(taken) >= _PAGE_ROWS or size >= _PAGE_BYTES:
            break
    return taken
