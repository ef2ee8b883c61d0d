"""Promoted artifacts on a node, packed into facts of the `team` scope."""

from collections.abc import Iterable, Sequence

from ... import clock
from ...facts.current import current, retraction
from ...facts.model import Draft, Fact
from ...facts.store import Query
from ...facts.writer import failing_as_write
from ...forgotten import Forgotten
from ...formats import packed_artifacts
from ...formats.own_relations import ARTIFACT, ARTIFACT_WORDS
from ...formats.packed_artifacts import SCOPE
from ...memory.model import RETIRED, Artifact, Selection
from ...text.ranking import rank
from . import confidence_marks as marks
from .client import Client
from .lookup import read
from .node_transaction import kept_by_node
from .search import candidates


class NodeTeam:
    """Shares, finds and retracts the team's copies. It is the `TeamStore` of a `NodeStore`."""

    def __init__(self, client: Client, agent: str) -> None:
        self._client, self._agent = client, agent

    def share(self, copy: Artifact) -> None:
        with failing_as_write(copy.id, ARTIFACT):
            for stage in self.stages(copy):
                self._client.post_all(stage)

    def stages(self, copy: Artifact) -> list[list[Draft]]:
        """Return what to write, in order, for the node to hold this copy."""
        head, parts = packed_artifacts.pack(copy, self._agent)
        history = read(self._client, [Query(*head.triple)]).facts
        if [fact.value for fact in current(history, clock.stamp())[-1:]] == [head.value]:
            return []
        head = marks.repeated(head, history) if history else head
        return [[marks.vouched(part) for part in parts], [head]]

    def get(self, id_: str) -> Artifact | None:
        return next(iter(self._load([id_])), None)

    def search(
        self, query: str, limit: int, selection: Selection, question: object
    ) -> list[Artifact]:
        """A node has no vectors, so the candidates are those with the query's words."""
        # Retired and erased artifacts still have their words listed, and can fill a short list.
        for width in (limit, 10 * max(limit, 10)):
            reading, has_more = candidates(self._client, query, SCOPE, width, ARTIFACT_WORDS)
            found = self._best(query, reading.facts, limit, selection)
            if len(found) >= limit or not has_more:
                break
        return found

    def erase(self, id_: str, *, dry_run: bool) -> Forgotten | None:
        """Retract the heads, without which no reader here puts the parts together."""
        with failing_as_write(id_, ARTIFACT):
            history = self._history([id_])
            heads = [fact for fact in current(history, "") if fact.relation == ARTIFACT]
            if not dry_run:
                self._client.post_all([retraction(head, self._agent) for head in heads])
        return kept_by_node(self._client, f"the text of {id_}") if history else None

    def _best(
        self, query: str, words: Iterable[Fact], limit: int, selection: Selection
    ) -> list[Artifact]:
        """Load the artifacts of the best lists of words, until enough of them are current."""
        newest = reversed(current(words, clock.stamp()))
        listings = rank(query, newest, lambda fact: str(fact.value))
        ids = list(dict.fromkeys(packed_artifacts.listed_artifact(f.entity) for _, f in listings))
        found: list[Artifact] = []
        while ids and len(found) < limit:
            live = (copy for copy in self._load(ids[:limit]) if copy.status not in RETIRED)
            found += filter(selection.is_in_time, live)
            ids = ids[limit:]
        return found

    def _load(self, ids: Sequence[str]) -> list[Artifact]:
        held = current(self._history(ids), clock.stamp())
        found = (packed_artifacts.unpack(i, [f for f in held if f.entity == i]) for i in ids)
        return [artifact for artifact in found if artifact]

    def _history(self, ids: Sequence[str]) -> list[Fact]:
        return read(self._client, [Query(id_, scope=SCOPE) for id_ in ids]).facts
