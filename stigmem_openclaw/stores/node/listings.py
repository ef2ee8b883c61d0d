"""Listings of everybody's facts and work, in a number of requests that does not grow with them.

The node filters by one exact relation or entity, and gives only the newest 500 rows of each.
"""

from collections.abc import Iterable, Sequence

from ...facts import relations
from ...facts.current import current, in_order
from ...facts.jobs import Job, names_cited_by
from ...facts.messages import cited_ids
from ...facts.model import Fact
from ...facts.personal import default_user
from ...facts.store import Briefing, FactListing, Reading, Wanted, WorkListing
from ...formats.own_relations import LEASE, NOTE, STEP
from . import steps, views
from .briefing import briefing
from .channels import with_channels
from .client import PAGE_ROWS, Client, Filter, Page
from .gathering import start_of
from .lookup import lookup

_CUT = f"the node lists only its newest {PAGE_ROWS} rows; older {{}} may be missing"
# The items that have taken more steps than this are read one by one.
_STEPS_IN_BULK = 3


def facts(client: Client, wanted: FactListing, now: str) -> Reading:
    """As `FactStore.list_facts`, for the moment `now`."""
    warnings: list[str] = []
    if wanted.entity:
        pages = [client.page(Filter(entity=wanted.entity))]
    else:
        filters = {
            "constraint": Filter(relation=relations.CONSTRAINT, entity=wanted.project),
            "decision": Filter(relation=relations.DECISION),
        }
        pages = client.pages(f for kind, f in filters.items() if wanted.kind in (None, kind))
        if wanted.kind in (None, "preference") and not wanted.project:
            pages += _preferences(client, warnings)
    rows = [
        fact
        for fact in _rows(pages)
        if relations.kind_of(fact.relation) and fact.timestamp <= (wanted.as_of or "~")
    ]
    found = _labelled(client, Reading(rows, warnings + _warnings(pages)))
    return Reading(wanted.page_of(current(found.facts, now)[::-1]), found.warnings)


def work(client: Client, wanted: WorkListing, now: str) -> Briefing:
    """As `FactStore.list_work`."""
    if wanted.entity:
        found = views.whole_entities(client, [wanted.entity])
        jobs, warnings = steps.jobs_among(found.facts, now), found.warnings
    elif wanted.to and wanted.state in ("waiting", "claimed"):
        # An inbox has an index of its own, which reaches past the newest rows.
        told = briefing(client, Wanted([wanted.to]), with_refs=False)
        jobs, warnings = told.jobs, told.warnings
    else:
        jobs, warnings = _newest_work(client, now)
    listed = [job for job in reversed(jobs) if wanted.matches(job, now)]
    page = listed[wanted.offset :][: wanted.limit]
    cited = views.cited(client, cited_ids(job for job in page if job.ending), now, warnings)
    return Briefing(now, [], page, cited, warnings)


def named(client: Client, names: Sequence[str]) -> Reading:
    """As `FactStore.named`."""
    return _labelled(client, lookup(client, names, history=False)) if names else Reading()


def citing(client: Client, names: Sequence[str], limit: int) -> Reading:
    """As `FactStore.citing`."""
    citers = (relations.DECISION, relations.CONTEXT_REF, relations.OUTCOME)
    pages, wanted = client.pages(Filter(relation=relation) for relation in citers), set(names)
    rows = [fact for fact in _rows(pages) if not wanted.isdisjoint(names_cited_by(fact))]
    found = _labelled(client, Reading(rows, _warnings(pages)))
    return Reading(found.facts[-limit:], found.warnings)


def _preferences(client: Client, warnings: list[str]) -> list[Page]:
    """Each preference has a relation of its own, so they are found only among all the rows."""
    newest = client.page(Filter())
    if newest.complete:
        return [newest]
    warnings.append(_CUT.format("preferences"))
    users = {f.entity for f in newest.facts if f.relation.startswith(relations.PREFERENCE)}
    return client.pages(Filter(entity=user) for user in sorted({default_user(), *users}))


def _newest_work(client: Client, now: str) -> tuple[list[Job], list[str]]:
    """Return the items that the newest rows tell in full. Of an older one, a part could be gone."""
    pages, busy = [client.page(Filter())], set[str]()
    if not pages[0].complete:
        numbered = (f"{kind}{n}" for kind in (STEP, LEASE) for n in range(1, _STEPS_IN_BULK + 1))
        listed = (*relations.WORK, NOTE, *numbered, f"{STEP}{_STEPS_IN_BULK + 1}")
        pages = client.pages(Filter(relation=relation) for relation in listed)
        busy = {fact.entity for fact in pages[-1].facts}
    rows = _rows([*pages, *views.entity_pages(client, sorted(busy))])
    on_work = {fact.entity for fact in rows if fact.relation in relations.HEADS}
    reading = Reading([fact for fact in rows if fact.entity in on_work])
    found = views.understood(client, reading, any_sender=True)
    cut = [page for page in pages if not page.complete]
    jobs = [
        job
        for job in steps.jobs_among(found.facts, now)
        if all(page.reaches(start_of(job.cluster, 0)) for page in cut)
    ]
    unreadable = [warning for page in pages for warning in page.unreadable]
    return jobs, [*found.warnings, *unreadable, *([_CUT.format("work")] if cut else [])]


def _labelled(client: Client, rows: Reading) -> Reading:
    """Give facts their labels and channels, and leave out the erased."""
    noted = views.with_notes(client, in_order(rows.facts)) if rows.facts else []
    return with_channels(client, Reading(noted, rows.warnings))


def _rows(pages: Iterable[Page]) -> list[Fact]:
    return in_order(fact for page in pages for fact in page.facts)


def _warnings(pages: Iterable[Page]) -> list[str]:
    return [warning for page in pages for warning in page.warnings]
