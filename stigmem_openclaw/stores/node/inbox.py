"""Finding the pending work of some recipients, however much else the node holds."""

from collections.abc import Collection, Mapping, Sequence

from attrs import evolve

from ...facts import relations
from ...facts.clusters import Cluster, clusters, part_relations
from ...facts.current import HEAD_CONFIDENCE, current
from ...facts.model import normal_entity
from ...formats.own_relations import DONE, SENT
from . import confidence_marks as marks
from . import steps
from .client import Filter, Page
from .gathering import BESIDE, ESCALATIONS, HANDOFFS, WINDOW, Gathering, start_of
from .lookup import DECISIONS


def dig(got: Gathering, recipients: Sequence[str], handoffs: Page, escalations: Page) -> None:
    """Find the clusters whose heads lie below the newest pages of heads."""
    cut = []
    if not escalations.complete:
        cut += got.pages([evolve(ESCALATIONS, include_expired=False)])
    if handoffs.complete and all(page.complete for page in cut):
        return
    # Only an escalation can be for a person.
    names = [name for name in recipients if cut or not name.startswith("user:")]
    sent, done = got.edges(names, SENT, DONE)
    done = set() if got.as_of else done
    if not handoffs.complete:
        # Leaving out acknowledgements doubles the reach, but tells only where to look.
        cut.append(got.client.page(evolve(HANDOFFS, min_confidence=HEAD_CONFIDENCE)))
        sent |= {
            fact.entity
            for fact in cut[-1].facts
            if normal_entity(str(fact.value)) in recipients or not (fact.value.v or fact.cid)
        }
    got.seen.warnings += [
        f"{warning}, unless this library wrote them"
        for page in cut
        if not page.complete
        for warning in page.warnings[-1:]
    ]
    got.by_entity |= sent - done - {head.entity for head in got.heads()}


def read_pending(got: Gathering, recipients: Collection[str]) -> set[str]:
    """Read the clusters that may be the recipients' by the cheapest way, and return their entities.

    A request costs the node as much as hundreds of rows do, so the widest way goes first.
    """
    wanted = _candidates(got, recipients)
    got.by_entity |= {c.head.entity for c in wanted if c.head.confidence == marks.SLOW_WRITE}
    wanted = [cluster for cluster in wanted if cluster.head.entity not in got.by_entity]
    for way in (Gathering.by_time, _by_relation):
        if len(wanted) > 1:
            pages, heads = way(got, wanted), {cluster.head.id for cluster in wanted}
            left = (c for c in _candidates(got, recipients) if c.head.id in heads)
            wanted = [cluster for cluster in left if not _is_covered(cluster, pages)]
    got.read_entities(got.by_entity.union(cluster.head.entity for cluster in wanted))
    found = _candidates(got, recipients)
    return {c.head.entity for c in found if not c.recipients.isdisjoint(recipients)}


def _by_relation(got: Gathering, wanted: Sequence[Cluster]) -> dict[str, Page]:
    starts: dict[str, str] = {}
    for cluster in wanted:
        for relation in (*part_relations(cluster.head.relation), *BESIDE):
            starts[relation] = min(start_of(cluster, WINDOW), starts.get(relation, "~"))
    filters = [Filter(relation=relation, after=start) for relation, start in starts.items()]
    if relations.CONTEXT_REF in starts and any(c.head.derived_from for c in wanted):
        filters.append(DECISIONS)
    pages = dict(zip(starts, got.pages(filters), strict=False))
    taken = {fact.entity for fact in pages[steps.FIRST_STEP].facts}
    got.by_entity |= taken.intersection(cluster.head.entity for cluster in wanted)
    return pages


def _candidates(got: Gathering, recipients: Collection[str]) -> list[Cluster]:
    """Current clusters that are for the recipients, or whose recipient is not yet known."""
    return [
        cluster
        for cluster in clusters(current(got.seen.facts, got.now))
        if not cluster.recipients.isdisjoint(recipients)
        or not any(fact.relation in relations.RECIPIENTS for fact in cluster.facts)
    ]


def _is_covered(cluster: Cluster, pages: Mapping[str, Page]) -> bool:
    """An optional part is known to be absent only if its page reaches far enough back."""
    optional = {relations.CONTINUATION, relations.CONTEXT_REF}
    return cluster.is_whole and all(
        relation in pages and pages[relation].reaches(start_of(cluster))
        for relation in (*optional.intersection(part_relations(cluster.head.relation)), *BESIDE)
    )
