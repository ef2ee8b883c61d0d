"""Which facts go when one fact, or one entity, is erased."""

from ..errors import OpenClawNotFoundError
from ..forgotten import Forgotten
from . import relations
from .current import retracted_name, retraction
from .model import Fact, normal_entity, referenced_id
from .store import FactTransaction, Query
from .writer import Writer


def erase(writer: Writer, target: str, *, dry_run: bool) -> Forgotten:
    """Erase the entity that `target` names, or else the fact that has it as its id."""
    with writer.transaction(normal_entity(target), dry_run=dry_run) as tx:
        # An entity can end in a UUID, which would otherwise be taken for a fact's id.
        whole = tx.history(Query(normal_entity(target)))
        on_it = [fact for fact in whole.facts if _is_content(fact)]
        doomed, remains = (on_it, whole.warnings) if on_it else _with_copies(tx, target)
        # A result can go alone, and then how its item ended is said again without it.
        is_result = [fact.relation for fact in doomed] == [relations.OUTCOME]
        jobs = tx.jobs(doomed[0].entity) if is_result and not dry_run else []
        forgotten = tx.erase(doomed, writer.source, dry_run=dry_run)
        for job in jobs:
            if job.ending and job.outcome and job.ending.id == doomed[0].id:
                bare = job.outcome._replace(result=None, refs=())
                tx.finish(job, bare.as_draft(job.head, job.ending.source))
    forgotten += Forgotten(remains=tuple(remains), shared_copy_remains=bool(remains))
    return forgotten if dry_run else forgotten + writer.store.scrub()


def _is_content(fact: Fact) -> bool:
    return fact.relation == relations.OUTCOME or not fact.relation.startswith(relations.OWN)


def _with_copies(tx: FactTransaction, fact_id: str) -> tuple[list[Fact], list[str]]:
    """Return the fact and all that must go with it, and a line for each copy that does not.

    A part of a handoff or escalation takes the whole of it. A preference or constraint takes every
    other time that it was stated. Decisions in the same words are separate events, so they stay.
    """
    tx.lock_entity_of(referenced_id(fact_id))
    found = tx.precheck([referenced_id(fact_id)]).cited
    if not found:
        raise OpenClawNotFoundError(f"there is no fact, entity or shared artifact {fact_id!r}")
    fact = found[0]
    if not fact.confidence and (name := retracted_name(fact)):
        # `retract` returns the retraction's id, which people then pass on.
        fact = next(iter(tx.precheck([name]).cited), fact)
    if fact.relation in relations.CLUSTER:
        history = tx.history(Query(fact.entity))
        return [f for f in history.facts if f.relation in relations.WORK], history.warnings
    history = tx.history(Query(*fact.triple))
    same = [f for f in history.facts if f.id != fact.id and str(f.value) == str(fact.value)]
    separate = [f for f in same if f.confidence > 0 and f.relation == relations.DECISION]
    stated = [fact, *(f for f in same if f not in separate)]
    endings = {retraction(f, f.source).value for f in stated}
    retractions = [f for f in history.facts if not f.confidence and f.value in endings]
    copies = [f"the decision {f.id}, which has the same words" for f in separate]
    return stated + retractions, copies + history.warnings
