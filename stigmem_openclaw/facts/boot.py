"""Boot: what an agent needs to know before its first turn."""

from collections.abc import Mapping, Sequence
from typing import Any

from . import presentation, relations
from .clusters import Cluster, pending
from .context import BootContext, Escalation, Handoff
from .model import Fact
from .personal import Reader
from .store import FactStore, Query

_SCOPE = "company"
_URGENT = ("critical", "high")


def boot(
    store: FactStore,
    reader: Reader,
    projects: Sequence[str],
    token_budget: int,
    *,
    inbox_only: bool = False,
) -> BootContext:
    """Return the user's preferences, the projects' constraints and the agent's pending work."""
    agent, user = reader.agent, None if inbox_only else reader.user
    queries = [Query(project, relations.CONSTRAINT, _SCOPE) for project in projects]
    if user:
        queries.append(Query(user, scope=_SCOPE))
    reading = store.briefing(queries, agent)
    held = list(filter(reader.may_see, reading.facts))

    stated = [fact for fact in held if fact.scope == _SCOPE]
    preferences = sorted(
        (f for f in stated if f.entity == user and f.relation.startswith(relations.PREFERENCE)),
        key=lambda fact: fact.relation,
    )
    rules = (f for f in stated if f.entity in projects and f.relation == relations.CONSTRAINT)
    distinct = {(fact.entity, fact.value.wording): fact for fact in rules}
    constraints = sorted(distinct.values(), key=lambda fact: fact.entity)

    inbox = pending(held, agent)
    by_name = {name: fact for fact in held for name in fact.names}
    handoffs = [_handoff(c, by_name) for c in inbox if c.head.relation == relations.HANDOFF_TO]
    escalations = sorted(
        (_escalation(c) for c in inbox if c.head.relation == relations.ESCALATION),
        key=lambda escalation: relations.PRIORITIES.index(escalation.priority),
    )
    urgent = [e for e in escalations if e.priority in _URGENT]
    items = [
        *(presentation.escalation_item("Urgent escalations", e) for e in urgent),
        *presentation.fact_items("Constraints", constraints),
        *presentation.fact_items("Preferences", preferences),
        *(presentation.escalation_item("Escalations", e) for e in escalations[len(urgent) :]),
        *presentation.handoff_items(handoffs),
    ]
    facts = [
        *preferences,
        *constraints,
        *(fact for cluster in inbox for fact in cluster.facts),
        *(by_name[ref] for cluster in inbox for ref in cluster.ref_ids if ref in by_name),
    ]
    return presentation.context(
        user or agent,
        facts,
        items,
        reading.warnings,
        token_budget,
        handoffs=handoffs,
        escalations=escalations,
    )


def _envelope(cluster: Cluster) -> dict[str, Any]:
    return {
        "entity": cluster.head.entity,
        "sender": cluster.head.source,
        "verified": all(fact.attested is not False for fact in cluster.facts),
        "sent_at": cluster.head.timestamp,
    }


def _handoff(cluster: Cluster, by_name: Mapping[str, Fact]) -> Handoff:
    found = [by_name[ref] for ref in cluster.ref_ids if ref in by_name]
    content = (fact for fact in found if not fact.is_instruction)
    return Handoff(
        **_envelope(cluster),
        summary=cluster.text(relations.SUMMARY) or "",
        continuation=cluster.text(relations.CONTINUATION),
        refs=tuple(sorted(content, key=lambda fact: (fact.timestamp, fact.id))),
        refs_gone=len(cluster.ref_ids) - len(found),
    )


def _escalation(cluster: Cluster) -> Escalation:
    said = (cluster.text(relations.ESCALATION) or "").strip().lower()
    return Escalation(
        **_envelope(cluster),
        goal=cluster.text(relations.GOAL) or "",
        priority=next((known for known in relations.PRIORITIES if known == said), "medium"),
        expires_at=cluster.head.valid_until,
    )
