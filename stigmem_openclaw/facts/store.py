"""What the rules for shared facts need from a store. SQL storage and a Stigmem node supply it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple, Protocol

from attrs import Factory, define, frozen

from ..forgotten import Forgotten
from . import relations
from .current import in_order
from .jobs import Job, Lease, State
from .model import Draft, Fact, Key
from .personal import Reader
from .revisions import Cited, in_force, project_of

if TYPE_CHECKING:
    from ..meaning.question import Question

# A boot reads about this many of the newest replies.
MOST_REPLIES = 1_000


@frozen
class Query:
    """The facts on one entity; of one relation or scope only, if that is given."""

    entity: str
    relation: str | None = None
    scope: str | None = None

    def matches(self, fact: Fact) -> bool:
        narrowed = self.relation in (None, fact.relation) and self.scope in (None, fact.scope)
        return narrowed and self.entity == fact.entity


@define
class Reading:
    """Facts, oldest first, and a warning for each reason why some may be missing."""

    facts: list[Fact] = Factory(list)
    warnings: list[str] = Factory(list)


def joined(readings: Sequence[Reading]) -> Reading:
    """Return all that several readings found, each fact once."""
    warnings = [warning for reading in readings for warning in reading.warnings]
    return Reading(in_order(fact for reading in readings for fact in reading.facts), warnings)


class Wanted(NamedTuple):
    """What a boot asks for.

    Attributes:
        recipients: Whose pending work.
        queries: Which current facts.
        sender: Whose replies, if anybody's.
        projects: Whose decisions.
        decisions: How many of their newest answers.
        as_of: A moment to answer for, in place of the present.
    """

    recipients: Sequence[str]
    queries: Sequence[Query] = ()
    sender: str | None = None
    projects: Sequence[str] = ()
    decisions: int = 0
    as_of: str | None = None


class FactListing(NamedTuple):
    """A page of the preferences, constraints and decisions in force. None stands for any."""

    kind: relations.FactKind | None
    entity: str | None
    project: str | None
    as_of: str | None
    limit: int
    offset: int

    def matches(self, fact: Fact) -> bool:
        kind = relations.kind_of(fact.relation)
        return (
            kind is not None
            and self.kind in (None, kind)
            and self.entity in (None, fact.entity)
            and self.project in (None, project_of(fact))
        )

    def page_of(self, newest_first: Iterable[Fact]) -> list[Fact]:
        """Take the page from facts that hold, and read no more of them than that needs."""
        listed = filter(self.matches, in_force(newest_first))
        return list(islice(listed, self.offset, self.offset + self.limit))


class WorkListing(NamedTuple):
    """A page of every agent's handoffs and escalations. None stands for any."""

    state: State | None
    to: str | None
    entity: str | None
    limit: int
    offset: int

    def matches(self, job: Job, now: str) -> bool:
        return (
            job.cluster.is_whole
            and self.state in (None, job.state(now))
            and self.to in (None, *job.cluster.recipients)
            and self.entity in (None, job.head.entity)
        )


class Briefing(NamedTuple):
    """At least what was wanted, at the time `now`: facts that hold, work, and what that cites."""

    now: str
    facts: list[Fact]
    jobs: list[Job]
    cited: Cited
    warnings: list[str]


class Past(NamedTuple):
    """Facts whether or not they hold, and the ids of those that do."""

    facts: list[Fact]
    holding: set[str]
    warnings: Sequence[str] = ()


@frozen
class Write:
    """Facts on one entity that readers see together or not at all.

    `head` is the fact that says what the write is, such as a handoff's recipient, and `parts` are
    the rest. With a `key`, the write happens at most once. A handoff or escalation without one is
    on an entity that is new.
    """

    head: Draft
    parts: Sequence[Draft] = ()
    key: Key | None = None


class Committed(NamedTuple):
    """The facts of a write, and whether this call stored them. None are left of an erased one."""

    facts: list[Fact]
    created: bool


class Precheck(NamedTuple):
    """The cited facts that exist, and whether the key's write was already made."""

    cited: list[Fact]
    is_repeat: bool


class FactTransaction(Protocol):
    """Reads, and the change that depends on them.

    In SQL nobody else changes the entity in between. A node has no such lock, so there only keyed
    writes, leases and outcomes are safe from rivals.
    """

    def now(self) -> datetime:
        """Return the present, by the store's own clock if it tells that."""

    def lock_entity_of(self, fact_id: str) -> None:
        """For a change that began with only a fact's id: keep others from its entity too."""

    def current(self, queries: Sequence[Query] = (), ids: Sequence[str] = ()) -> list[Fact]:
        """Return those that hold now, of the facts that `queries` match or `ids` name."""

    def history(self, query: Query) -> Reading:
        """Return every fact that matches, whether or not it still holds."""

    def precheck(self, ids: Sequence[str], key: Key | None = None) -> Precheck:
        """Look up the facts that a write will cite, ended ones too, and its key."""

    def decided_with(self, key: str) -> str | None:
        """Return the content id of the decision that was written with a key's name."""

    def commit(self, write: Write) -> Committed:
        """Store the write as new facts, unless its key was already used for it.

        Raises OpenClawWriteError if the key belongs to another payload.
        """

    def retract(
        self, facts: Sequence[Fact], source: str, replaced_by: Fact | None = None
    ) -> list[Fact]:
        """End facts that hold, and return the retractions."""

    def cited(self, ids: Sequence[str]) -> Cited:
        """Look up the facts that an item cites, and what they have become."""

    def jobs(self, entity: str) -> list[Job]:
        """Return the handoffs and escalations on an entity, ended ones too."""

    def waiting(self, recipient: str, projects: Sequence[str]) -> Iterator[Job]:
        """Yield in their turn at least the items that the recipient could claim for projects."""

    def set_lease(self, job: Job, lease: Lease) -> Lease | None:
        """Put a lease in place of the item's. Return None if the item has changed meanwhile."""

    def finish(self, job: Job, outcome: Draft) -> list[Fact] | None:
        """Record an outcome and close the item. Return None if it has changed meanwhile."""

    def close(self, job: Job, source: str) -> list[Fact]:
        """Take an item out of its inbox. Return the retraction of its head, unless it had one."""

    def mark_read(self, job: Job, mark: Draft) -> list[Fact]:
        """Record that the sender has acknowledged an item's reply."""

    def erase(self, facts: Sequence[Fact], source: str, *, dry_run: bool) -> Forgotten:
        """Remove facts for good. A store that cannot do so retracts them, and says what remains."""


class FactStore(Protocol):
    """Every method raises OpenClawStoreError when the store fails."""

    def stamp(self) -> str:
        """Return the present, by the store's own clock if it tells that."""

    def briefing(self, wanted: Wanted) -> Briefing:
        """Read all that a boot needs."""

    def sent(self, sender: str, limit: int | None) -> Briefing:
        """Read at least the newest `limit` items that an agent has sent."""

    def list_facts(self, wanted: FactListing) -> Reading:
        """Read a page of facts, which here come newest first."""

    def list_work(self, wanted: WorkListing) -> Briefing:
        """Read a page of items, newest first, with what their results cite."""

    def named(self, names: Sequence[str]) -> Reading:
        """Return the facts with these ids or content ids, ended ones too, but no erased one."""

    def citing(self, names: Sequence[str], limit: int) -> Reading:
        """Return the newest decisions, refs and outcomes that cite one of these ids."""

    def search(
        self,
        query: str,
        scopes: Sequence[str],
        reader: Reader,
        limit: int,
        as_of: str | None,
        question: "Question | None",
    ) -> Reading:
        """Return current facts among which are the reader's `limit` best answers, unranked.

        The text of pending work comes with the rest of its cluster, and a decision with the newest
        ones on its question.
        """

    def history(self, entity: str) -> Past:
        """Return every fact that was ever on an entity and is not erased, oldest first."""

    def log(
        self, since: str | None, source: str | None, limit: int, is_wanted: Callable[[Fact], bool]
    ) -> Past:
        """Return the newest facts that are wanted, newest first."""

    def watch(self, recipient: str) -> AbstractContextManager[Callable[[float], None]]:
        """Yield a function that pauses up to so many seconds, or until work may have come."""

    def transaction(
        self, entity: str | None, *, dry_run: bool = False
    ) -> AbstractContextManager[FactTransaction]:
        """Begin a change to `entity`, or to any, which is durable once the block ends well.

        A `dry_run` only reads, and takes no lock.
        """

    def scrub(self) -> Forgotten:
        """Clear erased text out of the store's log, and say if some has to stay for now."""
