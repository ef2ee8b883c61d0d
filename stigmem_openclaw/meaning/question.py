"""A query's vector, and how near it is to the rows of a shelf or to loose texts.

Products use `vecdot`: `@` wakes the threads of BLAS, which can take far longer than the sums.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from ..errors import OpenClawConfigError
from ..storage import Storage, Transaction
from ..text.blending import FLOOR, Nearness
from .backlog import CHARACTERS_A_SECOND, Shelves, for_a_moment
from .encoder import Array, Encoder, meaningful, on_rows


class _Item(Protocol):
    @property
    def id(self) -> str | None: ...


K = TypeVar("K", bound=Hashable)
T = TypeVar("T", bound=_Item)

_CACHE_BYTES = 200_000_000
# Of the best candidates, this many can crowd another, which is judged by its closest few.
_CROWD, _CLOSEST = 100, 3
# Each doubling of a text's chunks gives it more chances to be near by accident.
_LUCK = 0.01
# Bounds on what one search embeds, or looks for among the vectors that could not be stored.
_EACH_LOOSE, _UNSTORED = 2_000, 128


class Closest(NamedTuple):
    """The chunk of a text that is nearest to the question."""

    cosine: float
    vector: Array


class Blocks:
    """The blocks that searches have read, kept while their stamps are current."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self._shelves: dict[str, tuple[int, dict[int, Array]]] = {}

    def of(self, tx: Transaction, shelf: str) -> list[Array]:
        record = self.encoder.record
        listed = tx.vectors.blocks(shelf, self.encoder.name)
        _, old = self._shelves.pop(shelf, (0, {}))
        held = {block.stamp: old[block.stamp] for block in listed if block.stamp in old}
        for stamp, data in tx.vectors.records([b.seq for b in listed if b.stamp not in held]):
            held[stamp] = meaningful(np.frombuffer(data, record, len(data) // record.itemsize))
        self._shelves[shelf] = sum(block.nbytes for block in held.values()), held
        if held.keys() - old.keys():
            self._trim(shelf)
        return list(held.values())

    def _trim(self, kept: str) -> None:
        """Let go of the shelves that were searched longest ago."""
        sizes = {key: size for key, (size, _) in self._shelves.copy().items()}
        total = sum(sizes.values())
        for key, size in sizes.items():
            if total > _CACHE_BYTES and key != kept:
                self._shelves.pop(key, None)
                total -= size


class Question:
    """One search by meaning.

    Attributes:
        warnings: What this search may miss.
    """

    def __init__(
        self,
        blocks: Blocks,
        vector: Array,
        closest: dict[str, Closest],
        log: Callable[[str], None],
        moment: float,
    ) -> None:
        self._moment = moment
        self._blocks, self._encoder, self._vector, self._log = blocks, blocks.encoder, vector, log
        # By their ids, the items that a search for this query has already measured.
        self._closest = closest
        # How many rows of each shelf have no stored vectors.
        self._behind: dict[str, int] = {}
        self.warnings: list[str] = []

    def again(self) -> "Question":
        """Begin another search for the same query."""
        return Question(self._blocks, self._vector, self._closest, self._log, self._moment)

    def catch_up(self, storage: Storage, shelves: Shelves) -> None:
        """Embed what the shelves to be searched still lack. Call it outside a transaction."""
        try:
            self._behind |= for_a_moment(self._encoder, storage, shelves, self._moment)
        except OpenClawConfigError as error:
            self._warn(f"new items are found by words alone: {error}")

    def on(self, tx: Transaction, shelf: str, among: Collection[int] | None = None) -> "Near":
        """Measure the rows of a shelf, or those of them that are `among` these."""
        blocks = self._blocks.of(tx, shelf)
        if shelf in self._behind:
            blocks.append(self._unstored(tx, shelf))
        if among is not None and blocks:
            chosen = _are_among(np.concatenate([block["row"] for block in blocks]), among)
            parts = np.split(chosen, np.cumsum([len(block) for block in blocks]))
            blocks = [b[part] for b, part in zip(blocks, parts, strict=False) if part.any()]
        return Near(blocks, self._encoder.record, self.cosines)

    def remember(self, closest: Mapping[int, Closest], ids: Mapping[int, str]) -> None:
        """Keep what was measured of some rows, for `measure` to find under their items' ids."""
        self._closest.update({id_: closest[row] for row, id_ in ids.items() if row in closest})

    def measure(
        self, items: Iterable[T], text_of: Callable[[T], str]
    ) -> Callable[[T], Nearness | None]:
        """Return how near each item is. It may run the model: call it outside a transaction."""
        by_id, known = {str(item.id): item for item in items}, self._closest
        loose, size = dict[str, str](), 0
        for id_, item in by_id.items():
            if id_ not in known and size < self._moment * CHARACTERS_A_SECOND:
                loose[id_] = text_of(item)[:_EACH_LOOSE]
                size += len(loose[id_])
        try:
            made = self._encoder.records(list(loose.values()))
        except OpenClawConfigError:
            loose, made = {}, []  # It has just embedded the query. These go by their words.
        for id_, records in zip(loose, map(meaningful, made), strict=True):
            if not len(records):
                continue
            cosines = self.cosines(records)
            best = [cosines.argmax()]
            (known[id_],) = _closest(cosines[best], records[best], np.array(len(records)))
        near = self.crowded({id_: known[id_] for id_ in by_id if id_ in known})
        return lambda item: near.get(str(item.id))

    def cosines(self, records: Array) -> Array:
        """Return each record's, on a scale on which unrelated texts have about 0."""
        plain = np.vecdot(records["vector"].astype(np.float32), self._vector) * records["scale"]
        scaled: Array = self._scaled(plain)
        return scaled

    def crowded(self, found: Mapping[K, Closest]) -> dict[K, Nearness]:
        """Add to each candidate how much it resembles the other good ones."""
        if not found:
            return {}
        keys = sorted(found, key=lambda key: -found[key].cosine)
        vectors = np.array([found[key].vector for key in keys])
        alike = self._scaled(np.vecdot(vectors[:, None], vectors[:_CROWD]))
        np.fill_diagonal(alike, 0)
        crowding = np.sort(alike.clip(0, 1))[:, -_CLOSEST:].sum(axis=1) / _CLOSEST
        return {
            k: Nearness(found[k].cosine, c) for k, c in zip(keys, crowding.tolist(), strict=True)
        }

    def _scaled(self, cosines: Array) -> Array:
        baseline = self._encoder.baseline
        return (cosines - baseline) / (1 - baseline) if baseline else cosines

    def _unstored(self, tx: Transaction, shelf: str) -> Array:
        """Return what was just embedded, if a busy or read-only database did not take it."""
        rows = tx.vectors.missing(shelf, self._encoder.name, _UNSTORED)
        passages = tx.vectors.passages(shelf, rows).items()
        known = {row: self._encoder.remembered(passage.text) for row, passage in passages}
        stored = on_rows({row: records for row, records in known.items() if records is not None})
        if (count := self._behind[shelf] - len(stored)) > 0:
            self._warn(
                f"{count:,} item(s) are found by words alone until they are embedded: each search "
                "does some, and `stigmem-openclaw model install` does all"
            )
        return meaningful(np.frombuffer(b"".join(stored.values()), self._encoder.record))

    def _warn(self, warning: str) -> None:
        self.warnings.append(warning)
        self._log(warning)


class Near:
    """How near each row of one shelf is to a question. A row is as near as its nearest chunk."""

    def __init__(
        self, blocks: list[Array], record: np.dtype[np.void], measure: Callable[[Array], Array]
    ) -> None:
        self._blocks, self._record = blocks, record
        self._starts = np.cumsum([0, *map(len, blocks)])
        self._rows = np.concatenate([np.zeros(0, np.int64), *(block["row"] for block in blocks)])
        cosines = np.concatenate([np.zeros(0, np.float32), *map(measure, blocks)])
        self._cosines = np.fmin(np.fmax(cosines, -1), 1)

    def rows(self, count: int | None = None) -> list[int]:
        """Return the nearest rows, best first, without those too far away to mean anything."""
        places = np.flatnonzero(self._cosines >= FLOOR)
        cosines, some = self._cosines[places], 10 * (count or len(places))
        # Sort only the best chunks, unless they are of too few rows.
        for least in (np.partition(cosines, -some)[-some], 0) if some < len(places) else (0,):
            best = places[cosines >= least]
            rows = dict.fromkeys(self._rows[best[np.argsort(-self._cosines[best])]].tolist())
            if count and len(rows) >= count:
                break
        return list(rows)[:count]

    def cosines(self, rows: Collection[int]) -> dict[int, float]:
        """Return the cosine of each of these rows that has a vector."""
        places = self._places(rows)
        return dict(zip(self._rows[places].tolist(), self._cosines[places].tolist(), strict=True))

    def closest(self, rows: Collection[int]) -> dict[int, Closest]:
        """Return the nearest chunk of each of them."""
        places = self._places(rows)[::-1]
        found, first, chunks = np.unique(self._rows[places], return_index=True, return_counts=True)
        best = places[first]
        numbers = np.searchsorted(self._starts, best, side="right") - 1
        records = np.zeros(len(best), self._record)
        for number in set(numbers.tolist()):
            inside = numbers == number
            records[inside] = self._blocks[number][best[inside] - self._starts[number]]
        return dict(
            zip(found.tolist(), _closest(self._cosines[best], records, chunks), strict=True)
        )

    def _places(self, rows: Collection[int]) -> Array:
        """Return the places of these rows' chunks, the nearest last."""
        places = np.flatnonzero(_are_among(self._rows, rows))
        ordered: Array = places[np.argsort(self._cosines[places])]
        return ordered


def _are_among(rows: Array, wanted: Collection[int]) -> Array:
    if isinstance(wanted, range):
        return (rows >= wanted.start) & (rows < wanted.stop)
    return np.isin(rows, np.fromiter(wanted, np.int64, len(wanted)))


def _closest(cosines: Array, records: Array, chunks: Array) -> Iterator[Closest]:
    """Take the best record of each of some texts, with its cosine and their count of chunks."""
    vectors = records["vector"] * records["scale"][:, None]
    return map(Closest, (cosines - _LUCK * np.log2(chunks)).tolist(), vectors)
