"""The three writers that take an idempotency key: decisions, handoffs and escalations."""

import os
from collections.abc import Iterable, Sequence
from datetime import timedelta
from types import EllipsisType

from attrs import evolve

from .. import clock
from ..errors import OpenClawInputError, OpenClawNotFoundError
from ..text import checks
from ..text.redaction import redact
from . import relations
from .current import expired, in_order
from .idempotency import key_name
from .model import Draft, Fact, Key, Value, digest
from .personal import owner_of
from .revisions import is_answer, latest
from .store import FactTransaction, Query, Write
from .writer import OpenClawWriteResult, Writer, checked_refs, committed, prose, resolve_refs

ESCALATION_LIFE = timedelta(hours=24)


def decision(
    writer: Writer,
    entity: str,
    summary: str,
    refs: Iterable[object] | None,
    given_key: str | None,
    *,
    supersedes: Iterable[object] | None,
    project: str | None,
) -> OpenClawWriteResult:
    """Add a decision to an entity. Each is a fact of its own, even with the words of another."""
    text, ids = prose("summary", summary), checked_refs("derived_from", refs)
    old_ids, key = checked_refs("supersedes", supersedes), None
    if given_key is not None:
        name = key_name(f"{relations.DECISION_KEY}{writer.source}", given_key, entity)
        key = _key(writer, name, entity, text.v, sorted(ids), project=project, old=sorted(old_ids))
    nonce = digest(key.name)[:16] if key else os.urandom(8).hex()
    with writer.transaction(entity, relations.DECISION, alone=bool(old_ids)) as tx:
        precheck = tx.precheck([*ids, *old_ids], key)
        cites, warnings = resolve_refs(ids, precheck, entity, relations.DECISION)
        if not precheck.is_repeat:
            _check_superseded(old_ids, precheck.cited, entity)
        draft = writer.draft(entity, relations.DECISION, text, cites=cites, project=project)
        outcome = tx.commit(Write(evolve(draft, nonce=nonce), key=key))
        if old_ids and outcome.facts:
            tx.retract(_superseded(tx, old_ids, draft), writer.source, outcome.facts[0])
    return committed(entity, outcome, warnings)


def _superseded(tx: FactTransaction, ids: Sequence[str], new: Draft) -> list[Fact]:
    """With another question's answer go its earlier decisions, or one would be the answer again."""
    named = tx.current(ids=ids)
    answers = [fact for fact in named if is_answer(fact) and fact.triple != new.triple]
    siblings = tx.current([Query(*fact.triple) for fact in answers]) if answers else []
    return in_order([*named, *(f for f in siblings if latest(f, siblings) in answers)])


def _check_superseded(ids: Iterable[str], known: Iterable[Fact], entity: str) -> None:
    """What is one user's is found only by a decision on that user's own entity."""
    reached = (f for f in known if owner_of(f.entity, f.relation) in (None, entity))
    by_name = {name: fact for fact in reached for name in fact.names}
    for id_ in ids:
        if id_ not in by_name:
            raise OpenClawNotFoundError(f"supersedes names no fact: {redact(id_)!r}")
        if by_name[id_].relation != relations.DECISION or not by_name[id_].confidence:
            raise OpenClawInputError(f"only a decision can be superseded, and {id_} is none")
        if owner_of(entity, relations.DECISION) and by_name[id_].entity != entity:
            raise OpenClawInputError(f"{id_} is the team's, so one user's decision cannot end it")


def handoff(
    writer: Writer,
    target: str,
    summary: str,
    refs: Iterable[object] | None,
    continuation: str | None,
    given_key: str | None,
    *,
    project: str | None,
    priority: str,
) -> OpenClawWriteResult:
    """Write a handoff as a cluster of facts on an entity of its own."""
    texts = {relations.SUMMARY: prose("summary", summary)}
    if checks.text("continuation", continuation or "", checks.FACT_BYTES, blank=True).strip():
        texts[relations.CONTINUATION] = prose("continuation", continuation)
    ids, entity = checked_refs("fact_refs", refs), _cluster_entity("handoff", given_key)
    said = [text.v for text in texts.values()]
    priority = checks.choice("priority", priority, relations.PRIORITIES)
    labels = {"project": project, "priority": None if priority == "medium" else priority}
    key = _key(writer, entity, target, said, sorted(ids), **labels) if given_key else None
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
        outcome = tx.commit(
            Write(evolve(head, project=project, priority=labels["priority"]), parts, key)
        )
    return committed(entity, outcome, warnings)


def escalation(
    writer: Writer,
    target: str,
    goal: str,
    priority: str,
    given_key: str | None,
    *,
    project: str | None,
    expires_in: float | EllipsisType | None,
) -> OpenClawWriteResult:
    """Write an escalation as a cluster of facts that all expire together, if they do."""
    text = prose("goal", goal)
    priority = checks.choice("priority", priority, relations.PRIORITIES)
    entity, life = _cluster_entity("escalation", given_key), _life(target, expires_in)
    key = _key(writer, entity, target, text.v, priority, project=project) if given_key else None
    with writer.transaction(entity, relations.ESCALATION) as tx:
        now = tx.now()
        until = None if life is None else clock.stamp(now + life)
        said = Value("string", priority)
        head = writer.draft(entity, relations.ESCALATION, said, until=until, project=project)
        parts = [
            writer.draft(entity, relations.ESCALATE_TO, Value("ref", target), until=until),
            writer.draft(entity, relations.GOAL, text, until=until),
        ]
        outcome = tx.commit(Write(head, parts, key))
        is_old = any(expired(fact, clock.stamp(now)) for fact in outcome.facts)
        jobs = tx.jobs(entity) if is_old and not outcome.created else []
    warnings = [
        f"it expired unanswered at {job.head.valid_until}, and is not sent again; use a new key"
        for job in jobs
        if job.state(clock.stamp(now)) == "expired"
    ]
    return committed(entity, outcome, warnings)


def _life(target: str, expires_in: float | EllipsisType | None) -> timedelta | None:
    if isinstance(expires_in, EllipsisType):
        return None if target.startswith("user:") else ESCALATION_LIFE
    return (
        None if expires_in is None else timedelta(seconds=checks.seconds("expires_in", expires_in))
    )


def _cluster_entity(kind: str, given_key: str | None) -> str:
    if given_key is None:
        return f"{kind}:{os.urandom(8).hex()}"
    return key_name(kind, given_key, f"{kind}:invalid")


def _key(writer: Writer, name: str, *payload: object, **optional: object) -> Key:
    """An option that is not given is no part of the digest, as in keys from before it existed."""
    given = {label: value for label, value in optional.items() if value}
    return Key(name, digest([writer.source, writer.scope, *payload, *([given] if given else [])]))
