"""What artifacts derive from one another, and the synthesis that derives from a conversation's."""

from attrs import evolve

from ..errors import OpenClawNotFoundError
from . import reports
from .model import RETIRED, SYNTHESIS, Artifact, Selection
from .space import Space, checked_id, unknown_id


def walk(space: Space, id_: str, *, upwards: bool) -> list[Artifact]:
    """Return an artifact's ancestors, or else its descendants, nearest first."""
    with space.storage.read() as tx:
        start = tx.artifacts.get(space.name, checked_id(id_))
        if start is None:
            raise unknown_id(id_)
        found, seen = [start], {start.id}
        for artifact in found:
            if upwards:
                near = [tx.artifacts.get(space.name, parent) for parent in artifact.derived_from]
            else:
                children = Selection(derived_from=artifact.id, retired=True)
                near = [*reversed(tx.artifacts.newest(space.name, children))]
            for other in near:
                if other and other.id not in seen:
                    seen.add(other.id)
                    found.append(other)
    return found[1:]


def synthesize(space: Space, conversation: str, title: str) -> Artifact:
    """Store a listing of a conversation's artifacts, other than earlier listings."""
    everything = Selection(conversation=space.conversation(conversation), retired=True)
    with space.writing() as records:
        parts = [
            part
            for part in reversed(records.tx.artifacts.newest(space.name, everything))
            if part.status not in RETIRED and not (part.quotes and part.type == SYNTHESIS)
        ]
        if not parts:
            raise OpenClawNotFoundError(f"the conversation {conversation!r} has no artifacts")
        new = space.new_artifact(
            reports.synthesis(title, parts),
            {"conversation": conversation},
            records.tx.stamp(),
            type=SYNTHESIS,
            title=title,
            status="validated",
            sensitivity="public",
        )
        ids = tuple(sorted(part.id for part in parts))
        return records.add(evolve(new, derived_from=ids, quotes=ids))
