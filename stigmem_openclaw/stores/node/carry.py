"""Carrying the current facts of an import to a node, within the node's quota."""

import math
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache, partial
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple, TypeVar

from attrs import evolve

from ... import clock
from ...errors import OpenClawStoreError
from ...facts import relations
from ...facts.current import current, expired, retracted_name, retraction
from ...facts.jobs import READ, Job, Outcome, jobs_in
from ...facts.model import DRAFT_FIELDS, Draft, Fact, Key, Value, digest
from ...facts.store import Query
from ...formats.own_relations import DONE, REPLY, REPLY_READ, SENT
from ...retries import outlast_quota
from ...storage import Storage
from ...storage.sqlite.database import SqliteDatabase
from .. import Progress
from . import confidence_marks as marks
from . import inbox_edges, keyed_writes, steps
from .client import Client
from .lookup import read
from .node_team import NodeTeam

T = TypeVar("T")
R = TypeVar("R")
# Each stage may be written in any order, but only after the stages before it.
Stages = list[list[Draft]]

_ENTITIES_AT_ONCE = 8
_EDGES = (SENT, DONE, REPLY, REPLY_READ)


class _Plan(NamedTuple):
    """`endings` are retractions, by the content id that they end: an earlier import may hold it."""

    entity: str
    stages: Stages
    endings: dict[str, Draft]


@contextmanager
def staging() -> Iterator[Storage]:
    """A throw-away database, in which an import's shared records are gathered."""
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(SqliteDatabase(Path(folder) / "staging.db")) as database,
    ):
        yield Storage(database)


def carry(source: Storage, client: Client, agent: str, progress: Progress) -> dict[str, int]:
    """Repeating this skips what arrived, since a node keeps one fact for each content id."""
    team = NodeTeam(client, agent)
    sender, planner, done = _Sender(client), _Planner(source), 0
    total = sum(1 for _ in _entities(source))
    entities = _entities(source)
    while batch := list(islice(entities, _ENTITIES_AT_ONCE)):
        plans = sender.unsent([planner.plan(entity) for entity in batch])
        for stage in zip_longest(*plans, fillvalue=()):
            sender.send([draft for drafts in stage for draft in drafts])
        done += len(batch)
        progress("sending", done, total)
    for used in source.read_in_pages(lambda tx, place: tx.keys.after(place)):
        if used.fact is None:
            sender.send([keyed_writes.erasure_note(used, agent)])
    for artifact in source.read_in_pages(lambda tx, place: tx.artifacts.after(place)):
        for drafts in outlast_quota(partial(team.stages, artifact), math.inf, usual_pause=1):
            sender.send(drafts)
        planner.counts.update(carried=1)
    return dict(planner.counts)


def _entities(source: Storage) -> Iterator[str]:
    return source.read_in_pages(lambda tx, place: tx.facts.entities_after(place))


class _Planner:
    def __init__(self, source: Storage) -> None:
        self._source = source
        self._now = clock.stamp()
        self._marked = lru_cache(maxsize=100)(self._mark)
        self.counts: Counter[str] = Counter(carried=0)

    def plan(self, entity: str) -> _Plan:
        history = self._history(entity)
        held = current(history, self._now)
        standing = {fact.id for fact in held}
        # Every key on a node reads its `local` scope, so what was local to this machine stays.
        self.counts.update(left_local=sum(fact.scope == "local" for fact in held))
        endings = self._endings(history)
        stages: Stages = []
        for fact in filter(_is_loose, history):
            if fact.id in standing:
                stages.append([self._portable(fact)])
            elif (end := endings.get(self._on_node(fact).names[0])) and end.replaced_by:
                # Work that cites a superseded decision says from these what it has become.
                stages += [[self._portable(fact)], [end]]
            # The key of a retracted decision goes too, or a retry would make it again.
            if fact.relation == relations.DECISION:
                stages.append(self._key_facts(fact, self._marked(entity)[fact.id]))
        for job in jobs_in(history, {}, self._now):
            is_over = expired(job.head, self._now) and not (job.is_reply(self._now) or job.is_read)
            if job.head.scope != "local" and not is_over:
                stages += self._cluster(job) + self._reply(job)
        self.counts.update(carried=sum(map(len, stages)))
        return _Plan(entity, [stage for stage in stages if stage], endings)

    def _endings(self, history: Sequence[Fact]) -> dict[str, Draft]:
        enders = {retracted_name(fact): fact for fact in history if not fact.confidence}
        endings = {}
        for fact in filter(_is_loose, history):
            if ender := enders.get(fact.names[0]):
                ended, after = self._on_node(fact), self._named([ender.replaced_by or ""])
                endings[ended.names[0]] = retraction(ended, ender.source, *after)
        return endings

    def _reply(self, job: Job) -> Stages:
        """Return an item's outcome, the step that accepts it, and any mark that it was read."""
        head, first, then = job.head, list[Draft](), list[Draft]()
        if job.ending and (outcome := job.outcome):
            refs = tuple(fact.names[0] for fact in self._named(outcome.refs))
            said = marks.vouched(outcome._replace(refs=refs).as_draft(head, job.ending.source))
            first, then = [said], [steps.step(head, 1, said.content_id())]
        if job.is_read:
            first.append(Outcome(READ, head.source).as_draft(head, head.source))
        if job.is_read or job.is_reply(self._now):
            kinds = [REPLY, REPLY_READ] if job.is_read else [REPLY]
            first += [inbox_edges.edge(kind, head.source, head, head.source) for kind in kinds]
        return [first, then]

    def _cluster(self, job: Job) -> Stages:
        cluster = job.cluster
        head = self._portable(cluster.head)
        parts = [self._portable(part) for part in cluster.parts]
        kinds = [SENT, DONE] if job.retraction else [SENT]
        edges = [
            inbox_edges.edge(k, to, head, head.source) for to in cluster.recipients for k in kinds
        ]
        key = self._key_facts(cluster.head, head)
        if job.retraction:
            # Not whole until after it has ended, so an interrupted import never delivers it.
            return [
                key,
                [head],
                edges,
                [retraction(self._on_node(cluster.head), job.retraction.source)],
                parts,
            ]
        # Waiting for the quota can spread the parts over any time. With the summary first, a reader
        # that has found it knows how far back the others lie.
        summaries = [part for part in parts if part.relation == relations.SUMMARY]
        return [key, summaries, [part for part in parts if part not in summaries] + edges, [head]]

    def _key_facts(self, head: Fact, draft: Draft) -> list[Draft]:
        """Return what makes a retry on the node do nothing, if the write had a key."""
        with self._source.read() as tx:
            used = tx.keys.of_fact(head.names[0])
        if used is None or used.name is None:
            return []
        reserved = [keyed_writes.reservation(draft, Key(used.name, used.payload))]
        if head.relation in relations.HEADS:
            return reserved
        return [*reserved, keyed_writes.receipt(draft, used.name, draft.content_id())]

    def _portable(self, fact: Fact) -> Draft:
        """A node gives facts new ids, so refer to them by their content ids there."""
        draft = self._marked(fact.entity)[fact.id]
        ids = [str(entry.get("fact_id")) for entry in fact.derived_from]
        if fact.relation == relations.CONTEXT_REF:
            ids = [str(fact.value)]
        cids = [found.names[0] for found in self._named(ids)]
        if fact.relation == relations.CONTEXT_REF and cids:
            draft = evolve(draft, value=Value("ref", cids[0]))
        return evolve(draft, derived_from=tuple({"hash": cid} for cid in cids))

    def _named(self, ids: Iterable[str]) -> list[Fact]:
        """Return those of the facts that the import has, with their content ids on the node."""
        with self._source.read() as tx:
            found = [fact for fact in map(tx.facts.named, filter(None, ids)) if fact]
        return list(map(self._on_node, found))

    def _on_node(self, fact: Fact) -> Fact:
        return evolve(fact, cid=self._marked(fact.entity)[fact.id].content_id())

    def _mark(self, entity: str) -> dict[str, Draft]:
        """Return an entity's facts as the node can keep them apart, the same way on every run."""
        drafts: dict[str, Draft] = {}
        taken: set[str] = set()
        for fact in self._history(entity):
            draft = Draft(**{name: getattr(fact, name) for name in DRAFT_FIELDS})
            options: Iterable[Draft] = [marks.vouched(draft)]
            if fact.nonce or marks.vouched(draft).content_id() in taken:
                options = marks.candidates(draft, digest(fact.names[0]))
            drafts[fact.id] = next(option for option in options if option.content_id() not in taken)
            taken.add(drafts[fact.id].content_id())
        return drafts

    def _history(self, entity: str) -> list[Fact]:
        with self._source.read() as tx:
            return tx.facts.history(Query(entity))


class _Sender:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._resuming = True
        self._metered = False

    def unsent(self, plans: Sequence[_Plan]) -> list[Stages]:
        """Reads cost a fifth of what writes do, so look while earlier runs' facts turn up."""
        planned = (draft for plan in plans for stage in plan.stages for draft in stage)
        keys = [
            draft.entity for draft in planned if draft.entity.startswith(relations.DECISION_KEY)
        ]
        names = [*(plan.entity for plan in plans if plan.stages or plan.endings), *keys]
        if not self._resuming or not names:
            return [plan.stages for plan in plans]
        asked = [Query(name) for name in dict.fromkeys(names)]
        readings = self._patiently(lambda some: [read(self._client, some)], asked)
        there = [fact for reading in readings for fact in reading.facts]
        self._resuming = bool(there) or not any(plan.stages for plan in plans)
        return [_remaining(plan, there) for plan in plans]

    def send(self, drafts: Sequence[Draft]) -> None:
        self._patiently(self._client.post_all, drafts)

    def _patiently(self, call: Callable[[Sequence[T]], list[R]], items: Sequence[T]) -> list[R]:
        """Once the quota is spent, go one at a time, so that no retry repeats a neighbour."""
        if not self._metered:
            try:
                return call(items)
            except OpenClawStoreError as error:
                if error.status != 429:
                    raise
                self._metered = True
        calls = (partial(call, [item]) for item in items)
        return [found for one in calls for found in outlast_quota(one, math.inf, usual_pause=1)]


def _is_loose(fact: Fact) -> bool:
    """Whether a fact is carried on its own, and not as a part of a cluster."""
    return fact.scope != "local" and fact.relation not in relations.WORK


def _remaining(plan: _Plan, on_node: Sequence[Fact]) -> Stages:
    there = {fact.cid for fact in on_node}
    planned = ([steps.renumbered(draft, on_node) for draft in stage] for stage in plan.stages)
    endings = [draft for cid, draft in plan.endings.items() if cid in there]
    stages = [
        [draft for draft in stage if draft.content_id() not in there]
        for stage in (endings, *planned)
    ]
    # Inbox edges are on another entity, unread here, so what is written after them vouches.
    missing = (draft for stage in stages for draft in stage)
    return stages if any(not draft.relation.startswith(_EDGES) for draft in missing) else []
