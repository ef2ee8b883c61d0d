"""Changes to the shared facts, as the lines of a timeline."""

from collections.abc import Sequence
from typing import NamedTuple

from ...facts import relations
from ...facts.context import Change
from ...facts.current import retracted_name
from ...facts.model import Fact
from ...facts.revisions import in_force


class Moment(NamedTuple):
    """One change.

    Attributes:
        change: Who made it, and when.
        fact: What it stated, or for a retraction what it ended, if that is known.
        word: `holds`, `ended`, `retracted` or `superseded`; or for work `sent`, `done`, `failed` or
            `cancelled`.
        can_restore: Whether it is a preference, constraint or decision whose words no longer hold.
    """

    change: Change
    fact: Fact | None
    word: str
    can_restore: bool


def moments(newest_first: Sequence[Change]) -> list[Moment]:
    """Describe changes. Of all the facts of a work item, only its request and its end count."""
    by_name = {name: change.fact for change in newest_first for name in change.fact.names}
    holding = list(in_force(change.fact for change in newest_first if change.current))
    ids, wordings = {fact.id for fact in holding}, set(map(_wording, holding))
    found = []
    for change in newest_first:
        fact = change.fact
        if fact.relation in relations.CLUSTER:
            if fact.relation in (relations.SUMMARY, relations.GOAL) and fact.confidence:
                found.append(Moment(change, fact, "sent", False))
        elif change.kind == "retracted":
            word = "superseded" if fact.replaced_by else "retracted"
            found.append(Moment(change, by_name.get(change.ends or ""), word, False))
        elif change.kind == "stated":
            is_gone = _wording(fact) not in wordings
            word = "holds" if fact.id in ids or (change.current and not is_gone) else "ended"
            found.append(Moment(change, fact, word, is_gone and can_change(fact)))
        else:
            found.append(Moment(change, fact, change.kind, False))
    return found


def can_change(fact: Fact) -> bool:
    """Whether the library has a writer for such a fact, and its words are known."""
    is_plain = bool(fact.confidence) and not fact.is_instruction and fact.value.v is not None
    return is_plain and relations.kind_of(fact.relation) is not None


def successor(fact: Fact, changes: Sequence[Change]) -> Fact | None:
    """Return the decision that superseded one, or that in turn, if it is among those that hold."""
    stated = {name: change for change in changes for name in change.fact.names}
    replaced = {retracted_name(c.fact): c.fact.replaced_by for c in changes if c.fact.replaced_by}
    change = stated.get(fact.id)
    while change and not change.current:
        change = stated.get(replaced.pop(change.fact.names[0], ""))
    return change.fact if change and change.fact.id != fact.id else None


def _wording(fact: Fact) -> tuple[object, ...]:
    return fact.triple, fact.project, fact.value.wording
