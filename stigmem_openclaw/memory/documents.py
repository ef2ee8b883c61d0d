"""JSON documents filed under a namespace and a key. They are never sent to a node."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from ..errors import OpenClawInputError
from ..storage import Transaction
from ..text import checks
from ..text.blending import FLOOR, Blend, Nearness
from ..text.matching import matches
from ..text.scoring import newer_first, term_counts, top, totals
from .intake import Intake, unrevealing
from .model import Document, Namespace

if TYPE_CHECKING:
    from ..meaning.question import Question

_DEPTH = 100
_SHORTLIST = 200
# Of this many best hits the time is read, to put the newer of near-equal ones first.
_LEADING = 30


class Prepared(NamedTuple):
    """A document with its terms, which can take seconds to find and so precede the transaction."""

    document: Document
    counts: Mapping[str, int]


def new_document(
    intake: Intake,
    space: str,
    namespace: Sequence[str],
    key: str,
    value: Mapping[str, Any],
    now: str,
) -> Document:
    """Return a checked and redacted document, which is not stored yet."""
    if not namespace:
        raise OpenClawInputError("a namespace needs at least one label")
    if not isinstance(value, Mapping):
        raise OpenClawInputError(f"value must be a mapping, not {type(value).__name__}")
    return Document(
        namespace=labels(namespace),
        key=checked_key(key),
        value=intake.data("value", value),
        created_at=now,
        updated_at=now,
        space=space,
    )


def prepared(document: Document) -> Prepared:
    return Prepared(document, term_counts(document.searchable))


def labels(namespace: Sequence[str]) -> Namespace:
    """Return a namespace as it is stored."""
    if isinstance(namespace, str):
        raise OpenClawInputError("a namespace is a tuple of labels, such as ('users', 'u1')")
    listed = checks.items("namespace", namespace, _DEPTH)
    return tuple(_name("a namespace label", label) for label in listed)


def checked_key(key: object) -> str:
    """Return a key as it is stored."""
    return _name("key", key)


def newest(
    tx: Transaction, space: str, prefix: Namespace, having: str | None
) -> Iterator[Document]:
    """Yield the documents in a namespace and below it, the last written first.

    Those whose value does not have the string `having` may be left out, which saves reading them.
    """
    return tx.documents.at(space, prefix, tx.documents.newest(space, prefix, having), {}, having)


def best(
    tx: Transaction,
    space: str,
    prefix: Namespace,
    query: str,
    having: str | None,
    question: "Question | None",
) -> Iterator[Document]:
    """Yield those of them that share a word with the query, or its meaning, best first."""
    few = tx.documents.few_under(space, prefix)
    shelf, seen = tx.documents.shelf(space, few), set[int]()
    matched = matches(shelf, query)
    near = question.on(tx, tx.documents.shelf_name(space), few) if question else None
    # Most callers want only the first few, which spares scoring every match of a common word.
    for needed in (_SHORTLIST, None):
        scores = totals(matched, needed)
        rows = top(scores, needed or len(scores))
        is_all = len(rows) < _SHORTLIST
        by_time: Callable[..., dict[int, float]] = partial(newer_first, matched=matched)
        if near:
            blend, nearest = Blend(query, matched, shelf), near.rows(needed)
            cosines = {row: Nearness(c) for row, c in near.cosines({*rows, *nearest}).items()}
            # The nearest rows may be another namespace's, so they set no standard.
            scores = blend.scores({row: scores[row] for row in rows}, cosines, FLOOR)
            rows = top(scores, len(scores))
            is_all, by_time = is_all and len(nearest) < _SHORTLIST, blend.newer_first
        rows = [row for row in rows if row not in seen][: None if is_all else needed]
        if needed and len(rows) > 1:
            times = tx.documents.times(rows[:_LEADING])
            scores |= by_time({r: scores[r] for r in times}, time_of=times.__getitem__)
            rows.sort(key=scores.__getitem__, reverse=True)
        yield from tx.documents.at(space, prefix, rows, scores, having)
        if is_all:
            return
        seen.update(rows)


def merge(tx: Transaction, imported: Prepared) -> None:
    """Take in an imported document. The later write wins."""
    document = imported.document
    old = tx.documents.get(document.space, document.namespace, document.key)
    if old is None or old.updated_at < document.updated_at:
        tx.documents.put(*imported)


def _name(what: str, value: object) -> str:
    """White space counts here: were "u1 " read as "u1", two users could share a namespace."""
    return unrevealing(checks.text(what, value, checks.NAME_BYTES, blank=True))
