"""Who changed what, when, and on what grounds."""

from attrs import evolve

from ..errors import OpenClawNotFoundError
from . import relations
from .context import Change, Lineage
from .current import retracted_name
from .jobs import OUTCOMES, Outcome, jobs_in, names_cited_by
from .model import Fact, Value, normal_entity, referenced_id
from .personal import Reader
from .store import FactStore, Reading, joined
from .writer import warn

_MOST_CITING = 100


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
            (job.head.source == reader.agent or reader.receives(job.cluster))
            and reader.may_see_work(job.cluster)
            for job in jobs
        )
        facts = [
            f for f in facts if (is_party if f.relation in relations.WORK else reader.may_see(f))
        ]
    return [_change(fact, fact.id in holding) for fact in facts if is_change(fact)]


def latest(
    store: FactStore, since: str | None, source: str | None, limit: int, reader: Reader | None
) -> list[Change]:
    """Return the newest changes. A `reader` sees only its own agent's sent work, and its end."""

    def is_wanted(fact: Fact) -> bool:
        if reader and (outcome := Outcome.of(fact)):
            as_its_own = evolve(fact, source=outcome.sender)
            return is_change(fact) and outcome.sender == reader.agent and reader.may_see(as_its_own)
        if reader and fact.relation in relations.WORK:
            is_sent = fact.relation in relations.CLUSTER and fact.confidence > 0
            return is_sent and fact.source == reader.agent and reader.may_see(fact)
        return is_change(fact) and (reader is None or reader.may_see(fact))

    facts, holding, warnings = store.log(since, source, limit, is_wanted)
    warn("the log", warnings)
    return [_change(fact, fact.id in holding) for fact in facts]


def lineage(store: FactStore, target: str) -> Lineage:
    """Follow the citations of the entity that `target` names, or else of the fact with that id."""
    on_it, _, warnings = store.history(normal_entity(target))
    own = Reading([f for f in on_it if f.confidence and is_change(f)], list(warnings))
    own = own if own.facts else store.named([referenced_id(target)])
    if not own.facts:
        raise OpenClawNotFoundError(f"there is no fact or entity {target!r}")
    cited = store.named([name for fact in own.facts for name in names_cited_by(fact)])
    citing = store.citing([name for fact in own.facts for name in fact.names], _MOST_CITING)
    warn(target, dict.fromkeys(joined([own, cited, citing]).warnings))
    return Lineage(*(list(map(_readable, found.facts)) for found in (own, cited, citing)))


def _readable(fact: Fact) -> Fact:
    """Give an outcome its result as its value, in place of the form in which it is stored."""
    if (outcome := Outcome.of(fact)) is None:
        return fact
    return evolve(fact, value=Value("null" if outcome.result is None else "text", outcome.result))


def _change(fact: Fact, is_current: bool) -> Change:
    outcome = Outcome.of(fact)
    kind = outcome.state if outcome else "stated" if fact.confidence else "retracted"
    return Change(
        fact=_readable(fact),
        at=fact.timestamp,
        source=fact.source,
        current=is_current,
        kind=kind,
        ends=None if fact.confidence else retracted_name(fact),
    )
