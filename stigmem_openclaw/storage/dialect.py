"""All that one kind of database supplies. The tables' code is written once, on top of this.

Statements are plain SQL with `?` for each value, and these forms that a dialect rewrites:

    TEXT_OF(column)     the bytes behind a handle from `Texts.keep`
    column = ANY(?)     whether the column is among the values from `Sql.listing`
    instr(bytes, ?)     where the value is in the bytes, from 1, or 0
    INDEXED BY index    which index to use. Those in `tables.ON_REQUEST` are used only then
    FOR UPDATE          with or without SKIP LOCKED; dropped where there is one writer at a time

A database may be across a network. So code runs all the statements that it can before it reads the
result of any, and a dialect sends those together.
"""

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from functools import lru_cache
from typing import Any, Protocol

from ..text.scoring import Shelf

# What a column holds in place of a user's text. Only the dialect knows what it is.
Handle = Any
Row = tuple[Any, ...]
# The lock that excludes every other write. No entity or space has this name.
EVERYTHING = ""
# Nobody announces that a lease has run out, so a watcher looks for itself this often.
LONGEST_PAUSE = 0.5
BRIEF_WAIT = 0.05


class Rows(Protocol):
    """The result of a statement. Reading it waits for the database."""

    @property
    def rowcount(self) -> int: ...

    def __iter__(self) -> Iterator[Row]: ...

    def fetchone(self) -> Row | None: ...

    def fetchall(self) -> list[Row]: ...


class Texts(Protocol):
    """Where every byte of users' text is kept, so that it can be erased."""

    def keep(self, data: bytes) -> Handle:
        """Store bytes, and return what a column holds for them."""

    def wipe(self, *handles: Handle | None) -> None:
        """Destroy bytes whose row is going, or no longer needs them."""


class TermIndex(Protocol):
    """Finds rows by their search terms. Each named shelf of it is searched and ranked alone."""

    # The SQL condition for those rows of `term_entries` that can be found.
    is_live: str

    def add(self, shelf: str, row: int, counts: Mapping[str, int]) -> None:
        """Index a row under terms, each with how often it occurs."""

    def remove(self, shelf: str, rows: Collection[int]) -> None:
        """Forget rows, and leave none of their terms behind. Unknown rows are passed over."""

    def retire(self, shelf: str, row: int) -> None:
        """Stop finding a row. Its terms may stay in the database until `remove`."""

    def whole(self, shelf: str) -> Shelf:
        """Open a shelf for searching."""

    def among(self, shelf: str, rows: Collection[int]) -> Shelf:
        """Open only these rows of a shelf, at a cost that does not depend on the others."""


class Sql(Protocol):
    """A connection that is inside a transaction."""

    # Whether `now` is the database's own, so that it is the same for every writer.
    has_own_clock: bool
    # How many rows this transaction has added to each shelf of `terms`.
    indexed: Counter[str]

    @property
    def texts(self) -> Texts: ...

    @property
    def terms(self) -> TermIndex: ...

    @property
    def agent(self) -> str | None:
        """The one agent as which the database lets this connection write, or None for any."""

    def run(self, statement: str, *values: object) -> Rows:
        """Run one statement. Its failure may be raised by a later call, or by the commit."""

    def scan(self, statement: str, *values: object) -> Iterable[Row]:
        """Run a query that may have very many rows, and fetch about as many as are read."""

    def insert(self, statement: str, *values: object) -> int | None:
        """Run an INSERT, and return the new row's number; None if a conflict left it out."""

    def insert_all(self, statement: str, rows: Iterable[Sequence[object]]) -> list[int | None]:
        """As `insert`, for each of several sets of values."""

    def lock(self, name: str) -> None:
        """Exclude from now on the writes that name this too. In a read it does nothing."""

    def announce(self, topic: str) -> None:
        """Wake whoever is watching a topic, once this write is committed."""

    def now(self, *, after_lock: bool = True) -> datetime:
        """Return the database's time. In a write, that is after the lock's last holder's.

        Without `after_lock` it may be before, which saves waiting for the database.
        """

    def listing(self, values: Iterable[int] | Iterable[str]) -> object:
        """Return the value for the `?` in `= ANY(?)`."""

    def owe_scrub(self) -> None:
        """Note that this transaction erases text, which the database's log may still hold."""


class Dialect(Protocol):
    """One database. Every method raises OpenClawStoreError when it fails."""

    # Where it is, for people. It has no password.
    location: str
    # False for one that has only the tables of working memory.
    holds_facts: bool

    def transaction(self, lock: str | None, *, waits: bool = True) -> AbstractContextManager[Sql]:
        """Begin a read, or with a `lock` a write, which excludes other writes that name it.

        Unless it `waits`, a write fails if it cannot have its lock within `BRIEF_WAIT`.
        """

    def glance(self) -> AbstractContextManager[Sql]:
        """Begin a read that need not be of one moment, and that cannot `scan`."""

    def now(self) -> datetime:
        """Return the database's time, which all of its clients agree on."""

    def watch(self, topic: str) -> AbstractContextManager[Callable[[float], None]]:
        """Yield a function that pauses up to so many seconds, or until the topic may have news.

        Its first call returns at once. No pause lasts longer than `LONGEST_PAUSE`.
        """

    def scrub(self) -> list[str]:
        """Clear erased text out of the log, and return a line for any that has to stay for now."""

    def try_lock(self, name: str) -> AbstractContextManager[bool]:
        """Yield whether a lock outside any transaction was free, and if so hold it."""

    def size(self) -> int:
        """Return the bytes that it takes on disk."""

    def describe(self, agent: str) -> dict[str, Any]:
        """Return its `kind` and `location`, and an agent's `identity` and `permissions`."""

    def close(self) -> None: ...


def may_write_as(sql: Sql, source: str | None) -> bool:
    """Whether the database lets a connection write, and change, what is this agent's."""
    return sql.agent is None or sql.agent == source


@lru_cache(maxsize=256)
def name_digest(*names: str) -> bytes:
    """Return what an index holds in place of a name, or of several that belong together."""
    joined = "".join([f"{len(name)}:{name}" for name in names])
    return hashlib.blake2b(joined.encode(errors="surrogatepass"), digest_size=16).digest()
