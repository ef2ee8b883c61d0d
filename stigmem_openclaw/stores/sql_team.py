"""Promoted artifacts in SQL storage: a space of their own, which no caller can name."""

from typing import TYPE_CHECKING

from attrs import evolve

from ..errors import OpenClawStoreError
from ..facts.writer import failing_as_write
from ..forgotten import Forgotten
from ..memory import artifact_search
from ..memory.model import DEFAULT_SPACE, RETIRED, TEAM_SPACE, Artifact, Selection
from ..storage import Storage, Transaction
from ..storage.dialect import may_write_as

if TYPE_CHECKING:
    from ..meaning.question import Question


class SqlTeam:
    """Shares, finds and erases the team's copies. It is the `TeamStore` of a `SqlStore`."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage

    def share(self, copy: Artifact) -> None:
        copy = evolve(copy, space=TEAM_SPACE)
        with failing_as_write(copy.id), self._storage.write(lock=copy.id) as tx:
            old = tx.artifacts.get(TEAM_SPACE, copy.id)
            if old and not may_write_as(tx.sql, old.provenance.agent):
                # Another agent has shared the same text, which serves as long as both stand by it.
                if old.content != copy.content or old.status in RETIRED or copy.status in RETIRED:
                    raise _not_ours(tx, old)
            elif old != copy:
                tx.artifacts.replace(copy)

    def get(self, id_: str) -> Artifact | None:
        with self._storage.read() as tx:
            found = tx.artifacts.get(TEAM_SPACE, id_)
        return found and evolve(found, space=DEFAULT_SPACE)

    def search(
        self, query: str, limit: int, selection: Selection, question: "Question | None"
    ) -> list[Artifact]:
        hits = artifact_search.best(self._storage, TEAM_SPACE, query, selection, limit, question)
        return [evolve(hit, space=DEFAULT_SPACE) for hit in hits]

    def erase(self, id_: str, *, dry_run: bool) -> Forgotten | None:
        with (
            failing_as_write(id_),
            self._storage.read() if dry_run else self._storage.write(lock=id_) as tx,
        ):
            found = tx.artifacts.get(TEAM_SPACE, id_)
            if found and not may_write_as(tx.sql, found.provenance.agent):
                raise _not_ours(tx, found)
            if found and not dry_run:
                tx.artifacts.delete(TEAM_SPACE, [found])
                tx.sql.owe_scrub()
        if found is None:
            return None
        return Forgotten((id_,), () if dry_run else tuple(self._storage.dialect.scrub()))


def _not_ours(tx: Transaction, shared: Artifact) -> OpenClawStoreError:
    return OpenClawStoreError(
        f"{shared.provenance.agent or 'the owner'} shared it, as {shared.status}, and the role "
        f"of {tx.sql.agent} cannot change that copy: use the owner's URL"
    )
