"""Everything for a boot, in a number of requests that mostly does not depend on the inbox."""

from attrs import evolve

from ...facts import relations
from ...facts.current import current, in_order
from ...facts.messages import cited_ids
from ...facts.model import Fact
from ...facts.revisions import newest_answers
from ...facts.store import Briefing, Reading, Wanted
from ...formats.own_relations import NOTE
from . import inbox, steps, views
from .answered import read_replies
from .client import Client, Filter
from .gathering import ESCALATIONS, HANDOFFS, Gathering
from .lookup import DECISIONS

_CONSTRAINTS = Filter(relation=relations.CONSTRAINT, scope="company")


def briefing(client: Client, wanted: Wanted, *, with_refs: bool = True) -> Briefing:
    """As `FactStore.briefing`, and only `with_refs` with what the work cites."""
    got = Gathering(client.guessing(wanted.recipients), wanted.as_of)
    asked = [Filter.of(query) for query in wanted.queries]
    projects = [f for f in asked if evolve(f, entity=None) == _CONSTRAINTS]
    merged = projects if len(projects) > 1 else []
    direct = [chosen for chosen in asked if chosen not in merged]
    extra = [DECISIONS, views.NOTES] if wanted.decisions else []
    handoffs, escalations, *rest = got.pages(
        [HANDOFFS, ESCALATIONS, *extra, *direct, *([_CONSTRAINTS] if merged else [])]
    )
    (decisions, notes), rest = rest[: len(extra)] or (None, None), rest[len(extra) :]
    answers = rest[: len(direct)]
    if merged:
        answers += rest[-1:] if rest[-1].complete else got.pages(merged)
    got.warn_of(answers)

    inbox.dig(got, wanted.recipients, handoffs, escalations)
    is_cut = not (handoffs.complete and escalations.complete)
    entities = read_replies(got, wanted.sender, is_cut=is_cut) if wanted.sender else set()
    entities |= inbox.read_pending(got, wanted.recipients)

    named = {chosen.entity for chosen in asked}
    stated = [f for page in answers for f in page.facts if f.entity in named and _is_setting(f)]
    stated = got.until_now([*stated, *(decisions.facts if decisions else ())])
    if decisions or wanted.as_of:
        stated = views.with_notes(got.client, stated, notes)
    held = current(stated, got.now)
    newest = newest_answers(held, wanted.projects, wanted.decisions)
    if decisions and len(newest) < wanted.decisions:
        got.warn_of([decisions])
    return _told(got, wanted, entities, held, with_refs=with_refs)


def sent(client: Client, sender: str, limit: int | None) -> Briefing:
    """As `FactStore.sent`."""
    got = Gathering(client, None)
    pages = got.pages([evolve(heads, source=sender) for heads in (HANDOFFS, ESCALATIONS)])
    heads, entities = got.heads(sender), set[str]()
    count = limit or len(heads)
    while True:
        unread = [head for head in heads[-count:] if head.entity not in entities]
        got.read_whole(unread)
        entities.update(head.entity for head in unread)
        told = _told(got, Wanted((), sender=sender), entities, [], with_refs=True)
        if limit and len(told.jobs) >= limit:
            return told
        if count >= len(heads):
            return told._replace(warnings=told.warnings + [w for p in pages for w in p.warnings])
        # Erased items were in the way.
        count *= 10


def _told(
    got: Gathering, wanted: Wanted, entities: set[str], held: list[Fact], *, with_refs: bool
) -> Briefing:
    """Make a briefing of the items on `entities`, and of the other facts that are `held`."""
    # A note of erasure counts even if it was written later.
    notes = [f for page in got.known for f in page.facts if f.relation == NOTE]
    rows = [fact for fact in (*got.seen.facts, *notes) if fact.entity in entities]
    told = Reading(in_order(rows + held), got.seen.warnings)
    told = views.understood(got.client, told, sender=wanted.sender)
    work = [fact for fact in told.facts if fact.entity in entities]
    jobs = steps.jobs_among(work, got.now, with_leases=not got.as_of)
    shown = (j for j in jobs if j.ending or not j.cluster.recipients.isdisjoint(wanted.recipients))
    ids = cited_ids(shown) if with_refs else []
    refs = views.cited(
        got.client, ids, got.now, told.warnings, is_past=bool(got.as_of), known=got.known
    )
    standing = {fact.id for fact in held}
    facts = [fact for fact in told.facts if fact.id in standing]
    return Briefing(got.now, facts, jobs, refs, told.warnings)


def _is_setting(fact: Fact) -> bool:
    return fact.relation == relations.CONSTRAINT or fact.relation.startswith(relations.PREFERENCE)
