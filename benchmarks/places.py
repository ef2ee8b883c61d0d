"""The places that hold everything: a file, or a schema on a PostgreSQL server."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from stigmem_openclaw import OpenClawStigmemAdapter
from stigmem_openclaw.databases import is_postgres
from tests.support.postgres import raw

# Items in each transaction of a fill.
BATCH = 500

Filler = Callable[[Any, range], object]


def file_url(folder: str | Path, name: object = "memory") -> str:
    return f"sqlite:///{folder}/{name}.db"


def settings(url: str) -> dict[str, Any]:
    """Return the adapter's arguments that put both shared facts and working memory at `url`."""
    return {"url": url, "database": url if is_postgres(url) else None, "dkg": False}


def opened(url: str, **options: Any) -> OpenClawStigmemAdapter:
    return OpenClawStigmemAdapter(**settings(url), **options)


def batches(size: int) -> Iterator[range]:
    return (range(start, min(start + BATCH, size)) for start in range(0, size, BATCH))


def fill(sizes: Mapping[str, int], add: Filler) -> None:
    """Call `add` with a transaction and each batch of numbers, up to each URL's size."""
    writers = 2 if all(map(is_postgres, sizes)) else 1
    with ProcessPoolExecutor(writers) as pool:
        jobs = [
            pool.submit(_fill, url, list(batches(size))[number::writers], add)
            for url, size in sizes.items()
            for number in range(writers)
        ]
        for job in jobs:
            job.result()


def _fill(url: str, parts: list[range], add: Filler) -> None:
    with opened(url) as adapter:
        for numbers in parts:
            with adapter._store.transaction(f"batch:{numbers.start}") as tx:
                add(tx, numbers)


def settle(url: str) -> None:
    """Do what autovacuum would after a fill, so that it does not happen amid the timing."""
    if is_postgres(url):
        with raw(url) as db:
            db.execute("VACUUM ANALYZE")
