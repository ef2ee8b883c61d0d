"""Writers that change what is current: preferences, constraints, retraction, acknowledgement."""

import math

from .. import clock
from ..errors import OpenClawInputError, OpenClawNotFoundError, OpenClawTargetError
from ..text import checks
from ..text.redaction import redact_value
from . import index, marks, relations
from .clusters import clusters
from .current import current, retraction
from .model import Draft, Value, referenced_id
from .store import Query
from .writer import OpenClawWriteResult, Writer, prose, result


def set_preference(writer: Writer, user: str, name: str, value: object) -> OpenClawWriteResult:
    name = checks.name("name", checks.name("name", name).removeprefix(relations.PREFERENCE))
    return _ensure(writer, writer.draft(user, relations.PREFERENCE + name, _setting(name, value)))


def add_constraint(writer: Writer, project: str, text: str) -> OpenClawWriteResult:
    return _ensure(writer, writer.draft(project, relations.CONSTRAINT, prose("text", text)))


def retract(writer: Writer, fact_id: str) -> OpenClawWriteResult:
    fact_id = referenced_id(checks.name("fact_id", fact_id))
    store, session = writer.store, writer.session
    with writer.writing(fact_id):
        history = store.read(session, ids=[fact_id]).facts
        fact = next((fact for fact in history if fact_id in fact.names), None)
        if fact is None:
            raise OpenClawNotFoundError(f"there is no fact with the id {fact_id!r}")
        if fact.relation == relations.CONSTRAINT:
            history = store.read(session, [Query(*fact.triple)]).facts + history
        held = current(history, "")
        ended = [other for other in held if other.names[0] == fact.names[0]]
        if ended and fact.relation == relations.CONSTRAINT:
            # Boot shows a constraint once, however many agents stated it.
            ended = [other for other in held if other.value.wording == fact.value.wording]
        written = store.append(session, [retraction(other, writer.source) for other in ended])
        return result(fact.entity, written, bool(written))


def acknowledge(writer: Writer, entity: str) -> OpenClawWriteResult:
    store, session, me = writer.store, writer.session, writer.source
    with writer.writing(entity):
        history = store.read(session, [Query(entity)]).facts
        sent = clusters(current((fact for fact in history if fact.confidence > 0), ""))
        if not sent:
            raise OpenClawNotFoundError(f"there is no handoff or escalation named {entity!r}")
        heads = [cluster.head for cluster in sent if me in cluster.recipients]
        if not heads:
            raise OpenClawTargetError(f"{entity} is not addressed to {me}")
        held = current(history, "")
        written = store.append(session, [retraction(head, me) for head in heads if head in held])
        store.append(session, [index.edge(relations.DONE, me, heads[0], me)])
        return result(entity, written, bool(written))


def _ensure(writer: Writer, draft: Draft) -> OpenClawWriteResult:
    """Make a statement current, unless it already is."""
    store, session = writer.store, writer.session
    with writer.writing(draft.entity, draft.relation):
        reading = store.read(session, [Query(*draft.triple)])
        for fact in current(reading.facts, clock.stamp()):
            said = draft.content_id(confidence=fact.confidence, source=fact.source)
            if fact.cid == said and not fact.valid_until:
                return result(draft.entity, [fact], False)
        if reading.warnings or draft.content_id() in {fact.cid for fact in reading.facts}:
            draft = marks.repeated(draft, reading.facts)
        return result(draft.entity, store.append(session, [draft]), True)


def _setting(name: str, value: object) -> Value:
    if isinstance(value, bool):
        return Value("boolean", value)
    if isinstance(value, int | float):
        if abs(value) > 2**53 or not math.isfinite(value):
            raise OpenClawInputError("value must be a finite number within ±2^53")
        return Value("number", float(value))
    text = checks.nul_free("value", value, checks.FACT_BYTES)
    return Value("string", prose("value", redact_value(name, text)).v)
