"""The rows that one briefing has read, and the ways to read handoffs and escalations in bulk."""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from ... import clock
from ...facts import relations
from ...facts.clusters import Cluster
from ...facts.current import in_order
from ...facts.model import Fact
from ...facts.store import Reading
from ...formats.own_relations import NOTE
from . import confidence_marks as marks
from . import inbox_edges, steps, views
from .client import PAGE_ROWS, Client, Filter, Page
from .intents import with_intent_refs

HANDOFFS = Filter(relation=relations.HANDOFF_TO)
ESCALATIONS = Filter(relation=relations.ESCALATION)
# Whatever else can be on an item's entity is found from one of these.
BESIDE = (NOTE, steps.FIRST_STEP)
# How far before a head to look for its parts. A cluster that began earlier is read by entity.
WINDOW = 3 * marks.WRITE_SECONDS


class Gathering:
    """Reads pages, and keeps what they held up to the moment `now`.

    Attributes:
        seen: Each fact once, and a warning for each reason why some may be missing.
        known: The pages as they came, with later facts too.
        by_entity: The items that are yet to be read, and that no listing will cover.
    """

    def __init__(self, client: Client, as_of: str | None) -> None:
        self.client, self.as_of = client, as_of
        self.now = as_of or clock.stamp(client.clock.now())
        self.seen = Reading()
        self.known: list[Page] = []
        self.by_entity: set[str] = set()

    def until_now(self, facts: Iterable[Fact]) -> list[Fact]:
        return [fact for fact in facts if fact.timestamp <= (self.as_of or "~")]

    def heads(self, sender: str | None = None) -> list[Fact]:
        """Return the heads seen so far, of one sender or of all, oldest first."""
        heads = (f for f in self.seen.facts if f.relation in relations.HEADS and f.confidence)
        return in_order(head for head in heads if sender in (None, head.source))

    def warn_of(self, pages: Iterable[Page]) -> None:
        self.seen.warnings += [warning for page in pages for warning in page.warnings]

    def pages(self, filters: Sequence[Filter]) -> list[Page]:
        return self._take(self.client.pages(filters))

    def read_entities(self, entities: Iterable[str]) -> None:
        self.warn_of(self._take(views.entity_pages(self.client, sorted(entities))))

    def read_whole(self, heads: Sequence[Fact]) -> None:
        """Read all that is on the heads' entities."""
        quick = [Cluster(head, ()) for head in heads if head.confidence != marks.SLOW_WRITE]
        page = self.by_time(quick).get(NOTE) if len(quick) > 1 else None
        covered = {c.head.entity for c in quick if page and page.reaches(start_of(c, WINDOW // 2))}
        self.read_entities({head.entity for head in heads} - covered)

    def by_time(self, wanted: Sequence[Cluster]) -> dict[str, Page]:
        """Read all that was written since the oldest cluster began, if one page may hold it.

        Returns that page under each relation that a cluster can have, or else nothing.
        """
        start = min(start_of(cluster, WINDOW) for cluster in wanted)
        heads = [f for f in self.seen.facts if f.relation in relations.HEADS]
        scopes = {cluster.head.scope for cluster in wanted}
        if len(scopes) > 1 or sum(_rows(h) for h in heads if h.timestamp > start) > PAGE_ROWS:
            return {}
        page = self.client.page(Filter(scope=scopes.pop(), after=start), PAGE_ROWS - 1)
        if page.unreadable:
            return {}  # It may be anyone's; the narrower ways report it only if it could be ours.
        self._take([page])
        return dict.fromkeys((*relations.CLUSTER, *BESIDE), page)

    def edges(self, names: Sequence[str], *kinds: str) -> list[set[str]]:
        """Return for each kind the clusters that the agents' index has an edge to."""

        def edges(asked: tuple[str, str]) -> set[str]:
            name, kind = asked
            targets = self.client.neighbours(inbox_edges.entity_of(name), kind, inbox_edges.SCOPE)
            return {inbox_edges.cluster_of(kind, target) for target in targets}

        found = self.client.each(edges, [(name, kind) for kind in kinds for name in names])
        size = len(names)
        return [set().union(*found[at * size : (at + 1) * size]) for at in range(len(kinds))]

    def _take(self, pages: list[Page]) -> list[Page]:
        facts = self.until_now(fact for page in pages for fact in page.facts)
        # An intent is read once: the envelope costs a request.
        fresh = {fact.id for fact in facts}.difference(fact.id for fact in self.seen.facts)
        reading = Reading([fact for fact in facts if fact.id in fresh])
        reading = with_intent_refs(self.client, reading)
        self.seen.facts += reading.facts
        self.seen.warnings += reading.warnings + [w for page in pages for w in page.unreadable]
        self.known += pages
        return pages


def start_of(cluster: Cluster, seconds: int = marks.WRITE_SECONDS) -> str:
    """Given one of a cluster's parts, return a time before any of them was written."""
    first = clock.parse(min(fact.timestamp for fact in cluster.facts))
    return clock.stamp(first - timedelta(seconds=seconds))


def _rows(head: Fact) -> int:
    """Guess a cluster's rows. The node records a conflict for each pair of its refs."""
    return 3 + len(head.derived_from) ** 2
