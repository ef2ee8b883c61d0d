"""Running the tables' statements on PostgreSQL."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import count

from ..dialect import EVERYTHING, Row, TermIndex, name_digest
from ..segmented_index import SegmentedIndex
from ..tables import ON_REQUEST
from ..vector_table import SearchIndex
from .layouts import Layout, check_format, qualified, request_for
from .posting_index import PostingIndex
from .session import CLOCK, Pending, Session

# Each write holds the lock on everything in shared mode, and then the one that it names.
_LOCK_ONE = f"""SELECT pg_advisory_xact_lock_shared($1), pg_advisory_xact_lock($2),
    {CLOCK}, (SELECT version FROM format)"""
_LOCK_ANOTHER = b"SELECT pg_advisory_xact_lock($1)"
# Transactions that notify commit one at a time, so none does unless a listener holds its lock.
_ANNOUNCE = b"""SELECT CASE WHEN pg_try_advisory_lock($1) THEN pg_advisory_unlock($1)
    ELSE pg_notify($2, $3) IS NULL END"""
_SERIALS = {"spaces": "number", "conversations": "number", "term_segments": "number"}


class InlineTexts:
    """`Texts` whose handles are the bytes themselves. They go with their row."""

    def keep(self, data: bytes) -> bytes:
        return data

    def wipe(self, *handles: bytes | None) -> None:
        pass


class PostgresSql:
    """An `Sql`, for one transaction on one layout. With a `lock` it is a write."""

    texts = InlineTexts()
    has_own_clock = True

    def __init__(self, session: Session, layout: Layout, lock: str | None) -> None:
        self.session, self.layout, self.agent = session, layout, layout.agent
        self._held = None if lock is None else {lock}
        self._locking: Pending | None = None
        self.indexed = Counter[str]()
        if lock is not None:
            # The exclusive lock on everything must come first, or two takers would deadlock.
            if lock == EVERYTHING:
                session.queue(_LOCK_ANOTHER, [self._key(lock)])
            keys = self._key(EVERYTHING), self._key(lock)
            self._locking = session.queue(_rewritten(_LOCK_ONE, layout.schema), keys)

    @property
    def terms(self) -> TermIndex:
        index = SegmentedIndex if self.layout.is_private else PostingIndex
        return SearchIndex(self, index(self))

    def run(self, statement: str, *values: object) -> Pending:
        return self.session.queue(_rewritten(statement, self.layout.schema), values)

    def scan(self, statement: str, *values: object) -> Iterator[Row]:
        return self.session.scan(_rewritten(statement, self.layout.schema), values)

    def insert(self, statement: str, *values: object) -> int | None:
        return self.insert_all(statement, [values])[0]

    def insert_all(self, statement: str, rows: Iterable[Sequence[object]]) -> list[int | None]:
        returning = f"{statement} RETURNING {_SERIALS.get(statement.split()[2], 'seq')}"
        asked = [self.run(returning, *values) for values in rows]
        return [next((number for (number,) in added), None) for added in asked]

    def lock(self, name: str) -> None:
        if self._held is not None and name not in self._held:
            self._held.add(name)
            self.session.queue(_LOCK_ANOTHER, [self._key(name)])

    def now(self, *, after_lock: bool = True) -> datetime:
        if after_lock:
            self._await_lock()
        return self.session.now()

    def listing(self, values: Iterable[int] | Iterable[str]) -> str:
        quoted = (
            str(v)
            if isinstance(v, int)
            else '"' + v.replace("\\", "\\\\").replace('"', '\\"') + '"'
            for v in values
        )
        return f"{{{','.join(quoted)}}}"

    def announce(self, topic: str) -> None:
        schema = self.layout.schema
        self.session.queue(_ANNOUNCE, [listening_key(schema), schema, name_digest(topic).hex()])

    def owe_scrub(self) -> None:
        """The server's log is out of reach."""

    def commit(self) -> None:
        self._await_lock()
        self.session.commit()

    def _await_lock(self) -> None:
        if self._locking:
            ((*_, time, version),), self._locking = self._locking.fetchall(), None
            self.session.server.clock.set(time)
            check_format(version)

    def _key(self, name: str) -> int:
        return lock_key(self.layout.schema, name)


def listening_key(schema: str) -> int:
    """Return the lock that each listener for a schema holds, in shared mode."""
    return lock_key(schema, "", "listening")


@lru_cache(maxsize=256)
def lock_key(*names: str) -> int:
    """Return the number of an advisory lock."""
    return int.from_bytes(name_digest(*names)[:8], signed=True)


def _with_request(hint: re.Match[str]) -> str:
    request = f"{request_for(hint[1])} AND " if hint[1] in ON_REQUEST else ""
    return f"{hint[2]} WHERE {request}"


@lru_cache(maxsize=2_000)
def _rewritten(statement: str, schema: str) -> bytes:
    places = count(1)
    statement = re.sub(r"TEXT_OF\((\w+)\)", r"\1", statement)
    statement = re.sub(r" INDEXED BY (\w+)(.*?) WHERE ", _with_request, statement)
    # As an array, a subquery's rows are looked up one by one, however small the table once was.
    statement = re.sub(r" IN (\(SELECT (?:[^()]|\([^()]*\))*\))", r" = ANY(ARRAY\1)", statement)
    statement = re.sub(r"instr\((\w+), \?\)", r"position(? IN \1)", statement)
    return qualified(re.sub(r"\?", lambda _: f"${next(places)}", statement), schema).encode()
