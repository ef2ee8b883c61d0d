"""Embedding the rows that have no vectors yet, in batches.

The model runs between transactions. So no write waits for it, and any process can take up what
another has left: a crash, a writer without the model and a change of model are all the same case.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping

from ..errors import OpenClawStoreError
from ..storage import Storage, Transaction
from ..storage.vector_table import Passage, lock_of
from .encoder import Encoder, on_rows

# Names some shelves, which takes a look at the database.
Shelves = Callable[[Transaction], Iterable[str]]

_BATCH_ROWS, _BATCH_CHARACTERS = 128, 32_000
# A batch is not begun if it could take this many times the time that is left.
_OVERRUN = 15
# Well under what the default model embeds on one core.
CHARACTERS_A_SECOND = 20_000


def count_missing(
    encoder: Encoder, storage: Storage, shelves: Shelves = lambda tx: tx.vectors.shelves()
) -> dict[str, int]:
    """Count the rows without vectors on each shelf."""
    with storage.read() as tx:
        return {shelf: tx.vectors.count_missing(shelf, encoder.name) for shelf in shelves(tx)}


def for_a_moment(
    encoder: Encoder,
    storage: Storage,
    shelves: Shelves,
    seconds: float,
    most: Mapping[str, int] | None = None,
) -> dict[str, int]:
    """Embed up to the `most` rows of each shelf, and count the rows left on those that have any."""
    missing, deadline = count_missing(encoder, storage, shelves), time.monotonic() + seconds
    for shelf, count in sorted(missing.items(), key=lambda pair: pair[1]):
        wanted = min(count, most[shelf]) if most else count
        missing[shelf] -= catch_up(encoder, storage, shelf, wanted, deadline)
    return {shelf: count for shelf, count in missing.items() if count}


def catch_up(
    encoder: Encoder,
    storage: Storage,
    shelf: str,
    count: int,
    deadline: float = math.inf,
    advance: Callable[[int], object] = int,
) -> int:
    """Embed up to `count` rows of a shelf, the last first, and return how many were stored.

    With a `deadline` it starts no batch after that, and gives up if it cannot write at once.
    """
    done, before = 0, 2**62
    while done < count and time.monotonic() < deadline:
        with storage.read() as tx:
            rows = tx.vectors.missing(shelf, encoder.name, min(count - done, _BATCH_ROWS), before)
            passages = tx.vectors.passages(shelf, rows)
        if not passages:
            break
        seconds = deadline - time.monotonic()
        for batch in _batches(passages, min(_BATCH_CHARACTERS, seconds * CHARACTERS_A_SECOND)):
            size = sum(len(passage.text) for passage in batch.values())
            if size > (deadline - time.monotonic()) * _OVERRUN * CHARACTERS_A_SECOND or not _store(
                encoder, storage, shelf, batch, deadline
            ):
                return done
            done += len(batch)
            advance(len(batch))
        before = min(passages)
    return done


def _batches(passages: dict[int, Passage], characters: float) -> Iterator[dict[int, Passage]]:
    """Group texts so that each group is quick to embed. The short ones come first."""
    batch, size = dict[int, Passage](), 0
    for row, passage in sorted(passages.items(), key=lambda pair: len(pair[1].text)):
        if batch and size + len(passage.text) > characters:
            yield batch
            batch, size = {}, 0
        batch[row], size = passage, size + len(passage.text)
    yield batch


def _store(
    encoder: Encoder, storage: Storage, shelf: str, batch: dict[int, Passage], deadline: float
) -> bool:
    made = encoder.records([passage.text for passage in batch.values()])
    records = on_rows(dict(zip(batch, made, strict=True)))
    try:
        with storage.write(lock=lock_of(shelf), waits=deadline == math.inf) as tx:
            # Meanwhile a text may have been erased, or its row given to another.
            now = tx.vectors.passages(shelf, batch)
            kept = {row: records[row] for row in now if now[row] == batch[row]}
            tx.vectors.add(shelf, encoder.name, encoder.record.itemsize, kept)
    except OpenClawStoreError:
        if deadline == math.inf:
            raise
        return False
    return True
