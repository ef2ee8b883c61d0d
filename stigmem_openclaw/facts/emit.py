"""The three writers that take an idempotency key: decisions, handoffs and escalations."""

import os
from collections.abc import Iterable
from datetime import timedelta

from attrs import evolve

from .. import clock
from ..text import checks
from . import relations
from .idempotency import key_name
from .model import Key, Value, digest
from .store import Write
from .writer import OpenClawWriteResult, Writer, checked_refs, committed, prose, resolve_refs

ESCALATION_LIFE = timedelta(hours=24)


def decision(
    writer: Writer, entity: str, summary: str, refs: Iterable[object] | None, given_key: str | None
) -> OpenClawWriteResult:
    """Add a decision to an entity. Each is a fact of its own, even with the words of another."""
    text, ids = prose("summary", summary), checked_refs("derived_from", refs)
    key = None
    if given_key is not None:
        name = key_name(f"{relations.DECISION_KEY}{writer.source}", given_key, entity)
        key = _key(writer, name, entity, text.v, sorted(ids))
    nonce = digest(key.name)[:16] if key else os.urandom(8).hex()
    with writer.transaction(entity, relations.DECISION) as tx:
        cites, warnings = resolve_refs(ids, tx.precheck(ids, key), entity, relations.DECISION)
        draft = evolve(writer.draft(entity, relations.DECISION, text, cites=cites), nonce=nonce)
        outcome = tx.commit(Write(draft, key=key))
    return committed(entity, outcome, warnings)


def handoff(
    writer: Writer,
    target: str,
    summary: str,
    refs: Iterable[object] | None,
    continuation: str | None,
    given_key: str | None,
) -> OpenClawWriteResult:
    """Write a handoff as a cluster of facts on an entity of its own."""
    texts = {relations.SUMMARY: prose("summary", summary)}
    if checks.text("continuation", continuation or "", checks.FACT_BYTES, blank=True).strip():
        texts[relations.CONTINUATION] = prose("continuation", continuation)
    ids, entity = checked_refs("fact_refs", refs), _cluster_entity("handoff", given_key)
    said = [text.v for text in texts.values()]
    key = _key(writer, entity, target, said, sorted(ids)) if given_key else None
    with writer.transaction(entity, relations.HANDOFF_TO) as tx:
        cites, warnings = resolve_refs(ids, tx.precheck(ids, key), entity, relations.CONTEXT_REF)
        head = writer.draft(entity, relations.HANDOFF_TO, Value("ref", target), cites=cites)
        parts = [
            *(writer.draft(entity, name, text, cites=cites) for name, text in texts.items()),
            *(
                writer.draft(entity, relations.CONTEXT_REF, Value("ref", fact.id), cites=[fact])
                for fact in cites
            ),
        ]
        outcome = tx.commit(Write(head, parts, key))
    return committed(entity, outcome, warnings)


def escalation(
    writer: Writer, target: str, goal: str, priority: str, given_key: str | None
) -> OpenClawWriteResult:
    """Write an escalation as a cluster of facts that all expire together."""
    text = prose("goal", goal)
    priority = checks.choice("priority", priority, relations.PRIORITIES)
    entity = _cluster_entity("escalation", given_key)
    key = _key(writer, entity, target, text.v, priority) if given_key else None
    with writer.transaction(entity, relations.ESCALATION) as tx:
        until = clock.stamp(tx.now() + ESCALATION_LIFE)
        head = writer.draft(entity, relations.ESCALATION, Value("string", priority), until=until)
        parts = [
            writer.draft(entity, relations.ESCALATE_TO, Value("ref", target), until=until),
            writer.draft(entity, relations.GOAL, text, until=until),
        ]
        return committed(entity, tx.commit(Write(head, parts, key)))


def _cluster_entity(kind: str, given_key: str | None) -> str:
    if given_key is None:
        return f"{kind}:{os.urandom(8).hex()}"
    return key_name(kind, given_key, f"{kind}:invalid")


def _key(writer: Writer, name: str, *payload: object) -> Key:
    return Key(name, digest([writer.source, writer.scope, *payload]))
