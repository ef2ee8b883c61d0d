"""What has become of a handoff or an escalation: its states, and how facts and a lease tell them.

    waiting ⇄ claimed ──→ done, failed, cancelled or expired

An item's facts say how it ended. Only its lease is kept by each store in its own way.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from attrs import frozen

from . import relations
from .clusters import Cluster, clusters
from .current import age, current, expired, is_credible, retracted_name
from .model import Draft, Fact, Value, referenced_id

State = Literal["waiting", "claimed", "done", "failed", "cancelled", "expired"]

# Each state, and those that may follow it. Renewing leads from `claimed` to itself.
MOVES: Mapping[State, tuple[State, ...]] = {
    "waiting": ("claimed", "done", "failed", "cancelled", "expired"),
    "claimed": ("claimed", "waiting", "done", "failed", "cancelled", "expired"),
    "done": (),
    "failed": (),
    "cancelled": (),
    "expired": (),
}
OUTCOMES: tuple[State, ...] = ("done", "failed", "cancelled")
# An item has failed once this many of its leases have lapsed.
MOST_LAPSES = 5
# In place of a lease's token, in the outcome of such an item.
LAPSED = "lapsed"
LAPSED_REASON = f"its lease ran out {MOST_LAPSES} times, and no worker finished it"
# In place of a lease's token, in the outcome of an item that was cancelled over its sender's head.
FORCED = "forced"
# In place of an outcome's state: the sender has acknowledged its reply.
READ = "read"


class Lease(NamedTuple):
    """A worker's hold on an item. `until` is empty once it was released.

    `lapses` counts the leases before it that ran out.
    """

    token: str
    until: str
    lapses: int

    @property
    def is_last(self) -> bool:
        """Whether the item fails if this lease runs out."""
        return bool(self.until) and self.lapses + 1 >= MOST_LAPSES


class Outcome(NamedTuple):
    """How an item was ended, as one fact: a line of JSON, and below it the result's text.

    `sender` tells the items of one entity apart. `token` is that of the lease that ended it.
    """

    state: str
    sender: str
    token: str = ""
    refs: tuple[str, ...] = ()
    result: str | None = None

    @property
    def is_forced(self) -> bool:
        """Whether it cancels the item for the person in charge, and not for its sender."""
        return (self.state, self.token) == ("cancelled", FORCED)

    def as_draft(self, head: Fact, source: str) -> Draft:
        labels = {
            "state": self.state,
            "sender": self.sender,
            "token": self.token,
            "refs": self.refs,
        }
        text = json.dumps({name: label for name, label in labels.items() if label})
        text += "" if self.result is None else f"\n{self.result}"
        return Draft(
            entity=head.entity,
            relation=relations.OUTCOME,
            value=Value("text", text),
            source=source,
            scope=head.scope,
        )

    @classmethod
    def of(cls, fact: Draft) -> "Outcome | None":
        """Return None for a fact that is no outcome."""
        if fact.relation != relations.OUTCOME or not fact.confidence or fact.is_instruction:
            return None
        line, has_result, result = str(fact.value).partition("\n")
        try:
            labels = json.loads(line)
            state, sender, refs = labels["state"], labels["sender"], labels.get("refs", ())
            token, refs = str(labels.get("token", "")), tuple(map(str, refs))
        except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
            return None
        return cls(state, sender, token, refs, result if has_result else None)


@frozen
class Job:
    """A handoff or escalation, and all that has happened to it.

    Attributes:
        cluster: Its facts as they were sent.
        retraction: What ended its head, if anything has.
        ending: The fact that ended it, if it was completed, failed or cancelled.
        outcome: What that fact says.
        is_read: Whether its sender has acknowledged the reply.
        lease: Its latest lease, live or not.
        standing_heads: Its head if that stands, and any other that a retry has left beside it.
        version: How often it has changed, on a store that needs to count that.
    """

    cluster: Cluster
    retraction: Fact | None = None
    ending: Fact | None = None
    outcome: Outcome | None = None
    is_read: bool = False
    lease: Lease | None = None
    standing_heads: tuple[Fact, ...] = ()
    version: int = 0

    @property
    def head(self) -> Fact:
        return self.cluster.head

    @property
    def priority(self) -> relations.Priority:
        said = self.cluster.text(relations.ESCALATION) or self.head.priority or ""
        return next(
            (known for known in relations.PRIORITIES if known == said.strip().lower()), "medium"
        )

    @property
    def turn(self) -> str:
        """Sorts the most urgent first, and of equals the oldest."""
        return f"{relations.PRIORITIES.index(self.priority)}{self.head.timestamp}{self.head.id}"

    def state(self, now: str) -> State:
        if outcome := self.outcome:
            return next(state for state in OUTCOMES if state == outcome.state)
        if self.retraction is None:
            return self._unanswered(now)
        # An item that had run out stays so, whoever takes it out of the inbox afterwards.
        before = self._unanswered(self.retraction.timestamp)
        if not MOVES[before]:
            return before
        return "done" if may_answer(self.cluster, self.retraction.source) else "cancelled"

    def is_pending(self, now: str) -> bool:
        """Whether it belongs in its recipient's inbox."""
        return (
            self.cluster.is_whole and bool(MOVES[self.state(now)]) and not expired(self.head, now)
        )

    def is_reply(self, now: str) -> bool:
        """Whether its sender has yet to acknowledge how it ended. Acknowledged work sends none."""
        state = self.state(now)
        is_news = state in ("failed", "expired") or (state == "done" and self.ending is not None)
        is_news |= self.outcome is not None and self.outcome.is_forced
        return is_news and self.cluster.is_whole and not self.is_read

    def ended_at(self, now: str) -> str | None:
        """Return when it reached its final state, if it has."""
        state = self.state(now)
        if state == "expired":
            return self.head.valid_until
        if state == "failed" and self.lease and not self.ending:
            return self.lease.until
        return next((fact.timestamp for fact in (self.ending, self.retraction) if fact), None)

    def failure_by_lapses(self, now: str, source: str) -> Draft | None:
        """Return the outcome to record if the item has failed and only its lease shows that."""
        if self.ending or self.state(now) != "failed":
            return None
        outcome = Outcome("failed", self.head.source, LAPSED, result=LAPSED_REASON)
        return outcome.as_draft(self.head, source)

    def _unanswered(self, now: str) -> State:
        """A worker that holds an escalation may finish it, even past its time."""
        if self.lease and self.lease.until > now:
            return "claimed"
        if self.lease and self.lease.is_last:
            return "failed"
        return "expired" if expired(self.head, now) else "waiting"


def is_for_a_user(cluster: Cluster) -> bool:
    return any(name.startswith("user:") for name in cluster.recipients)


def may_answer(cluster: Cluster, source: str) -> bool:
    """A person answers through whichever agent serves them."""
    return source in cluster.recipients or is_for_a_user(cluster)


def names_cited_by(fact: Fact) -> list[str]:
    """Return the ids that a decision rests on, a handoff's ref names, or a result comes with."""
    if outcome := Outcome.of(fact):
        return list(outcome.refs)
    if fact.relation == relations.CONTEXT_REF and fact.confidence:
        return [referenced_id(str(fact.value))]
    cited = fact.derived_from if fact.relation == relations.DECISION and fact.confidence else ()
    return [str(name) for ref in cited if (name := ref.get("fact_id") or ref.get("hash"))]


def jobs_in(history: Iterable[Fact], leases: Mapping[str, Lease], now: str) -> list[Job]:
    """Return the items among facts, oldest first. `leases` go by the id of an item's head."""
    entities: dict[str, dict[str, Fact]] = defaultdict(dict)
    for fact in history:
        if fact.relation in relations.WORK:
            entities[fact.entity][fact.id] = fact
    found = [
        job
        for facts in entities.values()
        for job in _jobs_on(sorted(facts.values(), key=age), leases, now)
    ]
    return sorted(found, key=lambda job: (job.head.timestamp, job.head.id))


def _jobs_on(history: Sequence[Fact], leases: Mapping[str, Lease], now: str) -> list[Job]:
    stated = list({f.names[0]: f for f in reversed(history) if is_credible(f)}.values())[::-1]
    heads = [fact for fact in stated if fact.relation in relations.HEADS]
    retractions = [fact for fact in history if not fact.confidence]
    held = current(history, "") if retractions else stated
    # The parts of an escalation that has expired still say what it was.
    moment = "" if any(expired(head, now) for head in heads) else now
    parts = [f for f in held if f.relation not in relations.HEADS and not expired(f, moment)]
    standing = {fact.id for fact in held}
    # Of two heads from one sender, the newer counts, unless only the older still stands.
    heads.sort(key=lambda head: head.id in standing)
    newest = {(*c.head.triple, c.head.source): c for c in clusters([*parts, *heads])}
    return [
        _job(cluster, stated, retractions, [h for h in heads if h.id in standing], leases)
        for cluster in newest.values()
    ]


def _job(
    cluster: Cluster,
    stated: Sequence[Fact],
    retractions: Sequence[Fact],
    standing_heads: Sequence[Fact],
    leases: Mapping[str, Lease],
) -> Job:
    head, ending, said, is_read = cluster.head, None, None, False
    for fact in stated:
        outcome = Outcome.of(fact)
        if outcome is None or (outcome.sender, fact.scope) != (head.source, head.scope):
            continue
        is_senders = fact.source == head.source
        is_read = is_read or (outcome.state == READ and is_senders)
        is_allowed = (
            is_senders if outcome.state == "cancelled" else may_answer(cluster, fact.source)
        )
        is_allowed |= is_senders and (outcome.state, outcome.token) == ("failed", LAPSED)
        # Anybody can end an item by retracting its head, so this gives nobody a new right.
        is_allowed |= outcome.is_forced
        if ending is None and outcome.state in OUTCOMES and is_allowed:
            ending, said = fact, outcome
    standing = tuple(
        h for h in standing_heads if (h.triple, h.source) == (head.triple, head.source)
    )
    on_head = [] if standing else [fact for fact in retractions if fact.triple == head.triple]
    named = [fact for fact in on_head if retracted_name(fact) in head.names]
    retraction = next(iter(named or on_head), None)
    return Job(cluster, retraction, ending, said, is_read, leases.get(head.id), standing)
