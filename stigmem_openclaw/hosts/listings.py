"""Sent work and changes as fenced summaries, for the commands and the tools."""

from collections.abc import Sequence

from ..facts import presentation
from ..facts.context import BootContext, Change, Claim, Work
from ..text import checks
from ..text.fence import inline


def claimed(claim: Claim) -> str:
    """Return the whole item, where `claim.summary` is cut to suit a prompt."""
    return presentation.claim_summary(claim.item, checks.TOKENS)


def unclaimed(entity: str | None) -> str:
    """Say why a claim got nothing."""
    if entity is None:
        return "Nothing is waiting to be claimed."
    return f"{inline(entity)} is held by a worker, has ended, or is another project's."


def sent(items: Sequence[Work], token_budget: int) -> BootContext:
    cited = (fact for work in items for fact in work.refs)
    lines = presentation.work_items("Newest first", items)
    return presentation.context("sent work", cited, lines, [], token_budget)


def history(changes: Sequence[Change], token_budget: int) -> BootContext:
    """If not all fit, the oldest are left out."""
    listed = presentation.change_items("Oldest first", changes)
    lines = [item._replace(slack=-place) for place, item in enumerate(listed)]
    facts = (change.fact for change in reversed(changes))
    return presentation.context("history", facts, lines, [], token_budget)


def log(changes: Sequence[Change], token_budget: int) -> BootContext:
    lines = presentation.change_items("Newest first", changes)
    facts = (change.fact for change in changes)
    return presentation.context("latest changes", facts, lines, [], token_budget)
