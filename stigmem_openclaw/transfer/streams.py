"""Moving a whole database out to a file and back in, with flat memory."""

import io
import sqlite3
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import IO

from ..database import Database
from ..errors import OpenClawInputError
from ..facts.model import Fact
from ..facts.writer import Writer
from ..memory import artifacts, documents, turns
from ..memory.api import Memory
from ..stores import embedded
from ..stores.embedded import EmbeddedStore
from . import Progress, lines
from .carry import carry

_BATCH = 1_000
_TABLES = ("facts", "artifacts", "turns", "documents")


def export(database: Database, file: IO[bytes], progress: Progress) -> dict[str, int]:
    _check_binary(file)
    counts: Counter[str] = Counter()

    def counted(records: Iterator[lines.Record], total: int) -> Iterator[lines.Record]:
        for done, record in enumerate(records, 1):
            counts[lines.kind_of(record)] += 1
            progress("exporting", done, total)
            yield record

    with database.reading() as db:
        total = sum(db.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in _TABLES)
        private = (artifacts.stream(db), turns.stream(db), documents.stream(db))
        lines.write(file, counted(chain(embedded.stream(db), *private), total))
    return dict(counts)


def import_(
    database: Database, memory: Memory, writer: Writer, file: IO[bytes], progress: Progress
) -> dict[str, int]:
    """Private records always go to `database`. Facts for a node are first gathered on disk."""
    _check_binary(file)
    if isinstance(writer.store, EmbeddedStore):
        return _load(database, memory, writer.store, file, progress)
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Database(Path(folder) / "staging.db")) as staging,
    ):
        counts = _load(database, memory, EmbeddedStore(staging, writer.source), file, progress)
        return counts | carry(staging, writer, progress)


def _check_binary(file: object) -> None:
    if isinstance(file, str | Path | io.TextIOBase):
        raise OpenClawInputError("file must be a file that is open in binary mode")


def _load(
    database: Database, memory: Memory, store: EmbeddedStore, file: IO[bytes], progress: Progress
) -> dict[str, int]:
    """Check the whole file first when it can be read twice, so that a bad one changes nothing."""
    total = None
    if file.seekable():
        start, total = file.tell(), 0
        for total, _ in enumerate(lines.read(file), 1):
            progress("checking", total, None)
        file.seek(start)
    counts: Counter[str] = Counter()
    records = lines.read(file)
    for first in records:
        with database.writing() as db, store.atomic():
            for number, record in chain([first], islice(records, _BATCH)):
                try:
                    _restore(db, memory, store, record)
                except (OpenClawInputError, sqlite3.IntegrityError, UnicodeError) as error:
                    raise OpenClawInputError(f"line {number}: {error}") from None
                counts[lines.kind_of(record)] += 1
        progress("importing", counts.total(), total)
    return dict(counts)


def _restore(
    db: sqlite3.Connection, memory: Memory, store: EmbeddedStore, record: lines.Record
) -> None:
    if isinstance(record, Fact):
        store.restore(record)
    elif isinstance(record, documents.Document):
        documents.restore(db, record)
    else:
        memory.restore(record)
