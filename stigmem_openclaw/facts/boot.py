"""Boot: what an agent needs to know before its first turn."""

from collections.abc import Collection, Sequence

from . import presentation, relations
from .context import BootContext, Handoff, Work
from .messages import Messages, is_in
from .model import Fact
from .personal import Reader
from .revisions import newest_answers
from .store import FactStore, Query, Wanted

_SCOPE = "company"


def boot(
    store: FactStore,
    reader: Reader,
    projects: Sequence[str],
    token_budget: int,
    *,
    inbox_only: bool = False,
    decisions: int = 0,
    as_of: str | None = None,
    own_tokens: Collection[str] = (),
) -> BootContext:
    """Return the user's preferences, the projects' constraints, pending work and replies.

    `own_tokens` are those of the leases that the caller itself holds.
    """
    agent, user = reader.agent, None if inbox_only else reader.user
    queries = [Query(project, relations.CONSTRAINT, _SCOPE) for project in projects]
    if user:
        queries.append(Query(user, scope=_SCOPE))
    told = store.briefing(Wanted(reader.addressees, queries, agent, projects, decisions, as_of))
    held, now = list(filter(reader.may_see, told.facts)), told.now
    preferences, constraints = _preferences(held, user), _constraints(held, projects)
    answers = newest_answers(held, projects, decisions)

    jobs = [job for job in reversed(told.jobs) if reader.may_see_work(job.cluster)]
    pending = [job for job in jobs if job.is_pending(now) and reader.receives(job.cluster)]
    ended = [
        job
        for job in jobs
        if job.head.source == agent and job.is_reply(now) and reader.may_see(job.head)
    ]
    inbox = [job for job in pending if is_in(projects, job)]
    answered = [job for job in ended if is_in(projects, job)]

    messages = Messages(reader, told.cited, now)
    handoffs = [messages.handoff(job) for job in inbox if job.head.relation == relations.HANDOFF_TO]
    escalations = sorted(
        (messages.escalation(job) for job in inbox if job.head.relation == relations.ESCALATION),
        key=lambda escalation: relations.PRIORITIES.index(escalation.priority),
    )
    replies = sorted(map(messages.sent, answered), key=lambda w: w.ended_at or "", reverse=True)

    own = {job.head.entity for job in inbox if job.lease and job.lease.token in own_tokens}
    urgent = [e for e in escalations if e.priority in relations.URGENT]
    elsewhere = len(pending) - len(inbox), len(ended) - len(answered)
    items = [
        *presentation.escalation_items("Urgent escalations", urgent, own),
        *presentation.fact_items("Constraints", constraints),
        *presentation.fact_items("Preferences", preferences),
        *presentation.escalation_items("Escalations", escalations[len(urgent) :], own),
        *presentation.handoff_items(handoffs, own),
        *presentation.work_items("Replies, until you acknowledge them", replies),
        *presentation.fact_items("Decisions", answers, with_author=True),
        *presentation.elsewhere_items(*elsewhere),
    ]
    cited_by: list[Handoff | Work] = [*handoffs, *replies]
    facts = [
        *preferences,
        *constraints,
        *(fact for job in inbox for fact in job.cluster.facts),
        *messages.holding(ref for job in inbox for ref in job.cluster.ref_ids),
        *(revision.now for item in cited_by for revision in item.revisions),
        *(fact for reply in replies for fact in reply.refs),
        *answers,
    ]
    return presentation.context(
        presentation.titled(user or agent, as_of),
        facts,
        items,
        told.warnings,
        token_budget,
        handoffs=handoffs,
        escalations=escalations,
        replies=replies,
        decisions=answers,
        elsewhere=sum(elsewhere),
    )


def _preferences(held: Sequence[Fact], user: str | None) -> list[Fact]:
    own = (fact for fact in held if (fact.entity, fact.scope) == (user, _SCOPE))
    stated = (fact for fact in own if fact.relation.startswith(relations.PREFERENCE))
    return sorted(stated, key=lambda fact: fact.relation)


def _constraints(held: Sequence[Fact], projects: Sequence[str]) -> list[Fact]:
    """A rule that several agents stated shows once."""
    rules = (f for f in held if f.triple[1:] == (relations.CONSTRAINT, _SCOPE))
    distinct = {(f.entity, f.value.wording): f for f in rules if f.entity in projects}
    return sorted(distinct.values(), key=lambda fact: fact.entity)
