"""Reading what format 1 stored, from a database or an export.

It kept idempotency keys and promoted artifacts as facts, spelled as they still are on a node, and
the paths of daily notes among an artifact's tool calls.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from attrs import evolve

from ..facts import relations
from ..facts.current import current
from ..facts.model import Fact, Key, UsedKey
from ..memory.model import TEAM_SPACE, Artifact
from . import packed_artifacts
from .own_relations import ARTIFACT, ARTIFACT_PART, RECEIPT, RESERVATION

_DAILY_NOTE = "daily note: "


class FactUpgrade:
    """Turns format 1's facts, given in their stored order, into today's records."""

    def __init__(self) -> None:
        self._payloads: dict[str, str] = {}
        self._packed: dict[str, list[Fact]] = defaultdict(list)

    def take(self, fact: Fact) -> Iterator[Fact | UsedKey]:
        """Yield what one fact becomes. Inbox edges and lists of words were only indexes."""
        if not fact.relation.startswith(relations.OWN):
            yield fact
        if fact.relation == ARTIFACT or fact.relation.startswith(ARTIFACT_PART):
            self._packed[fact.entity].append(fact)
        elif fact.confidence and fact.relation == RESERVATION:
            self._payloads.setdefault(fact.entity, str(fact.value))
        elif fact.relation in (RECEIPT, *relations.HEADS) and fact.entity in self._payloads:
            key = Key(fact.entity, self._payloads.pop(fact.entity))
            yield UsedKey.of(key, str(fact.value) if fact.relation == RECEIPT else fact.cid)

    def promoted(self) -> Iterator[Artifact]:
        """Yield the promoted artifacts, once every fact has been taken."""
        for id_, history in self._packed.items():
            if artifact := packed_artifacts.unpack(id_, current(history, "")):
                yield evolve(artifact, space=TEAM_SPACE)


def upgrade_facts(facts: Iterable[Fact]) -> Iterator[Fact | UsedKey | Artifact]:
    """Run all of a store's facts through a `FactUpgrade`."""
    upgrade = FactUpgrade()
    for fact in facts:
        yield from upgrade.take(fact)
    yield from upgrade.promoted()


def upgrade_artifact(artifact: Artifact) -> Artifact:
    """Fill in `daily_notes`. The tool calls stay as they were stored."""
    calls = artifact.provenance.tool_calls
    notes = tuple(call.removeprefix(_DAILY_NOTE) for call in calls if call.startswith(_DAILY_NOTE))
    return (
        evolve(artifact, daily_notes=tuple(sorted({*notes, *artifact.daily_notes})))
        if notes
        else artifact
    )
