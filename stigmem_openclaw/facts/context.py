"""What boot and recall return."""

from attrs import Factory, frozen

from .model import Fact
from .relations import Priority


@frozen(kw_only=True)
class Handoff:
    """Work that another agent has handed to this one.

    Attributes:
        entity: Its name, which `acknowledge` takes.
        sender: The agent that it says it is from.
        verified: False if a node saw that somebody else wrote it.
        sent_at: When it was written, in ISO 8601.
        summary: Where the work stands.
        continuation: What to do next, if the sender said.
        refs: The facts that it cites and that still hold.
        refs_gone: How many other cited facts have ended or cannot be found.
    """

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
    """A request from another agent, which expires.

    Attributes:
        entity: Its name, which `acknowledge` takes.
        sender: The agent that it says it is from.
        verified: False if a node saw that somebody else wrote it.
        sent_at: When it was written, in ISO 8601.
        goal: What the sender needs.
        priority: `critical`, `high`, `medium` or `low`.
        expires_at: When it leaves the inbox unanswered.
    """

    entity: str
    sender: str
    verified: bool
    sent_at: str
    goal: str
    priority: Priority
    expires_at: str | None


@frozen
class BootContext:
    """What boot or recall found. It is false when it has no facts and none can be missing.

    Attributes:
        facts: Every fact, whatever the token budget.
        content_facts: Those of them that are data.
        instruction_facts: Those that their writer marked as instructions. No summary shows them.
        summary: Fenced text for a system prompt, to follow `SYSTEM_PROMPT_DIRECTIVE`.
        handoffs: The pending handoffs, newest first.
        escalations: The pending escalations, most urgent first.
        complete: False if the store may have left something out.
        warnings: What it may have left out.
        omitted: How many items did not fit the summary.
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
