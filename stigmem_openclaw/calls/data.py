"""Calls that erase, move or copy what is stored."""

from typing import IO, TYPE_CHECKING

from ..databases import Databases
from ..errors import OpenClawNotFoundError
from ..facts import erasure
from ..files import AnyPath
from ..forgotten import Forgotten
from ..stores import Progress
from ..text import checks
from .base import Calls

if TYPE_CHECKING:
    from ..memory.api import Memory


def _quiet(*_: object) -> None:
    pass


class DataCalls(Calls):
    _databases: Databases

    if TYPE_CHECKING:

        @property
        def memory(self) -> Memory: ...

    def erase(self, fact_id_or_entity: str, *, dry_run: bool = False) -> Forgotten:
        """Remove something shared for good: from the tables, the indexes, the log and exports.

        A retry of an erased write with its idempotency key does not bring it back. A node cannot
        erase, so there this retracts, and `remains` says so.

        Args:
            fact_id_or_entity: A fact's id; an entity, such as `user:alice`, which goes with its
                whole history; or a promoted artifact's id. A fact of a handoff or escalation takes
                all of that, and a preference or constraint every other time that it was stated.
            dry_run: Whether only to report what would happen.

        Returns:
            The ids that were erased, and where the text remains.

        Raises:
            OpenClawNotFoundError: Nothing shared has this id or name.
            OpenClawWriteError: The store failed.
        """
        from ..memory.api import erase_promoted

        target = checks.name("fact_id_or_entity", fact_id_or_entity)
        dry_run = checks.flag("dry_run", dry_run)
        promoted = erase_promoted(self.memory, target, dry_run=dry_run)
        try:
            facts = erasure.erase(self._writer(), target, dry_run=dry_run)
        except OpenClawNotFoundError:
            if promoted is None:
                raise
            return promoted
        return promoted + facts if promoted else facts

    def export_to(self, file: IO[bytes], progress: Progress = _quiet) -> dict[str, int]:
        """Write working memory and the shared facts as JSON Lines. A node's facts are left out.

        Each record is as it is when the export reaches it. For one moment's state, use `backup`.

        Args:
            file: Open for writing, in binary mode. A slow one holds up no other process.
            progress: Called with a phase, a count, and the total if it is known.

        Returns:
            How many records of each kind were written.

        Raises:
            OpenClawStoreError: The database could not be read.
        """
        from ..transfer import export

        return export(self._store, self._databases.private, file, progress)

    def import_from(self, file: IO[bytes], progress: Progress = _quiet) -> dict[str, int]:
        """Add an export's records to what is here. It can be interrupted and repeated.

        A node receives the current shared facts, what they superseded and all work, and never
        private memory.

        Args:
            file: Open for reading, in binary mode.
            progress: Called with a phase, a count, and the total if it is known.

        Returns:
            How many records of each kind were read. On an agent's role in PostgreSQL, `left_out`
            counts the facts and promoted artifacts that only another agent or the owner can add.

        Raises:
            OpenClawInputError: A line is malformed. Nothing was imported, unless `file` is a pipe.
            OpenClawStoreError: The database or the node failed.
        """
        from ..memory.api import space_of
        from ..transfer import import_

        return import_(self._store, space_of(self.memory), file, progress)

    def backup(self, path: AnyPath) -> None:
        """Copy the embedded database as it is at one moment, while others go on using it.

        Args:
            path: The owner-only file to write. It appears whole or not at all.

        Raises:
            OpenClawConfigError: No embedded database is in use.
            OpenClawInputError: The file exists, and is not an earlier backup or there is no
                database to take its place.
            OpenClawStoreError: The database could not be read, or the file written.
        """
        from ..storage.sqlite.backups import backup

        backup(self._databases.file_in_use(), path)

    def restore(self, path: AnyPath) -> None:
        """Replace all of the embedded database with a backup, while others go on using it.

        What was written since the backup is lost, and what was erased since is back.

        Args:
            path: A file from `backup`, or a copy of a database of this or an earlier release.

        Raises:
            OpenClawConfigError: No embedded database is in use.
            OpenClawInputError: The file is missing, damaged or no backup. Nothing was changed.
            OpenClawStoreError: The database could not be replaced.
        """
        from ..storage.sqlite.backups import restore

        restore(self._databases.file_in_use(), path)

    def catch_up(self, *, progress: Progress = _quiet) -> int:
        """Embed all that the model has not seen yet. Searches do so too, but only for a moment.

        Args:
            progress: As for `export_to`.

        Returns:
            How many items were embedded: none if there is no model.

        Raises:
            OpenClawConfigError: The model failed.
            OpenClawStoreError: The database failed. What was embedded so far is kept.
        """
        return self._meaning.catch_up(self._databases.in_use(), progress)
