"""Writing at most once under an idempotency key, on a node that has no compare-and-set.

A writer first reserves the key's entity with a digest of its payload, and then reads the
reservations back. Of two racing writers at least one sees the other. The later reservation is
withdrawn; the owner of the earlier one waits for that, because its rival may have read too soon to
see it and gone ahead.

A cluster is written on the key's own entity. A decision is not, so a receipt there names it.
"""

from collections.abc import Iterable, Sequence

from ...facts import relations
from ...facts.current import current, retraction
from ...facts.idempotency import as_sent, is_whole, is_written, key_conflict
from ...facts.model import Draft, Fact, Key, UsedKey, Value, digest
from ...facts.store import Committed, Query, Write
from ...formats.own_relations import ERASED_KEY, RECEIPT, RESERVATION
from ...retries import attempts
from . import confidence_marks as marks
from . import inbox_edges, writes
from .client import Client
from .lookup import read

_RIVAL_SECONDS = 5


def commit(client: Client, write: Write, key: Key, history: list[Fact]) -> Committed:
    """Make the write, unless it was made. `history` is what the key's entity held a moment ago."""
    if erased := _erased_payloads(history):
        if key.payload not in erased:
            raise key_conflict(write, key)
        return Committed([], False)
    written = _written(client, write, key, history)
    if written is None:
        history = _reserve(client, write, key, history)
        written = _written(client, write, key, history)
    if written is not None:
        return Committed(written, False)
    if write.head.relation in relations.HEADS:
        return Committed(writes.cluster(client, write, history), True)
    decision = _decide(client, write.head, key, _reservations(history)[0])
    client.post_all([receipt(write.head, key.name, decision.names[0])])
    return Committed([decision], True)


def is_repeat(key: Key, history: Sequence[Fact]) -> bool:
    """True if the key's payload is the only one that it was ever reserved for, and is written."""
    reserved = {fact.value.v for fact in history if fact.relation == RESERVATION}
    is_made = bool(_receipts(history) or is_whole(as_sent(history)))
    return (reserved == {key.payload} and is_made) or key.payload in _erased_payloads(history)


def reservation(head: Draft, key: Key) -> Draft:
    """Return the statement that reserves a key for the write that has this head."""
    return _on_key(head, key.name, RESERVATION, key.payload)


def receipt(head: Draft, key_name: str, cid: str) -> Draft:
    """Return the statement that a key's decision is the fact with this content id."""
    return _on_key(head, key_name, RECEIPT, cid)


def erased_key(name_digest: str) -> str:
    """Return the entity for a key whose write was erased before an import brought it here."""
    return f"{ERASED_KEY}:{name_digest}"


def erasure_note(used: UsedKey, source: str) -> Draft:
    """Return the statement that keeps a retry from making such a write again."""
    entity, payload = erased_key(used.name_digest), Value("string", used.payload)
    return Draft(
        entity=entity, relation=ERASED_KEY, value=payload, source=source, scope=inbox_edges.SCOPE
    )


def _written(client: Client, write: Write, key: Key, history: Sequence[Fact]) -> list[Fact] | None:
    """Return the write's facts if it was made. Raise if the key belongs to another payload."""
    reserved = {fact.value.v for fact in _reservations(history)}
    if reserved and key.payload not in reserved:
        raise key_conflict(write, key)
    if write.head.relation in relations.HEADS:
        sent = as_sent(history)
        return sent if is_repeat(key, history) or is_written(write, key, sent) else None
    if not (cids := _receipts(history)):
        return None
    decided = read(client, ids=cids[:1], history=False).facts
    if is_repeat(key, history) or any(fact.states(write.head) for fact in decided):
        return decided
    raise key_conflict(write, key)


def _reserve(client: Client, write: Write, key: Key, history: list[Fact]) -> list[Fact]:
    """Win the key for this payload, and return its entity's history as of then."""
    if not _reservations(history):
        draft = reservation(write.head, key)
        withdrawn = any(fact.relation == RESERVATION for fact in history)
        client.post_all([marks.repeated(draft, history) if withdrawn else draft])
    for _ in attempts(_RIVAL_SECONDS, longest_pause=0.1):
        history = read(client, [Query(key.name)]).facts
        standing = _reservations(history)
        mine = [fact for fact in standing if fact.value.v == key.payload]
        if not mine or standing[0] not in mine:
            client.post_all([retraction(fact, write.head.source) for fact in mine])
            raise key_conflict(write, key)
        if mine == standing or _written(client, write, key, history) is not None:
            break
    return history


def _decide(client: Client, draft: Draft, key: Key, reserved: Fact) -> Fact:
    """Every attempt under one key tries the same marks in turn, and so arrives at the same fact.

    A fact that is older than the key's reservation belongs to another key with the same mark.
    """
    for marked in marks.candidates(draft, digest(key.name)):
        (fact,) = client.post_all([marked])
        if fact.timestamp >= reserved.timestamp:
            return fact
    raise writes.no_mark_left(draft)


def _on_key(head: Draft, entity: str, relation: str, text: str) -> Draft:
    return Draft(
        entity=entity,
        relation=relation,
        value=Value("string", text),
        source=head.source,
        scope=inbox_edges.SCOPE,
        valid_until=head.valid_until,
    )


def _reservations(history: Iterable[Fact]) -> list[Fact]:
    return current((fact for fact in history if fact.relation == RESERVATION), "")


def _erased_payloads(history: Iterable[Fact]) -> list[str]:
    return [str(fact.value) for fact in history if fact.relation == ERASED_KEY]


def _receipts(history: Iterable[Fact]) -> list[str]:
    return [str(fact.value) for fact in history if fact.relation == RECEIPT and fact.confidence]
