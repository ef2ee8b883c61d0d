"""The relations that adapters agree on, and the few that are this library's own."""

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

OWN = "x-openclaw:"
CLAIM = OWN + "claim"
RECEIPT = OWN + "receipt"
SENT = OWN + "sent:"
DONE = OWN + "done:"
ARTIFACT = OWN + "artifact"
ARTIFACT_PART = OWN + "artifact-part:"
ARTIFACT_WORDS = OWN + "artifact-words"

SCOPES = ("local", "team", "company", "public")
PRIORITIES = ("critical", "high", "medium", "low")


def is_bookkeeping(relation: str) -> bool:
    """True for what the node or this library writes for its own use."""
    return relation.startswith((OWN, "stigmem:")) and not relation.startswith("stigmem://")
