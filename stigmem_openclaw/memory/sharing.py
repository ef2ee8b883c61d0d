"""The only way out of working memory, and the way to what others have shared."""

from attrs import evolve, frozen

from ..errors import OpenClawSharingError
from ..facts.writer import Writer
from ..text.ranking import rank
from . import team
from .mirror import Mirror
from .model import ARTIFACT_PREFIX, SHAREABLE, Artifact, Turn


def check_shareable(item: Artifact) -> None:
    if item.sensitivity == "confidential":
        raise OpenClawSharingError(f"{item.id} is confidential, so it is never shared")
    if item.status not in SHAREABLE:
        raise OpenClawSharingError(
            f"{item.id} is {item.status}; only {' or '.join(SHAREABLE)} can be shared"
        )


@frozen
class Sharing:
    """Items go to the DKG node when there is one, and else to the fact store. Both are read."""

    writer: Writer
    mirror: Mirror | None

    def share(self, item: Artifact | Turn) -> str:
        if isinstance(item, Artifact):
            check_shareable(item)
        if self.mirror:
            return self.mirror.share(item)
        if isinstance(item, Turn):
            raise OpenClawSharingError("a turn can be shared only on a DKG node; capture its text")
        return team.share(self.writer, item)

    def get(self, id_: str) -> Artifact | None:
        found = team.load(self.writer, [id_]) if id_.startswith(ARTIFACT_PREFIX) else []
        return found[0] if found else self.mirror.get_shared(id_) if self.mirror else None

    def search(self, query: str, limit: int) -> list[Artifact]:
        found = team.search(self.writer, query, limit)
        found += self.mirror.search_shared(query, limit) if self.mirror else []
        unique = {artifact.id: artifact for artifact in found}.values()
        return [
            evolve(hit, score=score) for score, hit in rank(query, unique, team.text_of)[:limit]
        ]
