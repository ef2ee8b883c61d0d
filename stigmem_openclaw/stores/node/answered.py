"""Finding the items that may have a reply for their sender, without reading all that it sent."""

from attrs import evolve

from ...facts import relations
from ...facts.current import current, expired
from ...facts.jobs import READ, Outcome
from ...facts.model import Fact
from ...formats.own_relations import REPLY, REPLY_READ
from .client import Filter
from .gathering import ESCALATIONS, Gathering

_OUTCOMES = Filter(relation=relations.OUTCOME)


def read_replies(got: Gathering, sender: str, *, is_cut: bool) -> set[str]:
    """Read those items, or leave them in `got.by_entity`, and return their entities.

    `is_cut` says that the listings of heads were incomplete.
    """
    if not (is_cut or got.heads(sender)):
        return set()
    own = [evolve(ESCALATIONS, source=sender)] if is_cut else []
    outcomes, *_ = got.pages([_OUTCOMES, *own])
    news, read = set[str](), set[str]()
    for fact in got.until_now(outcomes.facts):
        outcome = Outcome.of(fact)
        is_own_doing = outcome and outcome.state == "cancelled" and not outcome.is_forced
        if outcome and outcome.sender == sender and not is_own_doing:
            is_read = outcome.state == READ and fact.source == sender
            (read if is_read else news).add(fact.entity)
    if not outcomes.complete:
        more, more_read = got.edges([sender], REPLY, REPLY_READ)
        news, read = news | more, read | (set() if got.as_of else more_read)
    heads = got.heads(sender)
    news |= {head.entity for head in heads if _ran_out(got, head)}
    news -= read
    got.by_entity |= news.difference(head.entity for head in heads)
    got.read_whole([head for head in heads if head.entity in news])
    return news


def _ran_out(got: Gathering, head: Fact) -> bool:
    """Whether it expired before anybody retracted it. A short life can end before it is stored."""
    if not (head.valid_until and expired(head, got.now)):
        return False
    on_it = (f for f in got.seen.facts if f.triple == head.triple and not f.confidence)
    return head in current([head, *(f for f in on_it if f.timestamp < head.valid_until)], "")
