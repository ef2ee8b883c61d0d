"""The small graph of what an item rests on and what cites it."""

from collections.abc import Iterable
from typing import NamedTuple

from flask import url_for

from ...facts import relations
from ...facts.context import Lineage
from ...facts.model import Fact
from ...memory.model import Artifact
from .wording import value_of

# Of each side, this many are drawn. `parts.html` says so when there are more.
DRAWN = 6


class Box(NamedTuple):
    """One item in the graph: what it is, what it says, and its page."""

    kind: str
    text: str
    link: str


class Graph(NamedTuple):
    rests_on: list[Box]
    cited_by: list[Box]
    drawn: int = DRAWN


def of_facts(lineage: Lineage) -> Graph:
    """Draw the neighbours of a fact or of a work item, newest first."""
    return Graph(_boxes(lineage.rests_on), _boxes(lineage.cited_by))


def of_artifacts(parents: Iterable[Artifact], children: Iterable[Artifact]) -> Graph:
    return Graph([*map(_artifact_box, parents)], [*map(_artifact_box, children)])


def _boxes(facts: list[Fact]) -> list[Box]:
    """On a node a write also cites what its session had read, which can be bookkeeping."""
    shown = (
        fact
        for fact in reversed(facts)
        if fact.confidence
        and (fact.relation in relations.WORK or relations.is_for_everyone(fact.relation))
    )
    return list(dict.fromkeys(map(_fact_box, shown)))


def _fact_box(fact: Fact) -> Box:
    if fact.relation in relations.WORK:
        return Box("work", fact.entity, url_for("work.item", entity=fact.entity))
    kind = relations.kind_of(fact.relation) or "fact"
    return Box(kind, value_of(fact), url_for("facts.fact", id=fact.id))


def _artifact_box(artifact: Artifact) -> Box:
    link = url_for("memory.artifact", space=artifact.space, id=artifact.id)
    return Box(artifact.type, artifact.title, link)
