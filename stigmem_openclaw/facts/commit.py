"""Writing several facts as one, at most once, to a store that may have no transactions.

The parts go first and the head last, so a reader sees all of a write or none of it.

A keyed write first claims its entity with a digest of its payload, and then reads the claims
back. Of two racing writers at least one sees the other. The later claim is withdrawn; the owner of
the earlier one waits for that, because its rival may have read too soon to see it and gone ahead.
"""

import time
from collections.abc import Iterable, Sequence
from datetime import timedelta

from attrs import evolve, frozen

from .. import clock
from ..errors import OpenClawWriteError
from . import index, marks, relations
from .clusters import clusters
from .current import current, retraction
from .model import Draft, Fact, Value
from .store import FactStore, Query

_RIVAL_SECONDS = 5
_REUSE_WITHIN = timedelta(hours=1)


@frozen
class Write:
    """`digest` is set when the write has an idempotency key, which `head.entity` then holds."""

    head: Draft
    parts: Sequence[Draft]
    digest: str | None


def commit(
    store: FactStore, session: str, write: Write, history: list[Fact]
) -> tuple[list[Fact], bool]:
    """Return the write's facts and whether this call completed it.

    `history` is what the head's entity held a moment ago.
    """
    if write.digest and not _is_done(write, history):
        history = _claim(store, session, write, history)
    if _is_done(write, history):
        return _payload(history), False
    started = time.monotonic()
    parts = store.append(session, [_renewed(part, history) for part in write.parts])
    slow = _payload(history) or time.monotonic() - started > marks.WRITE_SECONDS / 2
    head = write.head
    if _is_stale(head, history) or (slow and all(f.relation != head.relation for f in history)):
        head = evolve(head, confidence=marks.SLOW_WRITE)
    return [*store.append(session, [head]), *parts], True


def is_repeat(digest: str | None, head_relation: str, history: Sequence[Fact]) -> bool:
    """True if the payload with this digest is the only one ever claimed, and was completed."""
    claimed = {fact.value.v for fact in history if fact.relation == relations.CLAIM}
    return claimed == {digest} and _is_whole(head_relation, _payload(history))


def _is_whole(head_relation: str, stored: Sequence[Fact]) -> bool:
    if head_relation in relations.HEADS:
        return any(cluster.is_whole for cluster in clusters(stored))
    return any(fact.relation == head_relation for fact in stored)


def _is_done(write: Write, history: Sequence[Fact]) -> bool:
    """Raise if the entity belongs to another payload."""
    claimed = {claim.value.v for claim in _claims(history)}
    if claimed and write.digest not in claimed:
        raise _conflict(write)
    if is_repeat(write.digest, write.head.relation, history):
        return True
    # Another adapter wrote here, or a rival did. Nodes rewrite text, so compare content ids.
    drafts = [draft for draft in (write.head, *write.parts) if draft.entity == write.head.entity]
    stored = _payload(history)
    matched = [[fact for fact in stored if _says(fact, draft)] for draft in drafts]
    whole = _is_whole(write.head.relation, stored)
    if sum(map(len, matched)) < len(stored) or (whole and not all(matched)):
        raise _conflict(write)
    return whole


def _says(fact: Fact, draft: Draft) -> bool:
    return fact.relation == draft.relation and (fact.cid or fact.content_id()) == draft.content_id(
        confidence=fact.confidence
    )


def _claim(store: FactStore, session: str, write: Write, history: list[Fact]) -> list[Fact]:
    """Win the entity for this payload, and return its history as of then."""
    if not _claims(history):
        claim = evolve(
            write.head,
            relation=relations.CLAIM,
            value=Value("string", write.digest),
            scope=index.SCOPE,
            derived_from=(),
        )
        withdrawn = any(fact.relation == relations.CLAIM for fact in history)
        store.append(session, [marks.repeated(claim, history) if withdrawn else claim])
    deadline = time.monotonic() + _RIVAL_SECONDS
    while True:
        history = store.read(session, [Query(write.head.entity)]).facts
        claims = _claims(history)
        mine = [claim for claim in claims if claim.value.v == write.digest]
        if not mine or claims[0] not in mine:
            store.append(session, [retraction(claim, write.head.source) for claim in mine])
            raise _conflict(write)
        if mine == claims or _is_done(write, history) or time.monotonic() > deadline:
            return history
        time.sleep(0.05)


def _renewed(part: Draft, history: Sequence[Fact]) -> Draft:
    return marks.distinct(part) if _is_stale(part, history) else part


def _is_stale(draft: Draft, history: Sequence[Fact]) -> bool:
    """A node cannot extend a fact, so what an earlier attempt left to age must be said anew."""
    if not draft.valid_until or not history:
        return False
    fresh = clock.stamp(clock.parse(draft.valid_until) - _REUSE_WITHIN)
    return any((fact.valid_until or fresh) < fresh for fact in history)


def _claims(history: Iterable[Fact]) -> list[Fact]:
    return current((fact for fact in history if fact.relation == relations.CLAIM), "")


def _payload(history: Iterable[Fact]) -> list[Fact]:
    written = (*relations.CLUSTER, relations.RECEIPT)
    stated = (fact for fact in history if fact.confidence > 0 and fact.relation in written)
    return current(stated, "")


def _conflict(write: Write) -> OpenClawWriteError:
    return OpenClawWriteError(
        f"the idempotency key of {write.head.entity} was already used for a different payload "
        "(keys ignore case); use a new key",
        entity=write.head.entity,
        relation=write.head.relation,
    )
