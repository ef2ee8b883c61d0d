"""The three idempotent writers: decisions, handoffs and escalations."""

import os
import re
from collections.abc import Iterable
from datetime import timedelta

from attrs import evolve

from .. import clock
from ..errors import OpenClawWriteError
from ..text import checks
from . import index, marks, relations
from .commit import Write, commit, is_repeat
from .model import Value, digest
from .store import Query
from .writer import OpenClawWriteResult, Writer, checked_refs, prose, resolve_refs, result

ESCALATION_LIFE = timedelta(hours=24)
_KEY = re.compile(r"[A-Za-z0-9][A-Za-z0-9._:-]{0,127}")


def decision(
    writer: Writer, entity: str, summary: str, refs: Iterable[object] | None, key: str | None
) -> OpenClawWriteResult:
    text, ids = prose("summary", summary), checked_refs("derived_from", refs)
    store, session = writer.store, writer.session
    # Decisions share their entity, so the key gets one of its own, where a receipt is the head.
    ledger = _entity(f"{relations.OWN}decision:{writer.source}", key, entity)
    payload = _digest(writer, key, entity, text.v, sorted(ids))
    with writer.writing(entity, relations.DECISION):
        read = store.read(session, [Query(ledger)] if key else [], ids, history=False).facts
        cites, warnings = resolve_refs(ids, read, entity, relations.DECISION)
        draft = writer.draft(entity, relations.DECISION, text, cites=cites)
        if not key:
            return result(entity, store.append(session, [marks.distinct(draft)]), True, warnings)
        draft = marks.distinct(draft, digest(ledger))
        receipt = writer.draft(ledger, relations.RECEIPT, Value("string", draft.content_id()))
        write = Write(evolve(receipt, scope=index.SCOPE), [draft], payload)
        facts, created = commit(store, session, write, [f for f in read if f.entity == ledger])
        if not created:
            facts = store.read(session, ids=[draft.content_id()], history=False).facts
        return result(entity, facts, created, warnings)


def handoff(
    writer: Writer,
    target: str,
    summary: str,
    refs: Iterable[object] | None,
    continuation: str | None,
    key: str | None,
) -> OpenClawWriteResult:
    texts = {relations.SUMMARY: prose("summary", summary)}
    if checks.text("continuation", continuation or "", checks.FACT_BYTES, blank=True).strip():
        texts[relations.CONTINUATION] = prose("continuation", continuation)
    ids, entity = checked_refs("fact_refs", refs), _entity("handoff", key)
    payload = _digest(writer, key, target, [text.v for text in texts.values()], sorted(ids))
    store, session = writer.store, writer.session
    with writer.writing(entity, relations.HANDOFF_TO):
        read = store.read(session, [Query(entity)] if key else [], ids, history=False).facts
        history = [fact for fact in read if fact.entity == entity]
        # A repeat stays a no-op even when the facts that it refers to have since been erased.
        needed = [] if is_repeat(payload, relations.HANDOFF_TO, history) else ids
        cites, warnings = resolve_refs(needed, read, entity, relations.CONTEXT_REF)
        head = writer.draft(entity, relations.HANDOFF_TO, Value("ref", target), cites=cites)
        parts = [
            *(writer.draft(entity, name, text, cites=cites) for name, text in texts.items()),
            *(
                writer.draft(entity, relations.CONTEXT_REF, Value("ref", fact.id), cites=[fact])
                for fact in cites
            ),
            index.edge(relations.SENT, target, head, writer.source),
        ]
        facts, created = commit(store, session, Write(head, parts, payload), history)
        return result(entity, facts, created, warnings)


def escalation(
    writer: Writer, target: str, goal: str, priority: str, key: str | None
) -> OpenClawWriteResult:
    text = prose("goal", goal)
    priority = checks.choice("priority", priority, relations.PRIORITIES)
    entity, until = _entity("escalation", key), clock.stamp(clock.now() + ESCALATION_LIFE)
    head = writer.draft(entity, relations.ESCALATION, Value("string", priority), until=until)
    parts = [
        writer.draft(entity, relations.ESCALATE_TO, Value("ref", target), until=until),
        writer.draft(entity, relations.GOAL, text, until=until),
        index.edge(relations.SENT, target, head, writer.source),
    ]
    write = Write(head, parts, _digest(writer, key, target, text.v, priority))
    with writer.writing(entity, relations.ESCALATION):
        history = writer.store.read(writer.session, [Query(entity)] if key else []).facts
        return result(entity, *commit(writer.store, writer.session, write, history))


def _entity(kind: str, key: str | None, blame: str | None = None) -> str:
    if key is None:
        return f"{kind}:{os.urandom(8).hex()}"
    if not isinstance(key, str) or not _KEY.fullmatch(key):
        raise OpenClawWriteError(
            f"the idempotency key {str(key)[:140]!r} is malformed: use up to 128 letters, digits "
            "and ._:- and start with a letter or digit",
            entity=blame or f"{kind}:invalid",
        )
    return f"{kind}:{key.lower()}"


def _digest(writer: Writer, key: str | None, *payload: object) -> str | None:
    return digest([writer.source, writer.scope, *payload]) if key else None
