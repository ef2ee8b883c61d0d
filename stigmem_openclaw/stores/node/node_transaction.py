"""One change to a node. It remembers what it has read, since a write must differ from that."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from ... import clock
from ...facts import relations
from ...facts.current import current, retraction
from ...facts.erasure import uncovered
from ...facts.jobs import Job, Lease, Outcome, may_answer
from ...facts.model import Draft, Fact, Key, digest
from ...facts.revisions import Cited
from ...facts.store import Committed, Precheck, Query, Reading, Wanted, Write
from ...forgotten import Forgotten
from ...formats.own_relations import DONE, RECEIPT, REPLY, REPLY_READ
from . import confidence_marks as marks
from . import inbox_edges, keyed_writes, notes, steps, views, writes
from .briefing import briefing
from .client import Client
from .lookup import read
from .node_clock import probe


class NodeTransaction:
    """A `FactTransaction` that locks nothing. `erase` acts on what was read."""

    def __init__(self, client: Client, agent: str) -> None:
        self._client, self._agent = client, agent
        self._seen = Reading()
        # What each key's entity held when it was looked up.
        self._keyed: dict[str, list[Fact]] = {}

    def now(self) -> datetime:
        return self._client.clock.now()

    def lock_entity_of(self, fact_id: str) -> None:
        """A node has no locks."""

    def current(self, queries: Sequence[Query] = (), ids: Sequence[str] = ()) -> list[Fact]:
        known = {name for fact in self._seen.facts for name in fact.names}
        self._read(queries, [id_ for id_ in ids if id_ not in known])
        return [
            fact
            for fact in current(self._seen.facts, clock.stamp())
            if any(query.matches(fact) for query in queries) or not set(ids).isdisjoint(fact.names)
        ]

    def history(self, query: Query) -> Reading:
        reading = self._read([query], ())
        return Reading(sorted(reading.facts, key=lambda fact: fact.timestamp), reading.warnings)

    def precheck(self, ids: Sequence[str], key: Key | None = None) -> Precheck:
        entities = (key.name, keyed_writes.erased_key(digest(key.name))) if key else ()
        facts = read(self._client, [*map(Query, entities)], ids, history=False).facts
        cited = [fact for fact in facts if not set(ids).isdisjoint(fact.names)]
        if key is None:
            return Precheck(cited, False)
        history = self._keyed[key.name] = [fact for fact in facts if fact.entity in entities]
        return Precheck(cited, keyed_writes.is_repeat(key, history))

    def decided_with(self, key: str) -> str | None:
        return next((str(f.value) for f in self.history(Query(key, RECEIPT)).facts), None)

    def commit(self, write: Write) -> Committed:
        if key := write.key:
            if key.name not in self._keyed:
                self.precheck((), key)
            return keyed_writes.commit(self._client, write, key, self._keyed[key.name])
        if write.head.relation in relations.HEADS:
            return Committed(writes.cluster(self._client, write, []), True)
        if write.head.relation == relations.DECISION:
            return Committed([writes.new_decision(self._client, write.head)], True)
        return Committed(self._client.post_all([self._unlike_earlier(write.head)]), True)

    def retract(
        self, facts: Sequence[Fact], source: str, replaced_by: Fact | None = None
    ) -> list[Fact]:
        return self._client.post_all([retraction(fact, source, replaced_by) for fact in facts])

    def cited(self, ids: Sequence[str]) -> Cited:
        return views.cited(self._client, ids, clock.stamp(self.now()), [])

    def jobs(self, entity: str) -> list[Job]:
        facts = views.whole_entities(self._client, [entity]).facts
        return self._timed(steps.jobs_among(facts, clock.stamp(self.now())))

    def waiting(self, recipient: str, projects: Sequence[str]) -> Iterator[Job]:
        told = briefing(self._client, Wanted([recipient]), with_refs=False)
        return iter(sorted(self._timed(told.jobs), key=lambda job: job.turn))

    def set_lease(self, job: Job, lease: Lease) -> Lease | None:
        client, now, old = self._client, self.now(), job.lease
        seconds = (clock.parse(lease.until) - now).total_seconds() if lease.until else None
        drafts = [steps.lease_proposal(job, lease, seconds, self._agent)]
        if lease.is_last:
            # If it runs out, nobody may be there to tell the sender, so it is told where to look.
            hint = Outcome("last attempt", job.head.source).as_draft(job.head, self._agent)
            drafts += [hint, self._reply_edge(job)]
        proposal, *_ = client.post_all(drafts)
        client.clock.compare(proposal, now)
        # Only the node's clock can say that another worker's lease has run out.
        is_early = old and old.token != lease.token and proposal.timestamp < old.until
        if is_early or not steps.take_step(client, job, proposal):
            return None
        return steps.lease_in(proposal)

    def finish(self, job: Job, outcome: Draft) -> list[Fact] | None:
        said = Outcome.of(outcome)
        is_news = may_answer(job.cluster, outcome.source) or (said and said.is_forced)
        edges = [self._reply_edge(job)] if is_news else []
        proposal, *_ = self._client.post_all([self._unlike_earlier(outcome), *edges])
        if not steps.take_step(self._client, job, proposal):
            return None
        return [proposal, *self.close(job, outcome.source)]

    def close(self, job: Job, source: str) -> list[Fact]:
        written = self.retract(job.standing_heads, source)
        # Also after an earlier attempt, which may have been cut off just here.
        done = [inbox_edges.edge(DONE, name, job.head, source) for name in job.cluster.recipients]
        self._client.post_all(done)
        return written

    def mark_read(self, job: Job, mark: Draft) -> list[Fact]:
        edge = inbox_edges.edge(REPLY_READ, mark.source, job.head, mark.source)
        return self._client.post_all([mark, edge])[:1]

    def erase(self, facts: Sequence[Fact], source: str, *, dry_run: bool) -> Forgotten:
        ids = {fact.id for fact in facts}
        # Without expiry, and with it: an expired value hides the one that holds behind it.
        history = self._seen.facts
        held = {
            f.id: f for now in ("", clock.stamp()) for f in current(history, now) if f.id in ids
        }.values()
        # Retracting a cluster's head ends all of it.
        parts = set(relations.WORK).difference(relations.HEADS)
        if not dry_run:
            ends = self.retract([fact for fact in held if fact.relation not in parts], source)
            self.retract(uncovered(history, facts, clock.stamp()), source)
            self._client.post_all(notes.erasure_notes([*facts, *ends], source))
        texts = sum(fact.confidence > 0 for fact in facts)
        return kept_by_node(self._client, f"{texts} fact(s) on {facts[0].entity}")

    def _timed(self, jobs: list[Job]) -> list[Job]:
        """Only the node's clock can say whether a lease has run out, so learn it if one matters."""
        client = self._client
        if not client.clock.is_trusted and any(job.lease and not job.ending for job in jobs):
            asked_at = self.now()
            client.clock.compare(client.post_all([probe(self._agent)])[0], asked_at)
        return jobs

    def _reply_edge(self, job: Job) -> Draft:
        return inbox_edges.edge(REPLY, job.head.source, job.head, self._agent)

    def _read(self, queries: Sequence[Query], ids: Sequence[str]) -> Reading:
        reading = read(self._client, queries, ids)
        self._seen.facts += reading.facts
        self._seen.warnings += reading.warnings
        return reading

    def _unlike_earlier(self, draft: Draft) -> Draft:
        """The node would answer a statement that was made before with the old fact."""
        draft = marks.vouched(draft)
        is_known = self._seen.warnings or draft.content_id() in {f.cid for f in self._seen.facts}
        return marks.repeated(draft, self._seen.facts) if is_known else draft


def kept_by_node(client: Client, what: str) -> Forgotten:
    """Report something that was retracted in place of being erased."""
    line = f"{what}: the node {client.url} cannot erase, and still shows what is retracted"
    return Forgotten(remains=(line,), shared_copy_remains=True)
