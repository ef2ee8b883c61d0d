"""JSON documents filed under a namespace and a key. They are never sent to a node."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..errors import OpenClawInputError
from ..storage import Transaction
from ..text import checks
from ..text.matching import matches
from ..text.scoring import newer_first, term_counts, top, totals
from .intake import Intake, unrevealing
from .model import Document, Namespace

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
    tx: Transaction, space: str, prefix: Namespace, query: str, having: str | None
) -> Iterator[Document]:
    """Yield those of them that share a word with the query, best first."""
    matched, seen = matches(tx.documents.shelf(space, prefix), query), 0
    # Most callers want only the first few, which spares scoring every match of a common word.
    for needed in (_SHORTLIST, None):
        scores = totals(matched, needed)
        rows = top(scores, needed or len(scores))[seen:]
        if needed and len(rows) > 1:
            times = tx.documents.times(rows[:_LEADING])
            scores |= newer_first({row: scores[row] for row in times}, matched, times.__getitem__)
            rows.sort(key=scores.__getitem__, reverse=True)
        yield from tx.documents.at(space, prefix, rows, scores, having)
        if (seen := len(rows)) < _SHORTLIST:
            return


def merge(tx: Transaction, imported: Prepared) -> None:
    """Take in an imported document. The later write wins."""
    document = imported.document
    old = tx.documents.get(document.space, document.namespace, document.key)
    if old is None or old.updated_at < document.updated_at:
        tx.documents.put(*imported)


def _name(what: str, value: object) -> str:
    """White space counts here: were "u1 " read as "u1", two users could share a namespace."""
    return unrevealing(checks.text(what, value, checks.NAME_BYTES, blank=True))
