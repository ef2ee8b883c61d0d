"""Where an adapter's settings put the shared facts and working memory."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from . import variables
from .endpoint import checked_timeout
from .errors import OpenClawConfigError
from .files import AnyPath
from .storage import Storage
from .storage.sqlite.database import SqliteDatabase, default_path, path_of

if TYPE_CHECKING:
    from .storage.postgres.database import PostgresDatabase

_POSTGRES = re.compile(r"\s*postgres(?:ql)?(?:\+\w+)?:", re.IGNORECASE)
_NOT_A_FILE = re.compile(r"\w\w://|\bpassword\s*=", re.IGNORECASE)


class Databases:
    """The SQL databases of one adapter. None is opened before it is used.

    Attributes:
        file: The embedded database, which is unused if PostgreSQL holds everything.
        shared: Holds the shared facts, or is None if a Stigmem node does.
        private: Holds working memory. It is the same object as `shared` if both are in the file.
    """

    def __init__(self, url: str, database: AnyPath | None, timeout: float) -> None:
        named = path_of(url) if is_embedded(url) else None
        memory = _memory_setting(database)
        self.file = SqliteDatabase(embedded_path(named, database))
        self.private = embedded = Storage(self.file)
        self.shared = None if named is None else embedded
        if is_postgres(url):
            self.shared = Storage(open_postgres(url, timeout, is_private=False))
        if is_postgres(memory):
            self.private = Storage(open_postgres(memory, timeout, is_private=True))

    def in_use(self) -> list[Storage]:
        return list(dict.fromkeys(filter(None, (self.shared, self.private))))

    def holdings(self) -> dict[str, int]:
        """Count the rows of each kind, ended facts included, and the bytes that they take."""
        counts = {}
        if self.shared:
            with self.shared.read() as tx:
                counts["facts"] = tx.facts.count()
        with self.private.read() as tx:
            counts |= {
                kind: getattr(tx, kind).count() for kind in ("artifacts", "turns", "documents")
            }
            counts["spaces"] = sum(map(bool, tx.spaces.in_use()))
        return counts | {"bytes": sum(storage.dialect.size() for storage in self.in_use())}

    def file_in_use(self) -> SqliteDatabase:
        """Return the embedded database, for a backup or a restore."""
        if not any(storage.dialect is self.file for storage in self.in_use()):
            raise OpenClawConfigError(
                "backup and restore are for the embedded database, which these settings do not "
                "use: for PostgreSQL, use pg_dump or export"
            )
        return self.file

    def close(self) -> None:
        for storage in self.in_use():
            storage.dialect.close()
        self.file.close()


def embedded_path(named: str | None, database: AnyPath | None) -> Path:
    """Return the embedded database's file, given the one that a `sqlite:` URL has `named`."""
    memory = _memory_setting(database)
    return Path(named or ("" if is_postgres(memory) else memory) or default_path())


def _memory_setting(database: AnyPath | None) -> str:
    """A mistyped URL must not become the name of a file, with its password in that."""
    if not isinstance(database, str | os.PathLike | None):
        raise OpenClawConfigError(f"the database must be a path or a URL, not {database!r}")
    memory = os.fspath(database or variables.DATABASE.read() or "")
    if not is_postgres(memory) and _NOT_A_FILE.search(memory):
        raise OpenClawConfigError("the database must be a file's path or a postgresql:// URL")
    return memory


def is_embedded(url: object) -> bool:
    """Whether a URL names the embedded store."""
    if not isinstance(url, str):
        raise OpenClawConfigError(f"the URL must be text, not {type(url).__name__}")
    return url.strip().lower().startswith("sqlite:")


def is_postgres(url: str) -> bool:
    """Whether a URL is meant for PostgreSQL, well formed or not."""
    return _POSTGRES.match(url) is not None


def open_postgres(url: str, timeout: float, *, is_private: bool) -> "PostgresDatabase":
    from .storage.postgres.address import Address

    address = Address.parse(url)
    try:
        from .storage.postgres.database import PostgresDatabase
    except ImportError as error:
        raise OpenClawConfigError(
            f"PostgreSQL needs the extra postgres ({error}): pip install '.[postgres]' in a clone"
        ) from None
    return PostgresDatabase(address, checked_timeout(timeout), is_private=is_private)
