"""Who changed what, and when."""

from attrs import evolve

from . import relations
from .context import Change
from .current import retracted_name
from .jobs import OUTCOMES, Outcome, jobs_in
from .model import Fact, Value
from .personal import Reader
from .store import FactStore
from .writer import warn


def is_change(fact: Fact) -> bool:
    """False for the bookkeeping of a store or of this library."""
    if outcome := Outcome.of(fact):
        return outcome.state in OUTCOMES
    return not relations.is_bookkeeping(fact.relation)


def of_entity(store: FactStore, entity: str, reader: Reader | None) -> list[Change]:
    """Return an entity's changes, oldest first. A `reader` sees work only as a party to it."""
    facts, holding, warnings = store.history(entity)
    warn(entity, warnings)
    if reader:
        jobs = jobs_in(facts, {}, "")
        is_party = any(
            job.head.source == reader.agent or reader.receives(job.cluster) for job in jobs
        )
        facts = [
            f for f in facts if reader.may_see(f) and (is_party or f.relation not in relations.WORK)
        ]
    return [_change(fact, fact.id in holding) for fact in facts if is_change(fact)]


def latest(
    store: FactStore, since: str | None, source: str | None, limit: int, reader: Reader | None
) -> list[Change]:
    """Return the newest changes. Of work, a `reader` sees only what its own agent wrote."""
    facts, holding, warnings = store.log(since, source, limit)
    warn("the log", warnings)
    return [
        _change(fact, fact.id in holding)
        for fact in facts
        if reader is None
        or (
            reader.may_see(fact)
            and (fact.source == reader.agent or fact.relation not in relations.WORK)
        )
    ]


def _change(fact: Fact, is_current: bool) -> Change:
    kind = "stated" if fact.confidence else "retracted"
    if outcome := Outcome.of(fact):
        kind = outcome.state
        fact = evolve(
            fact, value=Value("null" if outcome.result is None else "text", outcome.result)
        )
    return Change(
        fact=fact,
        at=fact.timestamp,
        source=fact.source,
        current=is_current,
        kind=kind,
        ends=None if fact.confidence else retracted_name(fact),
    )
