"""Everything for a boot, in a number of requests that does not depend on the inbox."""

from collections.abc import Mapping, Sequence
from datetime import timedelta

from attrs import evolve

from ... import clock
from ...facts import relations
from ...facts.clusters import Cluster, clusters, part_relations, pending
from ...facts.current import HEAD_CONFIDENCE, current
from ...facts.model import Fact, normal_entity
from ...facts.store import Query, Reading
from ...formats.own_relations import DONE, SENT
from . import confidence_marks as marks
from . import inbox_edges
from .client import PAGE_ROWS, Client, Filter, Page
from .intents import with_intent_refs
from .lookup import DECISIONS, lookup

_HANDOFFS = Filter(relation=relations.HANDOFF_TO)
_ESCALATIONS = Filter(relation=relations.ESCALATION)
_CONSTRAINTS = Filter(relation=relations.CONSTRAINT, scope="company")
# How far before a head to look for its parts. A cluster that began earlier is read by entity.
_WINDOW = 3 * marks.WRITE_SECONDS


def briefing(client: Client, queries: Sequence[Query], recipient: str) -> Reading:
    """Return the facts for a boot, each with the later ones on its triple that could end it."""
    return _Briefing(client, recipient).read([Filter.of(query) for query in queries])


class _Briefing:
    def __init__(self, client: Client, recipient: str) -> None:
        self._client, self._me = client, recipient
        self._now = clock.stamp()
        self._seen = Reading()
        self._known: list[Page] = []
        self._by_entity: set[str] = set()

    def read(self, asked: list[Filter]) -> Reading:
        projects = [f for f in asked if evolve(f, entity=None) == _CONSTRAINTS]
        merged = projects if len(projects) > 1 else []
        direct = [chosen for chosen in asked if chosen not in merged]
        handoffs, escalations, *rest = self._pages(
            [_HANDOFFS, _ESCALATIONS, *direct, *([_CONSTRAINTS] if merged else [])]
        )
        answers = rest[: len(direct)]
        if merged:
            answers += rest[-1:] if rest[-1].complete else self._pages(merged)
        self._seen.warnings += [warning for page in answers for warning in page.warnings]
        self._dig(handoffs, escalations)
        self._fill()

        inbox = pending(current(self._seen.facts, self._now), self._me)
        ids = [ref for cluster in inbox for ref in cluster.ref_ids]
        refs = lookup(self._client, ids, history=True, known=self._known)
        mine = {cluster.head.entity for cluster in inbox}
        entities = {chosen.entity for chosen in asked}
        facts = [
            *(fact for fact in self._seen.facts if fact.entity in mine),
            *(f for page in answers for f in page.facts if f.entity in entities and _is_setting(f)),
        ]
        return Reading(facts + refs.facts, self._seen.warnings + refs.warnings)

    def _pages(self, filters: Sequence[Filter]) -> list[Page]:
        return self._take(self._client.pages(filters))

    def _take(self, pages: list[Page]) -> list[Page]:
        facts = [fact for page in pages for fact in page.facts]
        # An intent is read once: the envelope costs a request.
        fresh = {fact.id for fact in facts}.difference(fact.id for fact in self._seen.facts)
        reading = Reading([fact for fact in facts if fact.id in fresh])
        reading = with_intent_refs(self._client, reading)
        self._seen.facts += reading.facts
        self._seen.warnings += reading.warnings + [w for page in pages for w in page.unreadable]
        self._known += pages
        return pages

    def _dig(self, handoffs: Page, escalations: Page) -> None:
        """Find the clusters whose heads lie below the newest page."""
        cut = []
        if not escalations.complete:
            cut += self._pages([evolve(_ESCALATIONS, include_expired=False)])
        if handoffs.complete and all(page.complete for page in cut):
            return
        client, entity = self._client, inbox_edges.entity_of(self._me)

        def edges(kind: str) -> set[str]:
            targets = client.neighbours(entity, kind, inbox_edges.SCOPE)
            return {inbox_edges.cluster_of(kind, target) for target in targets}

        sent, done = client.each(edges, (SENT, DONE))
        if not handoffs.complete:
            # Leaving out acknowledgements doubles the reach, but tells only where to look.
            cut.append(client.page(evolve(_HANDOFFS, min_confidence=HEAD_CONFIDENCE)))
            sent |= {
                fact.entity
                for fact in cut[-1].facts
                if normal_entity(str(fact.value)) == self._me or not (fact.value.v or fact.cid)
            }
        self._seen.warnings += [
            f"{warning}, unless this library wrote them"
            for page in cut
            if not page.complete
            for warning in page.warnings[-1:]
        ]
        heads = {
            f.entity for f in self._seen.facts if f.relation in relations.HEADS and f.confidence
        }
        self._by_entity |= sent - done - heads

    def _fill(self) -> None:
        """Read the parts of the clusters that may be ours, by the cheapest way that reaches them.

        A request costs the node as much as hundreds of rows do, so the widest way goes first.
        """
        wanted = self._candidates()
        self._by_entity |= {c.head.entity for c in wanted if c.head.confidence == marks.SLOW_WRITE}
        wanted = [cluster for cluster in wanted if cluster.head.entity not in self._by_entity]
        for way in (self._by_time, self._by_relation):
            if len(wanted) > 1:
                pages, heads = way(wanted), {cluster.head.id for cluster in wanted}
                left = (c for c in self._candidates() if c.head.id in heads)
                wanted = [cluster for cluster in left if not _is_covered(cluster, pages)]
        entities = sorted(self._by_entity.union(cluster.head.entity for cluster in wanted))
        pages_left = self._pages([Filter(entity=entity) for entity in entities])
        self._seen.warnings += [warning for page in pages_left for warning in page.warnings]

    def _by_time(self, wanted: Sequence[Cluster]) -> dict[str, Page]:
        """Read all that was written since the oldest cluster began, if one page may hold it."""
        start = min(_start(cluster, _WINDOW) for cluster in wanted)
        heads = [f for f in self._seen.facts if f.relation in relations.HEADS]
        scopes = {cluster.head.scope for cluster in wanted}
        if len(scopes) > 1 or sum(_rows(h) for h in heads if h.timestamp > start) > PAGE_ROWS:
            return {}
        since = Filter(scope=scopes.pop(), after=start)
        page = self._client.page(since, PAGE_ROWS - 1)
        if page.unreadable:
            return {}  # It may be anyone's; the narrower ways report it only if it could be ours.
        self._take([page])
        return dict.fromkeys(relations.CLUSTER, page)

    def _by_relation(self, wanted: Sequence[Cluster]) -> dict[str, Page]:
        starts: dict[str, str] = {}
        for cluster in wanted:
            for relation in part_relations(cluster.head.relation):
                starts[relation] = min(_start(cluster, _WINDOW), starts.get(relation, "~"))
        filters = [Filter(relation=relation, after=start) for relation, start in starts.items()]
        if relations.CONTEXT_REF in starts and any(c.head.derived_from for c in wanted):
            filters.append(DECISIONS)
        return dict(zip(starts, self._pages(filters), strict=False))

    def _candidates(self) -> list[Cluster]:
        """Current clusters that are for this agent, or whose recipient is not yet known."""
        return [
            cluster
            for cluster in clusters(current(self._seen.facts, self._now))
            if self._me in cluster.recipients
            or not any(fact.relation in relations.RECIPIENTS for fact in cluster.facts)
        ]


def _is_covered(cluster: Cluster, pages: Mapping[str, Page]) -> bool:
    """An optional part is known to be absent only if its page reaches far enough back."""
    optional = {relations.CONTINUATION, relations.CONTEXT_REF}
    return cluster.is_whole and all(
        relation in pages and pages[relation].reaches(_start(cluster))
        for relation in optional.intersection(part_relations(cluster.head.relation))
    )


def _rows(head: Fact) -> int:
    """Guess a cluster's rows. The node records a conflict for each pair of its refs."""
    return 3 + len(head.derived_from) ** 2


def _start(cluster: Cluster, seconds: int = marks.WRITE_SECONDS) -> str:
    """Given one of a cluster's parts, return a time before any of them was written."""
    first = clock.parse(min(fact.timestamp for fact in cluster.facts))
    return clock.stamp(first - timedelta(seconds=seconds))


def _is_setting(fact: Fact) -> bool:
    return fact.relation == relations.CONSTRAINT or fact.relation.startswith(relations.PREFERENCE)
