"""Handoffs and escalations, put together from the facts of one entity.

Each is a cluster of facts from one sender. Its head is the fact whose retraction ends it: a
handoff's recipient, or an escalation's priority.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from attrs import frozen

from . import relations
from .model import Fact, normal_entity, referenced_id

_SHAPES = {
    relations.HANDOFF_TO: (
        relations.HANDOFF_TO,
        relations.SUMMARY,
        relations.CONTINUATION,
        relations.CONTEXT_REF,
    ),
    relations.ESCALATION: (relations.ESCALATE_TO, relations.GOAL),
}


@frozen
class Cluster:
    """A current head and the current parts that its sender wrote, oldest first."""

    head: Fact
    parts: tuple[Fact, ...]

    @property
    def facts(self) -> list[Fact]:
        return [self.head, *self.parts]

    @property
    def recipients(self) -> set[str]:
        named = [f for f in self.facts if f.relation in relations.RECIPIENTS]
        return {normal_entity(str(fact.value)) for fact in named if fact.value.v is not None}

    @property
    def is_whole(self) -> bool:
        """Whether no needed part is missing. Other adapters can be cut off after the head."""
        return {fact.relation for fact in self.facts}.issuperset(
            needed_relations(self.head.relation)
        )

    @property
    def ref_ids(self) -> list[str]:
        refs = [f.value for f in self.of(relations.CONTEXT_REF) if not f.is_instruction]
        return list(dict.fromkeys(referenced_id(str(ref)) for ref in refs if ref.v is not None))

    def of(self, relation: str) -> list[Fact]:
        return [fact for fact in self.facts if fact.relation == relation]

    def text(self, relation: str) -> str | None:
        said = [f.value for f in self.of(relation) if not f.is_instruction]
        return str(said[-1]) if said and said[-1].v is not None else None


def needed_relations(head_relation: str) -> tuple[str, ...]:
    """Return the relations without which a cluster with this head is not delivered."""
    return head_relation, *_SHAPES[head_relation][:2]


@cache
def part_relations(head_relation: str) -> tuple[str, ...]:
    """Return the relations that go with this head, the optional ones too."""
    return tuple(relation for relation in _SHAPES[head_relation] if relation != head_relation)


def clusters(held: Iterable[Fact]) -> list[Cluster]:
    """Group current facts, given oldest first, into clusters, whole or not."""
    groups: dict[tuple[str, str, str], list[Fact]] = defaultdict(list)
    for fact in held:
        if fact.relation in relations.CLUSTER:
            groups[fact.entity, fact.scope, fact.source].append(fact)
    return [
        Cluster(head, tuple(f for f in group if f.relation in part_relations(head.relation)))
        for group in groups.values()
        for head in group
        if head.relation in relations.HEADS
    ]
