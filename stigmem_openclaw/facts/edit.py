"""Writers that change what is current: preferences, constraints and retraction."""

import math

from attrs import evolve

from ..errors import OpenClawInputError, OpenClawNotFoundError
from ..text import checks
from ..text.redaction import redact_value
from . import relations
from .model import Draft, Fact, Value, digest, referenced_id
from .personal import Reader
from .store import Query, Write
from .writer import OpenClawWriteResult, Writer, prose, result


def set_preference(writer: Writer, user: str, name: str, value: object) -> OpenClawWriteResult:
    """Make `value` the user's one value for the preference `name`."""
    name = checks.name("name", checks.name("name", name).removeprefix(relations.PREFERENCE))
    return _ensure(writer, writer.draft(user, relations.PREFERENCE + name, _setting(name, value)))


def add_constraint(writer: Writer, project: str, text: str) -> OpenClawWriteResult:
    """Add a constraint to those that the project has."""
    return _ensure(writer, writer.draft(project, relations.CONSTRAINT, prose("text", text)))


def add_alias(writer: Writer, project: str, alias: str) -> None:
    """Record that another entity is the same project."""
    relation = relations.ALIAS + digest(alias)[:16]
    _ensure(writer, writer.draft(project, relation, Value("string", alias)))


def retract(writer: Writer, fact_id: str, reader: Reader | None) -> OpenClawWriteResult:
    """End one fact, unless it has already ended. What a `reader` may not see is not found."""
    fact_id = referenced_id(checks.name("fact_id", fact_id))
    with writer.transaction(fact_id) as tx:
        tx.lock_entity_of(fact_id)
        held = tx.current(ids=[fact_id])
        known = _seen(held or tx.precheck([fact_id]).cited, reader)
        if not known:
            raise OpenClawNotFoundError(f"there is no fact with the id {fact_id!r}")
        fact = known[0]
        if fact.relation == relations.OUTCOME:
            raise OpenClawInputError(f"{fact.entity} has ended for good; erase removes its result")
        if held and fact.relation == relations.CONSTRAINT:
            # Boot shows a constraint once, however many agents stated it.
            siblings = tx.current([Query(*fact.triple)], [fact_id])
            held = [other for other in siblings if other.value.wording == fact.value.wording]
        written = tx.retract(held, writer.source)
        return result(fact.entity, written, bool(written))


def _seen(facts: list[Fact], reader: Reader | None) -> list[Fact]:
    return facts if reader is None else list(filter(reader.may_see, facts))


def _ensure(writer: Writer, draft: Draft) -> OpenClawWriteResult:
    """Make a statement current, unless some agent already has."""
    with writer.transaction(draft.entity, draft.relation) as tx:
        for fact in tx.current([Query(*draft.triple)]):
            if fact.states(evolve(draft, source=fact.source)) and not fact.valid_until:
                return result(draft.entity, [fact], False)
        return result(draft.entity, *tx.commit(Write(draft)))


def _setting(name: str, value: object) -> Value:
    if isinstance(value, bool):
        return Value("boolean", value)
    if isinstance(value, int | float):
        if abs(value) > 2**53 or not math.isfinite(value):
            raise OpenClawInputError("value must be a finite number within ±2^53")
        return Value("number", float(value))
    text = checks.nul_free("value", value, checks.FACT_BYTES)
    return Value("string", prose("value", redact_value(name, text)).v)
