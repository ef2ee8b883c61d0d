"""What readers and workers get back."""

from attrs import Factory, frozen

from .jobs import State
from .model import Fact
from .relations import Priority


@frozen
class Revision:
    """The fact with the id `cited` is no longer the latest: `now` is."""

    cited: str
    now: Fact


@frozen(kw_only=True)
class Handoff:
    """Work that another agent has handed to this one.

    Attributes:
        entity: Its name, which `acknowledge` takes.
        sender: The agent that it says it is from.
        verified: False if the store saw that somebody else wrote it.
        sent_at: When it was written, in ISO 8601.
        summary: Where the work stands.
        continuation: What to do next, if the sender said.
        refs: The facts that it cites and that still hold.
        refs_gone: How many other cited facts have ended or cannot be found.
        revisions: What cited decisions and preferences have since become.
        state: `waiting`, or `claimed` while a worker holds it.
        priority: `critical`, `high`, `medium` or `low`.
        project: The project that it is for, if it names one.
    """

    entity: str
    sender: str
    verified: bool
    sent_at: str
    summary: str
    continuation: str | None
    refs: tuple[Fact, ...]
    refs_gone: int
    revisions: tuple[Revision, ...] = ()
    state: State = "waiting"
    priority: Priority = "medium"
    project: str | None = None


@frozen(kw_only=True)
class Escalation:
    """A request from another agent, to this one or to its user.

    Attributes:
        entity: Its name, which `acknowledge` takes.
        sender: The agent that it says it is from.
        verified: False if the store saw that somebody else wrote it.
        sent_at: When it was written, in ISO 8601.
        goal: What the sender needs.
        priority: `critical`, `high`, `medium` or `low`.
        expires_at: When it leaves the inbox unanswered, if it ever does.
        to: This agent, or the user who is to answer.
        state: `waiting`, or `claimed` while a worker holds it.
        project: The project that it is for, if it names one.
    """

    entity: str
    sender: str
    verified: bool
    sent_at: str
    goal: str
    priority: Priority
    expires_at: str | None
    to: str = ""
    state: State = "waiting"
    project: str | None = None


@frozen(kw_only=True)
class Claim:
    """One worker's lease on a handoff or escalation.

    Attributes:
        entity: The item's name.
        token: Stands for this claim, in this or another process.
        item: The handoff or escalation.
        attempt: 1, and one more for each earlier lease on it that ran out.
        until: When the lease runs out, in ISO 8601.
        summary: The item as fenced text for a prompt.
    """

    entity: str
    token: str
    item: Handoff | Escalation
    attempt: int
    until: str
    summary: str


@frozen(kw_only=True)
class Work:
    """A handoff or escalation as its sender sees it.

    Attributes:
        entity: Its name.
        to: Its recipient.
        state: `waiting`, `claimed`, `done`, `failed`, `cancelled` or `expired`.
        result: The result or the reason for the failure, if there is one.
        summary: What was asked: the handoff's summary, or the escalation's goal.
        sent_at: When it was sent, in ISO 8601.
        ended_at: When it reached its final state.
        ended_by: The agent that ended it, if one did.
        verified: False if the store saw that somebody else wrote that agent's answer.
        refs: The facts that the result cites and that still hold.
        revisions: What those that it cites have since become.
        priority: `critical`, `high`, `medium` or `low`.
        project: The project that it is for, if it names one.
        attempt: That of its latest claim, or 0 if it was never claimed.
        sender: The agent that sent it.
        claimed_until: While a worker holds it: when that lease runs out.
    """

    entity: str
    to: str
    state: State
    result: str | None
    summary: str
    sent_at: str
    ended_at: str | None
    ended_by: str | None
    verified: bool
    refs: tuple[Fact, ...]
    revisions: tuple[Revision, ...]
    priority: Priority
    project: str | None
    attempt: int
    sender: str
    claimed_until: str | None


@frozen(kw_only=True)
class Change:
    """One write to the shared facts.

    Attributes:
        fact: What was written. For the end of a handoff or escalation, its value is the result.
        at: When, in ISO 8601.
        source: By which agent.
        current: Whether the fact still holds. A retraction never does.
        kind: `stated` or `retracted`; or `done`, `failed` or `cancelled` for work.
        ends: For a retraction that names a fact: that one's content id.
    """

    fact: Fact
    at: str
    source: str
    current: bool
    kind: str
    ends: str | None


@frozen
class Lineage:
    """What facts rest on, and what cites them. Ended facts are among them, and erased ones not.

    Attributes:
        facts: The fact that was asked for, or the statements on the entity, oldest first.
        rests_on: The facts that those cite, oldest first.
        cited_by: The newest 100 that cite one of them, oldest first: decisions, and facts on the
            entity of a handoff or escalation.
    """

    facts: list[Fact]
    rests_on: list[Fact]
    cited_by: list[Fact]


@frozen
class BootContext:
    """What boot or recall found. It is false when it has nothing to tell, and nothing is missing.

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
        replies: Work that this agent sent and that has ended, until it acknowledges each.
        decisions: The newest answers for the projects, newest first, if boot was asked for them.
        elsewhere: How many items and replies were left out because they are other projects'.
        earlier: Those of the recalled facts that a newer decision has answered since.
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
    replies: list[Work] = Factory(list)
    decisions: list[Fact] = Factory(list)
    elsewhere: int = 0
    earlier: list[Fact] = Factory(list)

    def __bool__(self) -> bool:
        return bool(self.facts or self.replies or self.elsewhere) or not self.complete
