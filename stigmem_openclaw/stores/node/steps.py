"""Changing an item's lease, or ending it, on a node that has no compare-and-set.

A node keeps one fact for each content id, and answers a second writer with the first one's. The
citations of a fact are no part of that id. So each change is written as a proposal, and then cited
by a numbered step, whose id is the same for all rivals. Whoever gets their own citation back has
won that number. A proposal that no step cites counts for nothing.

Each number has relations of its own, since facts that share one cost the node quadratically.
"""

import json
import os
from collections.abc import Iterable, Sequence
from datetime import timedelta

from attrs import evolve

from ... import clock
from ...facts.jobs import OUTCOMES, Job, Lease, Outcome, jobs_in
from ...facts.model import Draft, Fact, Value
from ...formats.own_relations import LEASE, STEP
from .client import Client
from .notes import said_in

FIRST_STEP = f"{STEP}1"


def lease_proposal(job: Job, lease: Lease, seconds: float | None, source: str) -> Draft:
    """The lease runs from the time that the node gives the proposal. None releases it.

    Without the nonce, the node would answer a repeated call with the first one's fact and time.
    """
    nonce = os.urandom(4).hex()
    said = {"token": lease.token, "seconds": seconds, "lapses": lease.lapses, "nonce": nonce}
    return _on(job.head, f"{LEASE}{job.version + 1}", json.dumps(said), source)


def step(head: Draft, number: int, proposal_cid: str) -> Draft:
    """Return the step that accepts a proposal. Its source is the sender, whoever takes it."""
    draft = _on(head, f"{STEP}{number}", head.relation, head.source)
    return evolve(draft, derived_from=({"hash": proposal_cid},))


def renumbered(draft: Draft, facts: Iterable[Fact]) -> Draft:
    """Put a first step after those among `facts`, unless one of them accepts the same proposal.

    Any other draft is returned as it is.
    """
    if draft.relation != FIRST_STEP:
        return draft
    taken = {_proposed(f): _number(f) for f in facts if _number(f) and _item(f) == _item(draft)}
    number = taken.get(_proposed(draft), max(taken.values(), default=0) + 1)
    return evolve(draft, relation=f"{STEP}{number}")


def take_step(client: Client, job: Job, proposal: Fact) -> bool:
    """Say whether the proposal is the one that follows what `job` was read from."""
    (won,) = client.post_all([step(job.head, job.version + 1, proposal.names[0])])
    return _proposed(won) == proposal.names[0]


def lease_in(proposal: Fact) -> Lease | None:
    match said_in(proposal) if proposal.relation.startswith(LEASE) else None:
        case {"token": str(token), "seconds": None, "lapses": int(lapses)}:
            return Lease(token, "", lapses)
        case {"token": str(token), "seconds": float(seconds), "lapses": int(lapses)} if (
            abs(seconds) < 1e9
        ):
            until = clock.parse(proposal.timestamp) + timedelta(seconds=seconds)
            return Lease(token, clock.stamp(until), lapses)
    return None


def settled(client: Client, facts: Sequence[Fact]) -> list[Fact]:
    """Return the facts without the outcomes that lost, and with one fact for each step.

    Rivals that post a step at the same instant can each leave a row. The node says which it kept.
    """
    steps: dict[str, dict[str, Fact]] = {}
    for fact in facts:
        if _number(fact):
            steps.setdefault(fact.names[0], {})[fact.id] = fact
    won = [
        fact
        for cid, rows in steps.items()
        for fact in (rows.values() if len(rows) == 1 else client.fact(cid).facts)
    ]
    accepted = set(map(_proposed, won))
    return won + [
        fact
        for fact in facts
        if not _number(fact) and (fact.names[0] in accepted or not _is_ending(fact))
    ]


def jobs_among(facts: Sequence[Fact], now: str, *, with_leases: bool = True) -> list[Job]:
    """Return the items among facts that are `settled`, each with its lease and its last step."""
    by_name = {fact.names[0]: fact for fact in facts}
    steps: dict[tuple[str, ...], list[Fact]] = {}
    for fact in sorted(filter(_number, facts), key=_number):
        steps.setdefault(_item(fact), []).append(fact)
    jobs = []
    for job in jobs_in(facts, {}, now):
        taken = steps.get((*job.head.triple, job.head.source), [])
        proposals = (by_name.get(_proposed(fact)) for fact in reversed(taken))
        lease = _first(map(lease_in, filter(None, proposals))) if with_leases else None
        jobs.append(evolve(job, lease=lease, version=_number(taken[-1])) if taken else job)
    return jobs


def _first(leases: Iterable[Lease | None]) -> Lease | None:
    return next(filter(None, leases), None)


def _is_ending(fact: Fact) -> bool:
    outcome = Outcome.of(fact)
    return outcome is not None and outcome.state in OUTCOMES


def _number(fact: Fact) -> int:
    """Return a step's number, and 0 for any other fact."""
    digits = fact.relation.removeprefix(STEP)
    return int(digits) if digits != fact.relation and digits.isdecimal() and len(digits) < 10 else 0


def _item(taken: Draft) -> tuple[str, ...]:
    """Return the triple and the source of the head that a step is for."""
    return taken.entity, str(taken.value), taken.scope, taken.source


def _proposed(taken: Draft) -> str:
    return str(taken.derived_from[0].get("hash")) if taken.derived_from else ""


def _on(head: Draft, relation: str, text: str, source: str) -> Draft:
    value = Value("string", text)
    return Draft(
        entity=head.entity, relation=relation, value=value, source=source, scope=head.scope
    )
