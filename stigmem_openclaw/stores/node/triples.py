"""Reading many (entity, relation, scope) triples in few requests."""

from collections import Counter
from collections.abc import Sequence

from ...facts.store import Reading
from .client import Client, Filter

_SHARED_BY = 3


def read_triples(client: Client, session: str, triples: Sequence[tuple[str, str, str]]) -> Reading:
    """Read by relation where many triples share one, else by entity."""
    counts = Counter(Filter(relation=relation, scope=scope) for _, relation, scope in triples)
    pages = client.pages(session, [chosen for chosen, n in counts.items() if n >= _SHARED_BY])
    pages = [page for page in pages if page.complete]
    whole = {(page.filter.relation, page.filter.scope) for page in pages}
    rest = [triple for triple in triples if triple[1:] not in whole]
    sizes = Counter(entity for entity, _, _ in rest)
    filters = {
        Filter(entity=entity, relation=relation if sizes[entity] == 1 else None, scope=scope): None
        for entity, relation, scope in rest
    }
    pages += client.pages(session, filters)
    wanted = set(triples)
    return Reading(
        [fact for page in pages for fact in page.facts if fact.triple in wanted],
        [warning for page in pages for warning in page.warnings],
    )
