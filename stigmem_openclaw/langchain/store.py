"""LangGraph's long-term store, on the documents of one space."""

import asyncio
import json
import sys
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from attrs import evolve
from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    get_text_at_path,
)

from .. import clock
from ..errors import OpenClawInputError
from ..memory import documents
from ..memory.api import space_of
from ..memory.documents import Prepared
from ..memory.intake import Intake
from ..memory.model import DEFAULT_SPACE, OWN_NAMESPACES, Document, Namespace, json_text
from ..storage import Transaction
from ..text import checks
from .binding import Adapter, memory_of
from .filters import namespace_test, required_strings, value_test

if TYPE_CHECKING:
    from ..meaning.question import Question

T = TypeVar("T")
Index = Literal[False] | list[str] | None


class StigmemStore(BaseStore):
    """A durable store whose `query=` search goes by words, and by meaning if there is a model.

    Args:
        adapter: The adapter in whose database the items are kept.
        space: The space of working memory that holds them.
        index: The default for `put`: field paths, False for none, or None for the whole value.
        include_unmatched: Whether the items that do not match a query follow those that do.
        redaction: If false, secrets in values are stored as they are.

    Raises:
        OpenClawInputError: An argument is malformed. So does any operation that is.
    """

    def __init__(
        self,
        adapter: Adapter,
        *,
        space: str = DEFAULT_SPACE,
        index: Index = None,
        include_unmatched: bool = False,
        redaction: bool = True,
    ) -> None:
        memory = memory_of(adapter, space)
        self._storage, self._space = space_of(memory).storage, memory.name
        self._meaning = space_of(memory).meaning
        self._paths = _paths(index)
        self._include_unmatched = include_unmatched
        self._intake = Intake(redaction)

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """Run as one transaction. As in LangGraph's stores, reads see none of its writes.

        Args:
            ops: LangGraph's get, put, search and list operations.

        Returns:
            A result for each, in order.

        Raises:
            OpenClawStoreError: The database failed, and nothing was written.
        """
        ops = list(ops)
        writes = {(tuple(op.namespace), op.key): op for op in ops if isinstance(op, PutOp)}
        drafts = [self._draft(op) for op in writes.values() if op.value is not None]
        doomed = [_name(op) for op in writes.values() if op.value is None]
        questions = [self._question(op) for op in ops]
        is_one_get = len(ops) == 1 and isinstance(ops[0], GetOp)
        read = self._storage.glance if is_one_get else self._storage.read
        with self._storage.write(lock=self._space) if writes else read() as tx:
            results = [self._read(tx, *asked) for asked in zip(ops, questions, strict=True)]
            for draft in drafts:
                tx.documents.put(*draft)
            if erased := doomed and tx.documents.delete(self._space, doomed):
                tx.sql.owe_scrub()
        if erased:
            self._storage.dialect.scrub()
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        """As `batch`, on a thread."""
        return await asyncio.to_thread(self.batch, list(ops))

    def _draft(self, op: PutOp) -> Prepared:
        if op.ttl is not None:
            raise NotImplementedError("TTL is not supported by StigmemStore: set ttl=None")
        value: Any = op.value
        now = self._storage.stamp()
        draft = documents.new_document(self._intake, self._space, *_name(op), value, now)
        paths = self._paths if op.index is None else _paths(op.index)
        if paths is None:
            return documents.prepared(draft)
        found = (text for path in paths for text in get_text_at_path(draft.value, path))
        return documents.prepared(evolve(draft, indexed="\n".join(map(_unquoted, found))))

    def _question(self, op: Op) -> "Question | None":
        """The model runs before the transaction begins."""
        query = checks.query(op.query or "") if isinstance(op, SearchOp) else ""
        if question := self._meaning.ask(query) if query else None:
            question.catch_up(self._storage, lambda tx: [tx.documents.shelf_name(self._space)])
        return question

    def _read(self, tx: Transaction, op: Op, question: "Question | None") -> Result:
        if isinstance(op, GetOp):
            found = tx.documents.get(self._space, *_name(op))
            return Item(**_fields(found)) if found else None
        if isinstance(op, SearchOp):
            passes = value_test(op.filter)
            hits = (hit for hit in self._candidates(tx, op, question) if passes(hit.value))
            return [SearchItem(**_fields(hit), score=hit.score) for hit in _page(hits, op)]
        if isinstance(op, ListNamespacesOp):
            return self._namespaces(tx, op)
        if not isinstance(op, PutOp):
            raise OpenClawInputError(f"{type(op).__name__} is not a store operation")
        return None

    def _candidates(
        self, tx: Transaction, op: SearchOp, question: "Question | None"
    ) -> Iterator[Document]:
        query, seen = checks.query(op.query or ""), set()
        prefix = documents.labels(op.namespace_prefix)
        having = max(required_strings(op.filter), key=len, default=None)
        for hit in (
            documents.best(tx, self._space, prefix, query, having, question) if query else ()
        ):
            seen.add((hit.namespace, hit.key))
            yield hit
        if not query or self._include_unmatched:
            rest = documents.newest(tx, self._space, prefix, having)
            yield from (
                h
                for h in rest
                if h.namespace not in OWN_NAMESPACES and (h.namespace, h.key) not in seen
            )

    def _namespaces(self, tx: Transaction, op: ListNamespacesOp) -> list[Namespace]:
        tests = [namespace_test(condition) for condition in op.match_conditions or ()]
        depth = None if op.max_depth is None else _size("max_depth", op.max_depth)
        stored = set(tx.documents.namespaces(self._space, _fixed_prefix(op))) - {*OWN_NAMESPACES}
        found = {name[:depth] for name in stored if all(test(name) for test in tests)}
        return _page(sorted(found), op)


def _name(op: GetOp | PutOp) -> tuple[Namespace, str]:
    if tuple(op.namespace) in OWN_NAMESPACES:
        raise OpenClawInputError(f"the namespace {op.namespace} is the library's own")
    return documents.labels(op.namespace), documents.checked_key(op.key)


def _fixed_prefix(op: ListNamespacesOp) -> Namespace:
    """Return labels that every listed namespace begins with, so that no other is looked at."""
    paths = (c.path for c in op.match_conditions or () if c.match_type == "prefix")
    return documents.labels([*takewhile(lambda label: label != "*", next(paths, ()))])


def _paths(index: Index) -> list[str] | None:
    if index is None:
        return None
    listed = [] if index is False else checks.items("index", index)
    return [checks.name("a field path in index", path) for path in listed]


def _unquoted(text: str) -> str:
    """A path to a list or an object gives JSON, whose escapes would join the words around them."""
    try:
        return json_text(json.loads(text)) if text.startswith(("[", "{")) else text
    except (RecursionError, ValueError):
        return text


def _fields(found: Document) -> dict[str, Any]:
    return {
        "namespace": found.namespace,
        "key": found.key,
        "value": found.value,
        "created_at": clock.parse(found.created_at),
        "updated_at": clock.parse(found.updated_at),
    }


def _page(found: Iterable[T], op: SearchOp | ListNamespacesOp) -> list[T]:
    offset, limit = _size("offset", op.offset), _size("limit", op.limit)
    return list(islice(islice(found, offset, None), limit))


def _size(what: str, value: object) -> int:
    if not isinstance(value, int) or value < 0:
        raise OpenClawInputError(f"{what} must be a whole number, 0 or more")
    return min(value, sys.maxsize)
