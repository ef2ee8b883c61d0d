"""What boot and recall return."""

from attrs import Factory, frozen

from .model import Fact


@frozen(kw_only=True)
class Handoff:
    """`refs` are the referenced facts that still hold; `refs_gone` counts the others."""

    entity: str
    sender: str
    verified: bool
    sent_at: str
    summary: str
    continuation: str | None
    refs: tuple[Fact, ...]
    refs_gone: int


@frozen(kw_only=True)
class Escalation:
    entity: str
    sender: str
    verified: bool
    sent_at: str
    goal: str
    priority: str
    expires_at: str | None


@frozen
class BootContext:
    """Put `SYSTEM_PROMPT_DIRECTIVE` and then `summary` in the system prompt.

    `summary` shows content facts only, and `omitted` counts the items that did not fit it.
    A context is false when it has no facts and none can be missing.
    """

    facts: list[Fact] = Factory(list)
    content_facts: list[Fact] = Factory(list)
    instruction_facts: list[Fact] = Factory(list)
    summary: str = ""
    handoffs: list[Handoff] = Factory(list)
    escalations: list[Escalation] = Factory(list)
    complete: bool = True
    warnings: list[str] = Factory(list)
    omitted: int = 0

    def __bool__(self) -> bool:
        return bool(self.facts) or not self.complete
