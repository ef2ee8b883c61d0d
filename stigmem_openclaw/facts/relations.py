"""The relations that Stigmem adapters agree on, and the words that go with them."""

from typing import Literal, get_args

PREFERENCE = "preference:"
CONSTRAINT = "roadmap:constraint"
DECISION = "roadmap:decision"

HANDOFF_TO = "intent:handoff_to"
SUMMARY = "intent:handoff_summary"
CONTEXT_REF = "intent:context_ref"
CONTINUATION = "intent:continuation"
ESCALATION = "intent:escalation"
ESCALATE_TO = "intent:escalate_to"
GOAL = "intent:goal"

# A cluster is delivered once its head exists, and is over once its head is retracted.
HEADS = (HANDOFF_TO, ESCALATION)
RECIPIENTS = (HANDOFF_TO, ESCALATE_TO)
CLUSTER = (HANDOFF_TO, SUMMARY, CONTEXT_REF, CONTINUATION, ESCALATION, ESCALATE_TO, GOAL)

# The relations that hold a cluster's text, each with the relation of that cluster's head.
PROSE = {SUMMARY: HANDOFF_TO, CONTINUATION: HANDOFF_TO, GOAL: ESCALATION}

# Begins every entity and relation that this library writes for its own use.
OWN = "x-openclaw:"
DECISION_KEY = OWN + "decision:"
# On a cluster's entity: how it ended, or that its sender has read that.
OUTCOME = OWN + "outcome"
# On a project's entity: another entity of the same project, such as one of its folders.
ALIAS = OWN + "alias:"
WORK = (*CLUSTER, OUTCOME)

Scope = Literal["local", "team", "company", "public"]
Priority = Literal["critical", "high", "medium", "low"]
FactKind = Literal["preference", "constraint", "decision"]
KINDS: tuple[FactKind, ...] = get_args(FactKind)
SCOPES: tuple[Scope, ...] = get_args(Scope)
PRIORITIES: tuple[Priority, ...] = get_args(Priority)
URGENT = PRIORITIES[:2]


def kind_of(relation: str) -> FactKind | None:
    """Say whether a relation is that of a preference, a constraint or a decision."""
    if relation.startswith(PREFERENCE):
        return "preference"
    return "constraint" if relation == CONSTRAINT else "decision" if relation == DECISION else None


def is_bookkeeping(relation: str) -> bool:
    """True for what a node or this library writes for its own use."""
    return relation.startswith((OWN, "stigmem:")) and not relation.startswith("stigmem://")


def is_for_everyone(relation: str) -> bool:
    """True for the facts that any agent can recall: all but bookkeeping and clusters."""
    return relation not in CLUSTER and not is_bookkeeping(relation)
