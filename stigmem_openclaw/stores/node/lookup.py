"""Reading facts by entity or by id. The node has no batch read, so look where they probably are."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from ...errors import OpenClawStoreError
from ...facts import relations
from ...facts.model import Fact
from ...facts.store import Query, Reading
from .client import Client, Filter, Page
from .intents import with_intent_refs
from .triples import read_triples

DECISIONS = Filter(relation=relations.DECISION)
_FEW = 2
_ONE_ROUND = 8
_SAMPLES = 3


def read(
    client: Client, queries: Sequence[Query] = (), ids: Sequence[str] = (), *, history: bool = True
) -> Reading:
    """Answer `queries`, and add those of the facts `ids` that exist, whether or not they hold.

    With `history`, each of those comes with the later facts on its triple that could end it.
    """
    triples = [(q.entity, q.relation, q.scope) for q in queries if q.relation and q.scope]
    if len(triples) == len(queries) and not ids:
        return read_triples(client, dict.fromkeys(triples, frozenset()))
    return lookup(client, ids, [Filter.of(query) for query in queries], history=history)


def lookup(
    client: Client,
    ids: Sequence[str],
    filters: Sequence[Filter] = (),
    *,
    history: bool,
    known: Sequence[Page] = (),
) -> Reading:
    """Answer `filters` and find `ids`, starting from the pages already `known`."""
    finder = _Finder(client, ids, history)
    finder.take(known)
    if len(finder.missing) > _FEW and all(page.filter != DECISIONS for page in known):
        first = [finder.reader(DECISIONS)]
    else:
        first = finder.getters(finder.missing if len(finder.missing) <= _FEW else [])
    asked = finder.run([*map(finder.reader, filters), *first])[: len(filters)]

    # Facts that were cited together tend to share a relation or an entity, or to be recent.
    many = _FEW if history else _ONE_ROUND
    for _ in range(_SAMPLES):
        if len(finder.missing) > many:
            for fact in finder.run(finder.getters(finder.missing[:1]))[0].facts:
                likely = (Filter(relation=fact.relation), Filter(entity=fact.entity))
                finder.run([*map(finder.reader, likely)])
    if len(finder.missing) > many:
        finder.run([finder.reader(Filter(scope="company"))])
    finder.run(finder.getters(finder.missing))

    found = finder.finish()
    reading = Reading(
        [fact for page in asked for fact in page.facts] + found.facts,
        [warning for page in asked for warning in page.warnings] + found.warnings,
    )
    return with_intent_refs(client, reading)


class _Finder:
    def __init__(self, client: Client, ids: Iterable[str], history: bool) -> None:
        self._client, self._history = client, history
        self.missing = sorted(set(ids))
        self._found: list[Fact] = []
        self._listed: list[Fact] = []
        self._warnings: list[str] = []

    def reader(self, chosen: Filter) -> Callable[[], Page]:
        return partial(self._client.page, chosen)

    def getters(self, names: Sequence[str]) -> list[Callable[[], Page]]:
        self.missing = sorted(set(self.missing).difference(names))
        return [partial(self._get, name) for name in names]

    def run(self, calls: Sequence[Callable[[], Page]]) -> list[Page]:
        pages = self._client.each(lambda call: call(), calls)
        self.take([page for page in pages if page.filter != Filter()])
        return pages

    def take(self, pages: Iterable[Page]) -> None:
        facts = [fact for page in pages for fact in page.facts]
        wanted = set(self.missing)
        hits = [fact for fact in facts if not wanted.isdisjoint(fact.names)]
        self._listed += facts
        self._found += hits
        self.missing = sorted(wanted.difference(*(fact.names for fact in hits)))

    def finish(self) -> Reading:
        if not self._history:
            return Reading(self._found, self._warnings)
        # A fact read by id says whether it has siblings, but not what they are.
        listed = {fact.id for fact in self._listed}
        unsure = [fact for fact in self._found if fact.contradicted and fact.id not in listed]
        filters = {f.triple: Filter(entity=f.entity, relation=f.relation) for f in unsure}
        for page in self._client.pages(filters.values()):
            self._listed += page.facts
            self._warnings += page.warnings
        triples = {fact.triple for fact in self._found}
        siblings = [fact for fact in self._listed if fact.triple in triples]
        return Reading(self._found + siblings, self._warnings)

    def _get(self, name: str) -> Page:
        try:
            page = self._client.fact(name)
        except OpenClawStoreError as error:
            # One sender's reference to a fact that we may not read must not fail every boot.
            if not self._history or error.status not in (403, 409):
                raise
            page = Page(Filter(), unreadable=[f"the node refuses to show the fact {name}"])
        if page.unreadable and not self._history:
            raise OpenClawStoreError(f"the node's copy of the fact {name} is unreadable")
        self._found.extend(page.facts)
        self._warnings.extend(page.unreadable)
        return page
