"""How facts, work and changes read in a summary.

Each item has its date. Nothing depends on the present time, so the same facts give the same text at
every boot.
"""

from collections.abc import Container, Iterable, Sequence
from typing import Any

from ..text.summary import DEFAULT_BUDGET, Item, summarize
from .context import BootContext, Change, Escalation, Handoff, Work
from .current import in_order
from .model import Fact
from .relations import URGENT
from .revisions import is_answer, latest

_SUMMARY_LENGTH = 200
_CLAIM_BUDGET = 3 * DEFAULT_BUDGET


def context(
    title: str,
    facts: Iterable[Fact],
    items: Sequence[Item],
    warnings: Iterable[str],
    token_budget: int,
    **fields: Any,
) -> BootContext:
    """`fields` are further ones of `BootContext`."""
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
        complete=not gaps,
        warnings=gaps,
        omitted=omitted,
        **fields,
    )


def titled(title: str, as_of: str | None) -> str:
    return f"as of {as_of[:19]} UTC — {title}" if as_of else title


def is_withheld(fact: Fact) -> bool:
    return fact.value.v is None and fact.value.type != "null"


def is_shown(fact: Fact) -> bool:
    return not fact.is_instruction and not is_withheld(fact)


def statement(fact: Fact) -> str:
    value = str(fact.value).removesuffix(".0") if fact.value.type == "number" else fact.value
    doubt = f" (confidence {fact.confidence:.2f})" if fact.confidence < 0.98 else ""
    forged = f" (from `{fact.source}`, unverified)" if fact.attested is False else ""
    where = f" in `{fact.project}`" if fact.project else ""
    return f"**{fact.relation}** on `{fact.entity}`{where}: {value}{doubt}{forged}"


def dated(fact: Fact) -> str:
    return f"{statement(fact)} {_label(fact)}"


def fact_items(section: str, facts: Iterable[Fact], *, with_author: bool = False) -> list[Item]:
    shown = filter(is_shown, facts)
    return [Item(section, [statement(fact)], label=_label(fact, with_author)) for fact in shown]


def answer_items(section: str, answers: Iterable[Sequence[Fact]]) -> list[Item]:
    """Each answer comes first, followed by the earlier decisions on its question."""
    return [
        Item(
            section,
            [statement(answer), *(f"earlier: {dated(f)}" for f in earlier if is_shown(f))],
            label=_label(answer),
        )
        for answer, *earlier in answers
        if is_shown(answer)
    ]


def handoff_items(handoffs: Sequence[Handoff], own: Container[str]) -> list[Item]:
    """If not all fit, those stay that have waited longest, and those that have just come.

    Urgent ones stay before either. `own` has the entities that the reader itself has claimed.
    """
    last = len(handoffs) - 1
    return [
        Item(
            "Handoffs",
            _handoff_lines(handoff, own),
            slack=-1 if handoff.priority in URGENT else min(place, last - place),
            label=_day(handoff.sent_at),
        )
        for place, handoff in enumerate(handoffs)
    ]


def escalation_items(section: str, found: Iterable[Escalation], own: Container[str]) -> list[Item]:
    return [Item(section, [f"{_origin(e, own)}: {e.goal}"], label=_day(e.sent_at)) for e in found]


def work_items(section: str, sent: Iterable[Work]) -> list[Item]:
    return [
        Item(section, _work_lines(work), label=_day(work.ended_at or work.sent_at)) for work in sent
    ]


def elsewhere_items(pending: int, replies: int) -> list[Item]:
    counts = {"handoff(s) or escalation(s)": pending, "reply(ies)": replies}
    said = " and ".join(f"{count} {what}" for what, count in counts.items() if count)
    return [Item("Other projects", [f"{said} belong to other projects"])] if said else []


def change_items(section: str, changes: Sequence[Change]) -> list[Item]:
    """A retraction repeats the text that it ended, if that is among the changes."""
    by_name = {name: change.fact for change in changes for name in change.fact.names}
    answers: dict[tuple[str, str, str], dict[str | None, Fact]] = {}
    for fact in in_order(c.fact for c in changes if c.current and is_answer(c.fact)):
        answers.setdefault(fact.triple, {})[fact.project] = fact
    items = []
    for change in changes:
        fact, ended = change.fact, by_name.get(change.ends or "")
        if change.kind == "stated":
            newest = list(answers.get(fact.triple, {}).values())
            standing = "holds" if latest(fact, newest) is fact else "earlier"
            said = f"{standing if change.current else 'ended'}: {statement(fact)}"
        elif change.kind == "retracted":
            what = f"**{fact.relation}** on `{fact.entity}`"
            verb = "superseded" if fact.replaced_by else "retracted"
            said = f"{verb} {statement(ended) if ended and is_shown(ended) else what}"
        else:
            said = f"{change.kind}: `{fact.entity}`" + (f": {fact.value}" if fact.value.v else "")
        if not fact.is_instruction:
            items.append(Item(section, [said], label=f"({change.at[:19]} UTC, `{change.source}`)"))
    return items


def claim_summary(item: Handoff | Escalation, budget: int = _CLAIM_BUDGET) -> str:
    own = [item.entity]
    items = (
        handoff_items([item], own)
        if isinstance(item, Handoff)
        else escalation_items("Escalations", [item], own)
    )
    return summarize("Stigmem content context — claimed work", items, [], budget)[0]


def _label(fact: Fact, with_author: bool = True) -> str:
    return f"({fact.timestamp[:10]}, `{fact.source}`)" if with_author else _day(fact.timestamp)


def _day(stamp: str) -> str:
    return f"({stamp[:10]})"


def _handoff_lines(handoff: Handoff, own: Container[str]) -> list[str]:
    lines = [f"{_origin(handoff, own)}: {handoff.summary}"]
    if handoff.continuation:
        lines.append(f"continuation: {handoff.continuation}")
    return lines + _ref_lines(handoff, handoff.refs_gone)


def _ref_lines(item: Handoff | Work, ended: int = 0) -> list[str]:
    """`ended` counts the cited facts that no longer hold, replaced or not."""
    lines, revised = [], {revision.cited: revision.now for revision in item.revisions}
    for fact in filter(is_shown, item.refs):
        if now := next(filter(None, (revised.pop(name, None) for name in fact.names)), None):
            lines.append(f"refers to a decision that has since become {dated(now)}")
            lines.append(f"earlier: {dated(fact)}")
        else:
            lines.append(f"refers to {statement(fact)}")
    changed = {fact.id: fact for fact in revised.values() if is_shown(fact)}.values()
    lines += [f"refers to a fact that has since become {dated(fact)}" for fact in changed]
    if (gone := ended - len(revised)) > 0:
        lines.append(f"{gone} referenced fact(s) no longer hold or cannot be found")
    return lines


def _origin(item: Handoff | Escalation, own: Container[str]) -> str:
    marks = []
    if isinstance(item, Escalation) or item.priority != "medium":
        marks.append(f"[{item.priority}]")
    if item.state == "claimed":
        marks.append("[claimed by you]" if item.entity in own else "[claimed by another worker]")
    marks.append(f"`{item.entity}` from `{item.sender}`")
    if not item.verified:
        marks.append("(unverified)")
    if isinstance(item, Escalation) and item.to.startswith("user:"):
        marks.append(f"for `{item.to}` to answer")
    if item.project:
        marks.append(f"in `{item.project}`")
    return " ".join(marks)


def _work_lines(work: Work) -> list[str]:
    state = "expired unanswered" if work.state == "expired" else work.state
    by = f" by `{work.ended_by}`" if work.ended_by not in (None, work.to) else ""
    first = f"[{state}{by}] `{work.entity}` to `{work.to}`"
    first += "" if work.verified else " (unverified)"
    asked = work.summary[:_SUMMARY_LENGTH] + "…" * (len(work.summary) > _SUMMARY_LENGTH)
    # The question must never stand where an answer would.
    result = work.result or ("no result given" if work.state in ("done", "failed") else "")
    lines = [f"{first}: {result}", f"asked: {asked}"] if result else [f"{first}, asked: {asked}"]
    return lines + _ref_lines(work)
