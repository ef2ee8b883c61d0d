"""Handoffs, escalations and their replies, as callers get them."""

from collections.abc import Collection, Iterable
from typing import Any

from . import relations
from .context import Escalation, Handoff, Revision, Work
from .jobs import LAPSED, LAPSED_REASON, Job
from .model import Fact
from .personal import Reader
from .revisions import Cited, Revisions


def cited_ids(jobs: Iterable[Job]) -> list[str]:
    """Return the ids of the facts that items and their results refer to."""
    return [ref for job in jobs for ref in (*job.cluster.ref_ids, *_result_refs(job))]


def is_in(projects: Collection[str], job: Job) -> bool:
    """Work without a project is for every project, and with none named, all work is wanted."""
    return not projects or job.head.project in (None, *projects)


class Messages:
    """Turns items into what one reader is told of them at the time `now`. None is told all."""

    def __init__(self, reader: Reader | None, cited: Cited, now: str) -> None:
        self._now = now
        if reader:
            cited = Cited(*(list(filter(reader.may_see, some)) for some in cited))
        self._revisions = Revisions(cited)

    def received(self, job: Job) -> Handoff | Escalation:
        is_handoff = job.head.relation == relations.HANDOFF_TO
        return self.handoff(job) if is_handoff else self.escalation(job)

    def handoff(self, job: Job) -> Handoff:
        ids = job.cluster.ref_ids
        found = self.holding(ids)
        content = (fact for fact in found if not fact.is_instruction)
        return Handoff(
            **self._envelope(job),
            summary=job.cluster.text(relations.SUMMARY) or "",
            continuation=job.cluster.text(relations.CONTINUATION),
            refs=tuple(sorted(content, key=lambda fact: (fact.timestamp, fact.id))),
            refs_gone=len(ids) - len(found),
            revisions=self._revised(ids, job),
        )

    def escalation(self, job: Job) -> Escalation:
        return Escalation(
            **self._envelope(job),
            goal=job.cluster.text(relations.GOAL) or "",
            expires_at=job.head.valid_until,
            to=_recipient(job),
        )

    def sent(self, job: Job) -> Work:
        state, outcome = job.state(self._now), job.outcome
        ender = job.ending or (job.retraction if state in ("done", "cancelled") else None)
        ender = None if outcome and outcome.token == LAPSED else ender
        refs = (fact for fact in self.holding(_result_refs(job)) if not fact.is_instruction)
        return Work(
            entity=job.head.entity,
            to=_recipient(job),
            state=state,
            result=outcome.result if outcome else LAPSED_REASON if state == "failed" else None,
            summary=job.cluster.text(relations.SUMMARY) or job.cluster.text(relations.GOAL) or "",
            sent_at=job.head.timestamp,
            ended_at=job.ended_at(self._now),
            ended_by=ender.source if ender else None,
            verified=ender is None or ender.attested is not False,
            refs=tuple(refs),
            revisions=self._revised(_result_refs(job), job),
            priority=job.priority,
            project=job.head.project,
            attempt=job.lease.lapses + 1 if job.lease else 0,
            sender=job.head.source,
            claimed_until=job.lease.until if job.lease and state == "claimed" else None,
        )

    def holding(self, ids: Iterable[str]) -> list[Fact]:
        """Return those of the cited facts that still hold."""
        return [fact for fact in map(self._revisions.holding, ids) if fact]

    def _revised(self, ids: Iterable[str], job: Job) -> tuple[Revision, ...]:
        after = ((id_, self._revisions.successor(id_, job.head.project)) for id_ in ids)
        return tuple(Revision(id_, now) for id_, now in after if now)

    def _envelope(self, job: Job) -> dict[str, Any]:
        return {
            "entity": job.head.entity,
            "sender": job.head.source,
            "verified": all(fact.attested is not False for fact in job.cluster.facts),
            "sent_at": job.head.timestamp,
            "state": job.state(self._now),
            "priority": job.priority,
            "project": job.head.project,
        }


def _recipient(job: Job) -> str:
    return min(job.cluster.recipients, default="")


def _result_refs(job: Job) -> tuple[str, ...]:
    outcome = job.outcome
    return outcome.refs if outcome else ()
