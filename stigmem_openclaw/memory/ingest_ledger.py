"""What each ingested file had when it was last read: ids and digests, and none of its text.

An item that is listed here but is not stored was forgotten, so it is not brought back. An entry is
a document of its space, and so is exported, renamed and erased with it.
"""

from collections.abc import Mapping

from attrs import asdict, evolve, field, frozen

from ..facts.model import digest
from ..forgotten import Forgotten
from ..storage import Transaction
from . import documents
from .model import LEDGER, Document
from .space import Space


@frozen(kw_only=True)
class Entry:
    """One file's last reading.

    Attributes:
        path: Its real path, after redaction.
        digest: Of its bytes and of how they were read. Empty if it has to be read again.
        items: The id of each item, with a checksum of its headings and dates.
        unsettled: The ids that a run set out to add, change or drop, until it has finished.
        conversation: For a log, the name of the conversation of messages that name none.
    """

    path: str
    digest: str = ""
    items: Mapping[str, int] = field(factory=dict)
    unsettled: list[str] = field(factory=list)
    conversation: str | None = None


def key_of(path: object) -> str:
    """Return the key of a real path's entry."""
    return digest(str(path))[:32]


def read(space: Space, having: str | None = None) -> dict[str, Entry]:
    """Return a space's entries by their keys. Those without the id `having` may be left out."""
    with space.storage.read() as tx:
        found = list(documents.newest(tx, space.name, LEDGER, having))
    return {document.key: Entry(**document.value) for document in found}


def write(space: Space, key: str, entry: Entry, tx: Transaction) -> None:
    """Store an entry. One that lists nothing is removed."""
    if not entry.items and not entry.unsettled:
        tx.documents.delete(space.name, [(LEDGER, key)])
        return
    document = Document.own(space.name, LEDGER, key, asdict(entry, recurse=False), tx.stamp())
    tx.documents.put(document, {})


def with_files(space: Space, forgotten: Forgotten) -> Forgotten:
    """Add the ingested files that have an erased item's text to the copies that remain."""
    only = forgotten.erased[0] if len(forgotten.erased) == 1 else None
    entries = read(space, only).values()
    paths = sorted(e.path for e in entries if any(id_ in e.items for id_ in forgotten.erased))
    return evolve(forgotten, remains=(*forgotten.remains, *(f"file: {path}" for path in paths)))
