"""Everything for a boot, in a number of requests that mostly does not depend on the inbox."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta

from attrs import evolve

from ... import clock
from ...facts import relations
from ...facts.clusters import Cluster, clusters, part_relations
from ...facts.current import HEAD_CONFIDENCE, current, expired, in_order
from ...facts.jobs import READ, Outcome
from ...facts.messages import cited_ids
from ...facts.model import Fact, normal_entity
from ...facts.store import Briefing, Reading, Wanted
from ...formats.own_relations import DONE, NOTE, REPLY, REPLY_READ, SENT
from . import confidence_marks as marks
from . import inbox_edges, steps, views
from .client import PAGE_ROWS, Client, Filter, Page
from .intents import with_intent_refs
from .lookup import DECISIONS

_HANDOFFS = Filter(relation=relations.HANDOFF_TO)
_ESCALATIONS = Filter(relation=relations.ESCALATION)
_CONSTRAINTS = Filter(relation=relations.CONSTRAINT, scope="company")
_OUTCOMES = Filter(relation=relations.OUTCOME)
# Whatever else can be on an item's entity is found from one of these.
_BESIDE = (NOTE, steps.FIRST_STEP)
# How far before a head to look for its parts. A cluster that began earlier is read by entity.
_WINDOW = 3 * marks.WRITE_SECONDS


def briefing(client: Client, wanted: Wanted, *, with_refs: bool = True) -> Briefing:
    """As `FactStore.briefing`, and only `with_refs` with what the work cites."""
    return _Briefing(client.guessing(wanted.recipients), wanted, with_refs).read()


def sent(client: Client, sender: str, limit: int | None) -> Briefing:
    """As `FactStore.sent`."""
    return _Briefing(client, Wanted((), sender=sender), True).read_sent(sender, limit)


class _Briefing:
    def __init__(self, client: Client, wanted: Wanted, with_refs: bool) -> None:
        self._client, self._wanted, self._with_refs = client, wanted, with_refs
        self._recipients = set(wanted.recipients)
        self._now = wanted.as_of or clock.stamp(client.clock.now())
        self._seen = Reading()
        self._known: list[Page] = []
        self._by_entity: set[str] = set()

    def read(self) -> Briefing:
        asked = [Filter.of(query) for query in self._wanted.queries]
        projects = [f for f in asked if evolve(f, entity=None) == _CONSTRAINTS]
        merged = projects if len(projects) > 1 else []
        direct = [chosen for chosen in asked if chosen not in merged]
        extra = [DECISIONS, views.NOTES] if self._wanted.decisions else []
        handoffs, escalations, *rest = self._pages(
            [_HANDOFFS, _ESCALATIONS, *extra, *direct, *([_CONSTRAINTS] if merged else [])]
        )
        listed, rest = rest[: len(extra)], rest[len(extra) :]
        answers = rest[: len(direct)]
        if merged:
            answers += rest[-1:] if rest[-1].complete else self._pages(merged)
        self._seen.warnings += [warning for page in answers for warning in page.warnings]
        self._dig(handoffs, escalations)
        replies = self._answered(is_cut=not (handoffs.complete and escalations.complete))
        entities = {*self._fill(), *replies}

        named = {chosen.entity for chosen in asked}
        stated = [f for page in answers for f in page.facts if f.entity in named and _is_setting(f)]
        stated = self._until_now([*stated, *(listed[0].facts if listed else ())])
        if listed or self._wanted.as_of:
            stated = views.with_notes(self._client, stated, listed[1] if listed else None)
        return self._briefing(entities, current(stated, self._now))

    def read_sent(self, sender: str, limit: int | None) -> Briefing:
        pages = self._pages([evolve(heads, source=sender) for heads in (_HANDOFFS, _ESCALATIONS)])
        heads = self._heads_from(sender)
        if limit is None or len(heads) < limit:
            self._seen.warnings += [warning for page in pages for warning in page.warnings]
        heads = heads[-limit:] if limit else heads
        self._read_whole(heads)
        return self._briefing({head.entity for head in heads}, [])

    def _briefing(self, entities: set[str], held: list[Fact]) -> Briefing:
        client, as_of = self._client, self._wanted.as_of
        # A note of erasure counts even if it was written later.
        notes = [f for page in self._known for f in page.facts if f.relation == NOTE]
        rows = [fact for fact in (*self._seen.facts, *notes) if fact.entity in entities]
        told = Reading(in_order(rows + held), self._seen.warnings)
        told = views.understood(client, told, sender=self._wanted.sender)
        work = [fact for fact in told.facts if fact.entity in entities]
        jobs = steps.jobs_among(work, self._now, with_leases=not as_of)
        wanted = (job for job in jobs if job.ending or self._recipients & job.cluster.recipients)
        shown = cited_ids(wanted) if self._with_refs else []
        refs = views.cited(
            client, shown, self._now, told.warnings, is_past=bool(as_of), known=self._known
        )
        standing = {fact.id for fact in held}
        facts = [fact for fact in told.facts if fact.id in standing]
        return Briefing(self._now, facts, jobs, refs, told.warnings)

    def _until_now(self, facts: Iterable[Fact]) -> list[Fact]:
        return [fact for fact in facts if fact.timestamp <= (self._wanted.as_of or "~")]

    def _pages(self, filters: Sequence[Filter]) -> list[Page]:
        return self._take(self._client.pages(filters))

    def _take(self, pages: list[Page]) -> list[Page]:
        facts = self._until_now(fact for page in pages for fact in page.facts)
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
        client = self._client
        # Only an escalation can be for a person.
        names = [n for n in self._wanted.recipients if cut or not n.startswith("user:")]
        sent, done = self._edges(names, SENT, DONE)
        done = set() if self._wanted.as_of else done
        if not handoffs.complete:
            # Leaving out acknowledgements doubles the reach, but tells only where to look.
            cut.append(client.page(evolve(_HANDOFFS, min_confidence=HEAD_CONFIDENCE)))
            sent |= {
                fact.entity
                for fact in cut[-1].facts
                if normal_entity(str(fact.value)) in self._recipients
                or not (fact.value.v or fact.cid)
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

    def _edges(self, names: Sequence[str], *kinds: str) -> list[set[str]]:
        """Return for each kind the clusters that the agents' index has an edge to."""

        def edges(asked: tuple[str, str]) -> set[str]:
            name, kind = asked
            targets = self._client.neighbours(inbox_edges.entity_of(name), kind, inbox_edges.SCOPE)
            return {inbox_edges.cluster_of(kind, target) for target in targets}

        found = self._client.each(edges, [(name, kind) for kind in kinds for name in names])
        return [
            set().union(*found[at : at + len(names)]) for at in range(0, len(found), len(names))
        ]

    def _answered(self, *, is_cut: bool) -> set[str]:
        """Read the sender's items that may have a reply for it, and return their entities."""
        sender = self._wanted.sender
        if sender is None or not (is_cut or self._heads_from(sender)):
            return set()
        own = [evolve(_ESCALATIONS, source=sender)] if is_cut else []
        outcomes, *_ = self._pages([_OUTCOMES, *own])
        news, read = set[str](), set[str]()
        for fact in self._until_now(outcomes.facts):
            if (outcome := Outcome.of(fact)) and outcome.sender == sender:
                is_read = outcome.state == READ and fact.source == sender
                (read if is_read else news).update([fact.entity] * (outcome.state != "cancelled"))
        if not outcomes.complete:
            more, more_read = self._edges([sender], REPLY, REPLY_READ)
            news, read = news | more, read | (set() if self._wanted.as_of else more_read)
        heads = self._heads_from(sender)
        for head in heads:
            if head.valid_until and expired(head, self._now):
                on_it = (f for f in self._seen.facts if f.triple == head.triple)
                then = current((f for f in on_it if f.timestamp < head.valid_until), "")
                news.update([head.entity] * (head in then))
        news -= read
        self._by_entity |= news.difference(head.entity for head in heads)
        self._read_whole([head for head in heads if head.entity in news])
        return news

    def _heads_from(self, sender: str) -> list[Fact]:
        heads = (f for f in self._seen.facts if f.relation in relations.HEADS and f.confidence)
        return in_order(head for head in heads if head.source == sender)

    def _read_whole(self, heads: Sequence[Fact]) -> None:
        """Read all that is on the heads' entities."""
        quick = [Cluster(head, ()) for head in heads if head.confidence != marks.SLOW_WRITE]
        page = self._by_time(quick).get(NOTE) if len(quick) > 1 else None
        covered = {c.head.entity for c in quick if page and page.reaches(_start(c, _WINDOW // 2))}
        self._read_entities({head.entity for head in heads} - covered)

    def _read_entities(self, entities: set[str]) -> None:
        pages = self._take(views.entity_pages(self._client, sorted(entities)))
        self._seen.warnings += [warning for page in pages for warning in page.warnings]

    def _fill(self) -> set[str]:
        """Read the clusters that may be ours by the cheapest way, and return their entities.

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
        self._read_entities(self._by_entity.union(cluster.head.entity for cluster in wanted))
        return {c.head.entity for c in self._candidates() if self._recipients & c.recipients}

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
        return dict.fromkeys((*relations.CLUSTER, *_BESIDE), page)

    def _by_relation(self, wanted: Sequence[Cluster]) -> dict[str, Page]:
        starts: dict[str, str] = {}
        for cluster in wanted:
            for relation in (*part_relations(cluster.head.relation), *_BESIDE):
                starts[relation] = min(_start(cluster, _WINDOW), starts.get(relation, "~"))
        filters = [Filter(relation=relation, after=start) for relation, start in starts.items()]
        if relations.CONTEXT_REF in starts and any(c.head.derived_from for c in wanted):
            filters.append(DECISIONS)
        pages = dict(zip(starts, self._pages(filters), strict=False))
        taken = {fact.entity for fact in pages[steps.FIRST_STEP].facts}
        self._by_entity |= taken.intersection(cluster.head.entity for cluster in wanted)
        return pages

    def _candidates(self) -> list[Cluster]:
        """Current clusters that are for this agent, or whose recipient is not yet known."""
        return [
            cluster
            for cluster in clusters(current(self._seen.facts, self._now))
            if self._recipients & cluster.recipients
            or not any(fact.relation in relations.RECIPIENTS for fact in cluster.facts)
        ]


def _is_covered(cluster: Cluster, pages: Mapping[str, Page]) -> bool:
    """An optional part is known to be absent only if its page reaches far enough back."""
    optional = {relations.CONTINUATION, relations.CONTEXT_REF}
    return cluster.is_whole and all(
        relation in pages and pages[relation].reaches(_start(cluster))
        for relation in (*optional.intersection(part_relations(cluster.head.relation)), *_BESIDE)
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
