"""One search across the shared facts, notes and turns that a caller may see."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .. import clock
from ..errors import OpenClawError
from ..facts import presentation, relations
from ..facts.context import BootContext
from ..facts.current import age
from ..facts.model import Fact, meant_text
from ..facts.revisions import is_answer
from ..memory.api import space_of
from ..memory.classify import excerpt, headed_text
from ..memory.kinds import is_rule
from ..memory.model import Artifact, Turn
from ..text.dates import local_day
from ..text.passages import best_passage
from ..text.ranking import interleave
from ..text.summary import Item
from .tools.tool import Context

# Facts of other projects, and pending work, count towards a recall's limit and are then dropped.
_SPARE_FACTS = 30
_EARLIER_LENGTH = 160


class Hit(NamedTuple):
    """A found `item` with the `text` that it is judged by, and the decisions that it replaced."""

    id: str
    at: str
    text: str
    item: Fact | Artifact | Turn
    earlier: Sequence[Fact] = ()


class Found(NamedTuple):
    """`fault` says why the shared facts could not be searched."""

    hits: list[Hit]
    warnings: list[str]
    fault: str | None


def find(
    context: Context,
    query: str,
    limit: int,
    *,
    since: str | None = None,
    until: str | None = None,
    everywhere: bool = True,
) -> Found:
    """Return the best hits first. A fact store that is down costs only its own, with a warning.

    Unless it looks `everywhere`, it leaves out the rarer scopes and what the team has promoted.
    """
    spaces, times = context.spaces, {"since": since, "until": until}
    rankings = [
        list(map(hit_of, spaces.search(query, limit=limit, **times))),
        list(map(hit_of, spaces.search_turns(query, limit=limit, **times))) if query else [],
    ]
    warnings, fault = list[str](), None
    try:
        if context.owner and query:
            scope: relations.Scope | None = None if everywhere else "company"
            recalled = context.adapter.recall_context(
                query, scope=scope, limit=limit + _SPARE_FACTS, user=context.user, token_budget=1
            )
            first, last = clock.stamp(since) if since else "", clock.end_of(until) if until else "~"
            facts = (hit for hit in _facts(context, recalled) if first <= hit.at <= last)
            rankings.insert(0, list(facts)[:limit])
            warnings += recalled.warnings
        if context.owner and query and everywhere:
            shared = context.memory.search_shared(query, limit=limit, since=since, until=until)
            rankings.append(list(map(hit_of, shared)))
    except OpenClawError as error:
        warnings.append(f"shared memory is unavailable: {(fault := str(error))}")
    measure = space_of(context.memory).meaning.measurer(query, _text)
    distinct: dict[str, Hit] = {}
    for hit in interleave(query, rankings, _text, lambda hit: hit.at, measure):
        distinct.setdefault(hit.id, hit)
    return Found(list(distinct.values())[:limit], warnings, fault)


def hit_of(item: Fact | Artifact | Turn) -> Hit:
    if isinstance(item, Fact):
        return Hit(item.id, item.timestamp, meant_text(item), item)
    if isinstance(item, Turn):
        return Hit(item.id, clock.stamp(item.at), item.text, item)
    return Hit(item.id, item.captured_at, headed_text(item), item)


def shown(section: str, hits: Iterable[Hit], query: str, length: int) -> list[Item]:
    """Lay out hits, each with its date, its id, and so much of its text as bears on the query."""
    return [
        Item(
            section,
            [
                f"{day_of(hit)} {kind_of(hit.item)}: {best_passage(query, said(hit), length)}",
                *(
                    f"earlier, {f.timestamp[:10]}: {excerpt(str(f.value), _EARLIER_LENGTH)}"
                    for f in hit.earlier
                ),
            ],
            label=f"`{hit.id}`",
        )
        for hit in hits
    ]


def day_of(hit: Hit) -> str:
    return str(local_day(clock.parse(hit.at)))


def kind_of(item: Fact | Artifact | Turn) -> str:
    """Say in a few words what an item is, and whose."""
    if isinstance(item, Turn):
        return f"{item.speaker} said"
    if isinstance(item, Fact):
        doubt = ", unverified" if item.attested is False else ""
        if item.relation == relations.DECISION:
            return f"`{item.entity}` by `{item.source}`{doubt}"
        return f"{item.relation.removeprefix('roadmap:')} on `{item.entity}`{doubt}"
    if is_rule(item):
        return "the user's rule"
    return "an earlier answer" if item.type == "chat" else "note"


def is_ours(fact: Fact, projects: Sequence[str]) -> bool:
    """Whether a fact is for one of the projects, or for none. With none given, all are."""
    about = fact.project or (fact.entity if fact.entity.startswith("project:") else None)
    return not projects or about is None or about in projects


def _facts(context: Context, recalled: BootContext) -> Iterable[Hit]:
    """Pending work is left out: boot shows it whole, and only in its own project."""
    facts = [
        fact
        for fact in recalled.content_facts
        if presentation.is_shown(fact) and relations.is_for_everyone(fact.relation)
    ]
    if not all(is_ours(fact, context.known_projects) for fact in facts):
        projects = context.all_projects()
        facts = [fact for fact in facts if is_ours(fact, projects)]
    answers: dict[tuple[str, str, str], list[Fact]] = {}
    for fact in facts:
        if not is_answer(fact):
            yield hit_of(fact)
        elif fact.triple not in answers:
            every = [other for other in facts if other.triple == fact.triple]
            newest, *earlier = answers[fact.triple] = sorted(every, key=age, reverse=True)
            yield hit_of(newest)._replace(earlier=earlier)


def said(hit: Hit) -> str:
    """Return a hit's text without what `kind_of` tells."""
    item = hit.item
    if isinstance(item, Fact):
        return str(item.value)
    return item.content if isinstance(item, Artifact) and is_rule(item) else hit.text


def _text(hit: Hit) -> str:
    """An answer is found by the wording of those that it replaced too."""
    return " ".join([hit.text, *(str(fact.value) for fact in hit.earlier)])
