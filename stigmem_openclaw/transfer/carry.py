"""Carrying the current facts of an embedded store to a node, within the node's quota."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice, zip_longest
from typing import TypeVar

from attrs import evolve, fields, frozen

from .. import clock
from ..database import Database
from ..errors import OpenClawStoreError
from ..facts import index, relations
from ..facts.clusters import Cluster, clusters
from ..facts.current import current, expired, retraction
from ..facts.model import Draft, Fact, Value
from ..facts.store import Query
from ..facts.writer import Writer
from ..stores.embedded import EmbeddedStore, entities
from . import Progress

T = TypeVar("T")
R = TypeVar("R")
# Each stage may be written in any order, but only after the stages before it.
Stages = list[list[Draft]]

_ENTITIES_AT_ONCE = 8
_KEYS = (relations.CLAIM, relations.RECEIPT)


@frozen
class _Plan:
    """`endings` are retractions, by the content id that they end: an earlier import may hold it."""

    entity: str
    stages: Stages
    endings: dict[str, Draft]


def carry(source: Database, writer: Writer, progress: Progress) -> dict[str, int]:
    """Repeating this skips what arrived, since a node keeps one fact for each content id."""
    sender, planner, done = _Sender(writer), _Planner(EmbeddedStore(source, writer.source)), 0
    with source.reading() as db:
        rows = entities(db)
        while batch := list(islice(rows, _ENTITIES_AT_ONCE)):
            plans = sender.unsent([planner.plan(name) for name, _ in batch])
            for stage in zip_longest(*plans, fillvalue=()):
                sender.send([draft for drafts in stage for draft in drafts])
            done += len(batch)
            progress("sending", done, batch[0][1])
    return dict(planner.counts)


class _Planner:
    def __init__(self, source: EmbeddedStore) -> None:
        self._source = source
        self._now = clock.stamp()
        self.counts: Counter[str] = Counter(carried=0)

    def plan(self, entity: str) -> _Plan:
        history = self._source.read("", [Query(entity)]).facts
        held = current(history, self._now)
        # Every key on a node reads its `local` scope, so what was local to this machine stays.
        local = [f for f in held if f.scope == "local" and not relations.is_bookkeeping(f.relation)]
        self.counts.update(left_local=len(local))
        # A key whose write stays would make a retry on the node do nothing.
        receipts = [str(fact.value) for fact in held if fact.relation == relations.RECEIPT]
        decided = self._source.read("", ids=receipts, history=False).facts
        stays = local or any(fact.scope == "local" for fact in decided)
        keys = [self._portable(fact) for fact in held if fact.relation in _KEYS and not stays]
        loose = [[self._portable(fact)] for fact in held if _is_loose(fact)]
        heads = [fact for fact in history if fact.relation in relations.HEADS and fact.confidence]
        sent = clusters([*(fact for fact in held if fact not in heads), *heads])
        stages = [keys, *loose]
        for cluster in sent:
            if cluster.head.scope != "local" and not expired(cluster.head, self._now):
                stages += self._cluster(cluster, pending=cluster.head in held)
        self.counts.update(carried=sum(map(len, stages)))
        return _Plan(entity, [stage for stage in stages if stage], self._endings(history))

    def _endings(self, history: Sequence[Fact]) -> dict[str, Draft]:
        made = {fact.value: fact for fact in history if not fact.confidence}
        return {
            fact.names[0]: self._portable(ending)
            for fact in history
            if _is_loose(fact) and (ending := made.get(retraction(fact, fact.source).value))
        }

    def _cluster(self, cluster: Cluster, *, pending: bool) -> Stages:
        head = self._portable(cluster.head)
        parts = [self._portable(part) for part in cluster.parts]
        kinds = [relations.SENT] if pending else [relations.SENT, relations.DONE]
        edges = [index.edge(k, to, head, head.source) for to in cluster.recipients for k in kinds]
        if not pending:
            # Not whole until after it has ended, so an interrupted import never delivers it.
            return [[head], edges, [retraction(cluster.head, head.source)], parts]
        # Waiting for the quota can spread the parts over any time. With the summary first, a reader
        # that has found it knows how far back the others lie.
        summaries = [part for part in parts if part.relation == relations.SUMMARY]
        return [summaries, [part for part in parts if part not in summaries] + edges, [head]]

    def _portable(self, fact: Fact) -> Draft:
        """A node gives facts new ids, so refer to them by content id."""
        draft = Draft(**{field.name: getattr(fact, field.name) for field in fields(Draft)})
        ids = [str(entry.get("fact_id")) for entry in fact.derived_from]
        if fact.relation == relations.CONTEXT_REF:
            ids = [str(fact.value)]
        cids = [cited.names[0] for cited in self._source.read("", ids=ids, history=False).facts]
        if fact.relation == relations.CONTEXT_REF and cids:
            draft = evolve(draft, value=Value("ref", cids[0]))
        return evolve(draft, derived_from=tuple({"hash": cid} for cid in cids))


class _Sender:
    def __init__(self, writer: Writer) -> None:
        self._store, self._session = writer.store, writer.session
        self._resuming = True
        self._metered = False

    def unsent(self, plans: Sequence[_Plan]) -> list[Stages]:
        """Reads cost a fifth of what writes do, so look while earlier runs' facts turn up."""
        asked = [Query(plan.entity) for plan in plans if plan.stages or plan.endings]
        if not self._resuming or not asked:
            return [plan.stages for plan in plans]
        readings = self._patiently(lambda some: [self._store.read(self._session, some)], asked)
        there = {fact.cid for reading in readings for fact in reading.facts}
        self._resuming = bool(there) or not any(plan.stages for plan in plans)
        return [_remaining(plan, there) for plan in plans]

    def send(self, drafts: Sequence[Draft]) -> None:
        self._patiently(partial(self._store.append, self._session), drafts)

    def _patiently(self, call: Callable[[Sequence[T]], list[R]], items: Sequence[T]) -> list[R]:
        """Once the quota is spent, go one at a time, so that no retry repeats a neighbour."""
        results: list[R] = []
        while items:
            size = 1 if self._metered else len(items)
            try:
                results += call(items[:size])
                items = items[size:]
            except OpenClawStoreError as error:
                if error.status != 429:
                    raise
                self._metered = True
                time.sleep(error.retry_after or 1)
        return results


def _is_loose(fact: Fact) -> bool:
    return fact.scope != "local" and fact.relation not in relations.CLUSTER


def _remaining(plan: _Plan, there: set[str | None]) -> Stages:
    endings = [draft for cid, draft in plan.endings.items() if cid in there]
    stages = [
        [draft for draft in stage if draft.content_id() not in there]
        for stage in (endings, *plan.stages)
    ]
    # Index edges are on another entity, unread here, so what is written after them vouches.
    return stages if any(d.entity == plan.entity for stage in stages for d in stage) else []
