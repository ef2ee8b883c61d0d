"""Which of many items a space holds, found without reading them."""

from collections.abc import Iterable
from itertools import islice

from .transactions import Storage

_AT_ONCE = 2_000


def held(storage: Storage, space: str, ids: Iterable[str]) -> set[str]:
    """Return those of the ids that an artifact or a turn of the space has."""
    return _found(storage, space, ids, "id", "artifacts", "turns")


def confidential(storage: Storage, space: str, ids: Iterable[str]) -> set[str]:
    """Return those of the ids that a confidential artifact of the space has."""
    return _found(storage, space, ids, "id", "artifacts", test="sensitivity = 'confidential'")


def sighted(storage: Storage, space: str, digests: Iterable[str]) -> set[str]:
    """Return the digests of those notes that were ever extracted in the space, even if erased."""
    return _found(storage, space, digests, "digest", "note_sightings")


def _found(
    storage: Storage,
    space: str,
    values: Iterable[str],
    column: str,
    *tables: str,
    test: str = "TRUE",
) -> set[str]:
    found, rest = set[str](), iter(values)
    while some := list(islice(rest, _AT_ONCE)):
        with storage.read() as tx:
            asked = tx.spaces.number(space), tx.sql.listing(some)
            for table in tables:
                select = f"SELECT {column} FROM {table} WHERE space = ? AND {column} = ANY(?)"
                select += f" AND {test}"
                found.update(value for (value,) in tx.sql.run(select, *asked).fetchall())
    return found
