"""How facts, handoffs and escalations read in a summary."""

from collections.abc import Iterable, Sequence

from ..text.summary import Item, summarize
from .context import BootContext, Escalation, Handoff
from .model import Fact


def context(
    title: str,
    facts: Iterable[Fact],
    items: Sequence[Item],
    warnings: Iterable[str],
    token_budget: int,
    *,
    handoffs: Sequence[Handoff] = (),
    escalations: Sequence[Escalation] = (),
) -> BootContext:
    unique = list({fact.id: fact for fact in facts}.values())
    withheld = [
        f"the store withholds the value of {fact.relation} on {fact.entity}"
        for fact in unique
        if is_withheld(fact)
    ]
    gaps = sorted({*warnings, *withheld})
    summary, omitted = summarize(f"Stigmem content context — {title}", items, gaps, token_budget)
    return BootContext(
        facts=unique,
        content_facts=[fact for fact in unique if not fact.is_instruction],
        instruction_facts=[fact for fact in unique if fact.is_instruction],
        summary=summary,
        handoffs=list(handoffs),
        escalations=list(escalations),
        complete=not gaps,
        warnings=gaps,
        omitted=omitted,
    )


def is_withheld(fact: Fact) -> bool:
    return fact.value.v is None and fact.value.type != "null"


def fact_items(section: str, facts: Iterable[Fact]) -> list[Item]:
    shown = (fact for fact in facts if not fact.is_instruction and not is_withheld(fact))
    return [Item(section, [_statement(fact)]) for fact in shown]


def handoff_items(handoffs: Sequence[Handoff]) -> list[Item]:
    """If not all fit, those stay that have waited longest, and those that have just come."""
    last = len(handoffs) - 1
    return [
        Item("Handoffs", _handoff_lines(handoff), slack=min(place, last - place))
        for place, handoff in enumerate(handoffs)
    ]


def _handoff_lines(handoff: Handoff) -> list[str]:
    lines = [f"{_origin(handoff)}: {handoff.summary}"]
    if handoff.continuation:
        lines.append(f"continuation: {handoff.continuation}")
    lines += [f"refers to {item.lines[0]}" for item in fact_items("", handoff.refs)]
    if handoff.refs_gone:
        lines.append(f"{handoff.refs_gone} referenced fact(s) no longer hold or cannot be found")
    return lines


def escalation_item(section: str, escalation: Escalation) -> Item:
    return Item(section, [f"[{escalation.priority}] {_origin(escalation)}: {escalation.goal}"])


def _origin(message: Handoff | Escalation) -> str:
    return (
        f"`{message.entity}` from `{message.sender}`{'' if message.verified else ' (unverified)'}"
    )


def _statement(fact: Fact) -> str:
    value = str(fact.value).removesuffix(".0") if fact.value.type == "number" else fact.value
    doubt = f" (confidence {fact.confidence:.2f})" if fact.confidence < 0.98 else ""
    forged = f" (from `{fact.source}`, unverified)" if fact.attested is False else ""
    return f"**{fact.relation}** on `{fact.entity}`: {value}{doubt}{forged}"
