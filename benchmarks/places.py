"""The places that hold everything: a file, or a schema on a PostgreSQL server."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stigmem_openclaw import OpenClawStigmemAdapter
from stigmem_openclaw.databases import is_postgres
from tests.support.postgres import raw

# Items in each transaction of a fill.
BATCH = 500


def file_url(folder: str | Path, name: object = "memory") -> str:
    return f"sqlite:///{folder}/{name}.db"


def settings(url: str) -> dict[str, Any]:
    """Return the adapter's arguments that put both shared facts and working memory at `url`."""
    return {"url": url, "database": url if is_postgres(url) else None, "dkg": False}


def opened(url: str, **options: Any) -> OpenClawStigmemAdapter:
    return OpenClawStigmemAdapter(**settings(url), **options)


def batches(size: int) -> Iterator[range]:
    return (range(start, min(start + BATCH, size)) for start in range(0, size, BATCH))


def settle(url: str) -> None:
    """Do what autovacuum would after a fill, so that it does not happen amid the timing."""
    if is_postgres(url):
        with raw(url) as db:
            db.execute("VACUUM ANALYZE")
