"""Export and import, as streams. Neither holds a lock while it waits for its file."""

import io
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, groupby, islice, starmap
from pathlib import Path
from typing import IO

from attrs import evolve

from .errors import OpenClawInputError
from .facts.model import Fact, UsedKey
from .formats import export_lines
from .formats.export_lines import Record, kind_of
from .memory import documents
from .memory.documents import Prepared
from .memory.intake import Intake
from .memory.model import TEAM_SPACE, Artifact, Document, Turn
from .memory.records import Records
from .memory.space import Space
from .storage import EVERYTHING, Storage, Transaction
from .storage.dialect import may_write_as
from .storage.transactions import Placed, page
from .stores import Progress, Store
from .stores.sql_transaction import unrecorded_failures

_SHARED_KINDS = ("fact", "key", "shared_artifact")
_FACTS_AT_ONCE = 25

Step = Callable[[Transaction], object]


def export(store: Store, private: Storage, file: IO[bytes], progress: Progress) -> dict[str, int]:
    """Write the store's shared records and all of working memory, and count them by kind."""
    _check_binary(file)
    shared = store.sending(private)
    tables = [(shared, "facts"), (shared, "keys")] if shared.dialect.holds_facts else []
    tables += [(storage, "artifacts") for storage in dict.fromkeys((shared, private))]
    tables += [(private, "turns"), (private, "documents")]
    total = 0
    for storage, table in tables:
        with storage.glance() as tx:
            total += getattr(tx, table).count()

    def records_of(storage: Storage, table: str) -> Iterator[Record]:
        # A file that is in use for one of the two can still hold the other, from an earlier time.
        for record in storage.read_in_pages(lambda tx, place: getattr(tx, table).after(place)):
            if storage is (shared if kind_of(record) in _SHARED_KINDS else private):
                yield record
        if table == "facts":
            with storage.read() as tx:
                failures = list(unrecorded_failures(tx))
            yield from failures

    def records() -> Iterator[Record]:
        for done, record in enumerate(chain.from_iterable(starmap(records_of, tables)), 1):
            progress("exporting", done, max(done, total))
            yield record

    return export_lines.write(file, records())


def import_(store: Store, private: Space, file: IO[bytes], progress: Progress) -> dict[str, int]:
    """Put an export's shared records in the store, and the rest in working memory.

    A file that can be read twice is checked whole first, so that a bad one changes nothing.
    """
    _check_binary(file)
    total = None
    if file.seekable():
        start, total = file.tell(), 0
        for total, _ in enumerate(_checked(file), 1):
            progress("checking", total, None)
        file.seek(start)
    counts: dict[str, int] = {}
    lines, left_out = _checked(file), list[str]()
    with store.receiving(counts, progress) as shared:
        while batch := page(lines):
            by_storage: dict[Storage, list[Placed[Record]]] = {}
            for line in batch:
                kind = kind_of(line.item)
                counts[kind] = counts.get(kind, 0) + 1
                target = shared if kind in _SHARED_KINDS else private.storage
                by_storage.setdefault(target, []).append(line)
            for target, its_lines in by_storage.items():
                _store(target, deque(_steps(its_lines, private, left_out)))
            progress("importing", sum(counts.values()), total)
    return counts | ({"left_out": len(left_out)} if left_out else {})


def _check_binary(file: object) -> None:
    if isinstance(file, str | Path | io.TextIOBase):
        raise OpenClawInputError("file must be a file that is open in binary mode")


def _checked(file: IO[bytes]) -> Iterator[Placed[Record]]:
    for number, size, record in export_lines.read(file):
        if isinstance(record, Document):
            try:
                parts = record.space, record.namespace, record.key, record.value, record.updated_at
                clean = documents.new_document(Intake(redacting=False), *parts)
            except OpenClawInputError as error:
                raise OpenClawInputError(f"line {number}: {error}") from None
            record = evolve(record, namespace=clean.namespace, key=clean.key)
        yield Placed(number, size, record)


def _store(storage: Storage, steps: deque[tuple[int, Step]]) -> None:
    def take_one(tx: Transaction) -> bool:
        number, step = steps.popleft()
        try:
            step(tx)
        except OpenClawInputError as error:
            raise OpenClawInputError(f"line {number} or soon after: {error}") from None
        return bool(steps)

    storage.write_in_slices(take_one, lock=EVERYTHING)


def _steps(
    lines: Iterable[Placed[Record]], private: Space, left_out: list[str]
) -> Iterator[tuple[int, Step]]:
    """Yield short pieces of work, each with the number of its first line.

    An agent's role adds to `left_out` the id of what is new here and is another agent's.
    """
    for is_fact, run in groupby(lines, lambda line: isinstance(line.item, Fact)):
        while some := list(islice(run, _FACTS_AT_ONCE if is_fact else 1)):
            number, _, record = some[0]
            if isinstance(record, Fact):
                yield (
                    number,
                    partial(_add_facts, [f for *_, f in some if isinstance(f, Fact)], left_out),
                )
            else:
                ready = documents.prepared(record) if isinstance(record, Document) else record
                yield number, partial(_merge, ready, private, left_out)


def _add_facts(facts: list[Fact], left_out: list[str], tx: Transaction) -> None:
    others = {fact.names[0] for fact in facts if not may_write_as(tx.sql, fact.source)}
    left_out += others.difference(fact.cid for fact in tx.facts.all_named(others))
    tx.facts.add(fact for fact in facts if fact.names[0] not in others)


def _merge(
    record: UsedKey | Artifact | Turn | Prepared,
    private: Space,
    left_out: list[str],
    tx: Transaction,
) -> None:
    if isinstance(record, Prepared):
        documents.merge(tx, record)
    elif isinstance(record, UsedKey):
        # A key without its write, which an export beside a writer can have, would swallow a retry.
        head = tx.facts.named(record.fact) if record.fact else None
        if record.fact is None or (head and may_write_as(tx.sql, head.source)):
            tx.keys.merge(record)
    elif isinstance(record, Artifact) and record.space == TEAM_SPACE:
        old = tx.artifacts.get(TEAM_SPACE, record.id)
        if old is None or old.modified_at < record.modified_at:
            if all(may_write_as(tx.sql, a.provenance.agent) for a in (record, old or record)):
                tx.artifacts.replace(record)
            else:
                left_out.append(record.id)
    else:
        Records(tx, private.mirror).merge(record)
