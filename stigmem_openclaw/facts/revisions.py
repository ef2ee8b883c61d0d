"""How decisions and preferences follow one another, and what an earlier one has since become."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from . import relations
from .current import age, retracted_name
from .model import Draft, Fact

_QUESTION = "decision:"
_BOOT_SCOPE = "company"
# How many times in a row `supersedes` is followed.
_MOST_HOPS = 20


class Cited(NamedTuple):
    """Facts that were asked for by id, with what is needed to say what each has become.

    `held` has those that hold, and the later ones that hold on their triples. `past` has those that
    have ended, and their retractions.
    """

    held: list[Fact]
    past: list[Fact]


def is_answer(fact: Draft) -> bool:
    """Whether a fact is a decision on an entity that names one question."""
    return fact.relation == relations.DECISION and fact.entity.startswith(_QUESTION)


def can_be_revised(fact: Draft) -> bool:
    """Whether a later fact on its triple takes its place."""
    return is_answer(fact) or fact.relation.startswith(relations.PREFERENCE)


def topic_of(fact: Draft) -> str | None:
    """Return the project in whose boots a fact shows as a decision, "" for all, or None."""
    if fact.triple[1:] != (relations.DECISION, _BOOT_SCOPE) or not fact.confidence:
        return None
    return project_of(fact) or ""


def project_of(fact: Draft) -> str | None:
    """Return the project that a constraint or a decision belongs to, if any."""
    if fact.relation not in (relations.CONSTRAINT, relations.DECISION):
        return None
    return fact.project or (None if is_answer(fact) else fact.entity)


def latest(fact: Fact, held: Iterable[Fact], projects: Collection[str | None] = ()) -> Fact:
    """Return the answer to a decision's question, or a preference's value. It may be `fact`.

    Two projects can answer one question each in its own way. A decision without a project gives
    way to a project's only for a reader in one of `projects`.
    """
    rivals = (
        other
        for other in (held if can_be_revised(fact) else ())
        if other.triple == fact.triple
        and not other.is_instruction
        and (
            other.project in (None, fact.project)
            or (not fact.project and other.project in projects)
        )
    )
    return max((fact, *rivals), key=age)


def newest_answers(held: Sequence[Fact], projects: Sequence[str], count: int) -> list[Fact]:
    """Return the newest decisions for the projects, without those that a later one answers."""
    topics, by_triple = {"", *projects}, dict[tuple[str, str, str], list[Fact]]()
    for fact in held:
        if topic_of(fact) in topics:
            by_triple.setdefault(fact.triple, []).append(fact)
    answers = {
        answer.id: answer
        for rivals in by_triple.values()
        for fact in (
            {f.project: f for f in sorted(rivals, key=age)}.values()
            if is_answer(rivals[0])
            else rivals
        )
        if (answer := latest(fact, rivals, projects)) is fact
    }
    return sorted(answers.values(), key=age, reverse=True)[:count]


def in_force(newest_first: Iterable[Fact]) -> Iterator[Fact]:
    """Of facts that hold, leave out a question's earlier answers and a constraint's repeats."""
    answers: dict[tuple[str, str, str], list[Fact]] = {}
    rules = set()
    for fact in newest_first:
        if fact.is_instruction:
            continue
        if is_answer(fact):
            newer = answers.setdefault(fact.triple, [])
            if latest(fact, newer) is not fact:
                continue
            newer.append(fact)
        elif fact.relation == relations.CONSTRAINT:
            if (rule := (fact.triple, fact.value.wording)) in rules:
                continue
            rules.add(rule)
        yield fact


def gathered(look_up: Callable[[list[str]], Cited], ids: Iterable[str]) -> Cited:
    """Look facts up, and then the decisions that superseded them, and so on."""
    found, asked, wanted = Cited([], []), set[str](), set(ids)
    for _ in range(_MOST_HOPS):
        if not wanted:
            break
        more = look_up(sorted(wanted))
        found, asked = Cited(found.held + more.held, found.past + more.past), asked | wanted
        wanted = {fact.replaced_by for fact in more.past if fact.replaced_by} - asked
    return found


class Revisions:
    """Says of cited facts which hold, and what the others have become."""

    def __init__(self, cited: Cited) -> None:
        self._held = {name: fact for fact in cited.held for name in fact.names}
        self._past = {name: fact for fact in cited.past for name in fact.names}
        self._replaced_by = {retracted_name(f): f.replaced_by for f in cited.past if f.replaced_by}
        self._by_triple: dict[tuple[str, str, str], list[Fact]] = {}
        for fact in cited.held:
            self._by_triple.setdefault(fact.triple, []).append(fact)

    def holding(self, name: str) -> Fact | None:
        return self._held.get(name)

    def successor(self, name: str, project: str | None) -> Fact | None:
        """Return what holds in place of a fact, if another does."""
        first = fact = self._held.get(name) or self._past.get(name)
        for _ in range(_MOST_HOPS):
            after = fact and next(filter(None, map(self._replaced_by.get, fact.names)), None)
            if not after:
                break
            fact = self._held.get(after) or self._past.get(after)
        if fact is None or not fact.confidence:
            return None
        newest = latest(fact, self._by_triple.get(fact.triple, ()), [project])
        return newest if newest != first and newest.id in self._held else None
