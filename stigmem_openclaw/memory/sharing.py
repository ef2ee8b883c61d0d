"""The only way out of working memory, and the way to what others have shared."""

from typing import TYPE_CHECKING, Protocol

from attrs import evolve, frozen

from ..errors import OpenClawSharingError, OpenClawStoreError
from ..forgotten import Forgotten
from ..storage import EVERYTHING
from ..text.ranking import rank
from .classify import headed_text
from .mirror import Mirror
from .model import (
    ARTIFACT_PREFIX,
    RETIRED,
    SHAREABLE,
    Artifact,
    Provenance,
    Selection,
    Turn,
    titled_text,
)
from .records import Records
from .space import Space

if TYPE_CHECKING:
    from ..meaning.question import Question


class TeamStore(Protocol):
    """The part of a fact store that holds promoted artifacts."""

    def share(self, copy: Artifact) -> None:
        """Store a copy, in place of an earlier one with its id."""

    def get(self, id_: str) -> Artifact | None: ...

    def search(
        self, query: str, limit: int, selection: Selection, question: "Question | None"
    ) -> list[Artifact]:
        """Return artifacts among which are the best `limit` matches of the selection's times."""

    def erase(self, id_: str, *, dry_run: bool) -> Forgotten | None:
        """Remove a copy, or else retract it and say so. Return None if there is none."""


@frozen
class Sharing:
    """Items go to the DKG node when there is one, and else to the fact store. Both are read."""

    team: TeamStore
    mirror: Mirror | None

    def promote(self, space: Space, id_: str) -> Artifact | Turn:
        """Share an item of the space, and return it with the address of its copy."""
        with space.writing() as records:
            item = space.own(records, id_)
            if isinstance(item, Artifact):
                check_shareable(item)
                if not self.mirror:
                    records.tx.spaces.note_offer(space.name, item.id)
        if isinstance(item, Artifact) and item.status in RETIRED:
            address = self._mark_retired(item)
        elif self.mirror:
            address = self.mirror.share(item)
        elif isinstance(item, Artifact):
            self.team.share(_for_the_team(item))
            address = item.id
        else:
            raise OpenClawSharingError("a turn can be shared only on a DKG node; capture its text")
        with space.writing() as records:
            return records.mark_shared(space.own(records, id_), address)

    def _mark_retired(self, item: Artifact) -> str:
        """Put the status on the shared copies, and give the text to nobody who lacks it."""
        address = None
        if self.team.get(item.id):
            self.team.share(_for_the_team(item))
            address = item.shared_as
        if self.mirror and self.mirror.get_shared(item.id):
            address = self.mirror.share(item)
        if address is None:
            raise OpenClawSharingError(
                f"{item.id} is {item.status}, and there is no shared copy here to mark so: "
                f"{item.shared_as} has expired, was erased, or is in another context graph"
            )
        return address

    def get(self, id_: str) -> Artifact | None:
        found = self.team.get(id_) if id_.startswith(ARTIFACT_PREFIX) else None
        return found or (self.mirror.get_shared(id_) if self.mirror else None)

    def search(self, space: Space, query: str, limit: int, selection: Selection) -> list[Artifact]:
        question, now = space.meaning.ask(query), space.storage.dialect.now
        found = self.team.search(query, limit, selection, question)
        mirrored = (
            [a for a in self.mirror.all_shared() if a.status not in RETIRED] if self.mirror else []
        )
        found += filter(selection.is_in_time, mirrored)
        unique = {artifact.id: artifact for artifact in found}.values()
        current = [artifact for artifact in unique if artifact.status not in RETIRED]
        near = question.measure(current, headed_text) if question else None
        ranked = rank(
            query, current, titled_text, time_of=lambda a: a.captured_at, now=now, near=near
        )
        return [evolve(hit, score=score) for score, hit in ranked[:limit]]

    def erase(self, space: Space, id_: str, *, dry_run: bool) -> Forgotten | None:
        """Erase a promoted artifact from the fact store. Return None if it is shared nowhere.

        Private copies stay, in whichever space, and are named.
        """
        with space.storage.read() as tx:
            private = tx.artifacts.in_any_space(id_)
        on_dkg = self._dkg_copies(id_, private)
        forgotten = self.team.erase(id_, dry_run=dry_run)
        if forgotten is None and not on_dkg:
            return None
        if forgotten and not dry_run:
            with space.storage.write(lock=EVERYTHING) as tx:
                records = Records(tx, space.mirror)
                if forgotten.erased:
                    records.tx.spaces.drop_offers(id_)
                for copy in records.tx.artifacts.in_any_space(id_):
                    if copy.shared_as == id_:
                        records.mark_shared(copy, None)
        kept = (f"private copy: {id_} in the space {a.space}; forget erases it" for a in private)
        return (forgotten or Forgotten()) + Forgotten((), (*on_dkg, *kept), bool(on_dkg))

    def _dkg_copies(self, id_: str, private: list[Artifact]) -> list[str]:
        """Describe an artifact's shared copies on a DKG node, which cannot take a share back."""
        known = [copy.shared_as for copy in private if copy.shared_as not in (None, id_)]
        try:
            if not known and self.mirror and self.mirror.get_shared(id_):
                known = [id_]
        except OpenClawStoreError:
            return [f"shared copy of {id_}, if the DKG node has one; it did not answer"]
        return [f"shared copy: {uri}, on a DKG node, which cannot erase it" for uri in known]


def check_shareable(item: Artifact) -> None:
    """Raise OpenClawSharingError unless the artifact may be promoted.

    One that was shared and has been retired since may be, so that its readers learn of that.
    """
    if item.sensitivity == "confidential":
        raise OpenClawSharingError(f"{item.id} is confidential, so it is never shared")
    if item.status not in SHAREABLE and not (item.status in RETIRED and item.shared_as):
        raise OpenClawSharingError(
            f"{item.id} is {item.status}; only {' or '.join(SHAREABLE)} can be shared"
        )


def _for_the_team(artifact: Artifact) -> Artifact:
    """Conversations, tool calls, file names, parents and the space's name stay private."""
    origin = artifact.provenance
    return Artifact(
        id=artifact.id,
        content=artifact.content,
        title=artifact.title,
        type=artifact.type,
        status=artifact.status,
        sensitivity=artifact.sensitivity,
        captured_at=artifact.captured_at,
        modified_at=artifact.modified_at,
        provenance=Provenance(agent=origin.agent, author=origin.author, project=origin.project),
        shared_as=artifact.id,
    )
