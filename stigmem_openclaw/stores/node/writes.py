"""Writing a cluster so that readers see all of it or none, and a decision so that it is new."""

import time
from collections.abc import Sequence
from datetime import timedelta

from attrs import evolve

from ... import clock
from ...errors import OpenClawStoreError
from ...facts import relations
from ...facts.idempotency import as_sent
from ...facts.model import Draft, Fact
from ...facts.store import Write
from ...formats.own_relations import SENT
from . import confidence_marks as marks
from . import inbox_edges
from .client import Client
from .node_clock import probe

_REUSE_WITHIN = timedelta(hours=1)


def cluster(client: Client, write: Write, history: Sequence[Fact]) -> list[Fact]:
    """Write the parts, and then the head. `history` is what earlier attempts left behind."""
    head, started = write.head, time.monotonic()
    recipient = next(d for d in (head, *write.parts) if d.relation in relations.RECIPIENTS)
    edge = inbox_edges.edge(SENT, str(recipient.value), head, head.source)
    drafts = [marks.vouched(part) for part in (*write.parts, edge)]
    *parts, _ = client.post_all([marks.distinct(d) if _is_stale(d, history) else d for d in drafts])
    slow = as_sent(history) or time.monotonic() - started > marks.WRITE_SECONDS / 2
    if _is_stale(head, history) or (slow and all(f.relation != head.relation for f in history)):
        head = evolve(head, confidence=marks.SLOW_WRITE)
    return [*client.post_all([head]), *parts]


def new_decision(client: Client, draft: Draft) -> Fact:
    """Write a decision that has no key. If the node answers with an old one, try another mark."""
    started = time.monotonic()
    for marked in marks.candidates(draft):
        (fact,) = client.post_all([marked])
        if not client.clock.predates(fact, started):
            return fact
        # Or else the node's clock is behind ours, or was set back. A fact that is surely new tells.
        asked_at = time.monotonic()
        client.clock.check(client.post_all([probe(draft.source)])[0], asked_at)
        if not client.clock.predates(fact, started):
            return fact
    raise no_mark_left(draft)


def no_mark_left(draft: Draft) -> OpenClawStoreError:
    return OpenClawStoreError(
        f"the node cannot hold more decisions in these words on {draft.entity}"
    )


def _is_stale(draft: Draft, history: Sequence[Fact]) -> bool:
    """A node cannot extend a fact, so what an earlier attempt left to age must be said anew."""
    if not draft.valid_until or not history:
        return False
    fresh = clock.stamp(clock.parse(draft.valid_until) - _REUSE_WITHIN)
    return any((fact.valid_until or fresh) < fresh for fact in history)
