"""Reading many (entity, relation, scope) triples in few requests."""

from collections import Counter
from collections.abc import Mapping, Set

from ...facts.model import Triple
from ...facts.store import Reading
from .client import Client, Filter

_SHARED_BY = 3


def read_triples(client: Client, triples: Mapping[Triple, Set[str]]) -> Reading:
    """Read by relation where many triples share one, else by entity.

    A triple that is given values is needed only from the oldest of them on.
    """
    counts = Counter(Filter(relation=relation, scope=scope) for _, relation, scope in triples)
    pages = client.pages([chosen for chosen, n in counts.items() if n >= _SHARED_BY])
    whole = {(page.filter.relation, page.filter.scope) for page in pages if page.complete}
    seen = {(fact.triple, str(fact.value)) for page in pages for fact in page.facts}
    rest = [
        triple
        for triple, values in triples.items()
        if triple[1:] not in whole and not (values and all((triple, v) in seen for v in values))
    ]
    sizes = Counter(entity for entity, _, _ in rest)
    filters = {
        Filter(entity=entity, relation=relation if sizes[entity] == 1 else None, scope=scope): None
        for entity, relation, scope in rest
    }
    singles = client.pages(filters)
    return Reading(
        [fact for page in pages + singles for fact in page.facts if fact.triple in triples],
        [w for page in pages for w in page.unreadable] + [w for p in singles for w in p.warnings],
    )
