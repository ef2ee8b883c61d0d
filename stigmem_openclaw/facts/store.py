"""What the rules for shared facts need from a store. SQL storage and a Stigmem node supply it."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from typing import NamedTuple, Protocol

from attrs import Factory, define, frozen

from ..forgotten import Forgotten
from .current import age
from .model import Draft, Fact, Key
from .personal import Reader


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
    facts = {fact.id: fact for reading in readings for fact in reading.facts}
    warnings = [warning for reading in readings for warning in reading.warnings]
    return Reading(sorted(facts.values(), key=age), warnings)


@frozen
class Write:
    """Facts on one entity that readers see together or not at all.

    `head` is the fact that says what the write is, such as a handoff's recipient, and `parts` are
    the rest. With a `key`, the write happens at most once.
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
    writes are safe from rivals.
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

    def commit(self, write: Write) -> Committed:
        """Store the write as new facts, unless its key was already used for it.

        Raises OpenClawWriteError if the key belongs to another payload.
        """

    def retract(self, facts: Sequence[Fact], source: str) -> list[Fact]:
        """End facts that hold, and return the retractions."""

    def acknowledge(self, heads: Sequence[Fact], recipient: str) -> list[Fact]:
        """Take work out of an inbox. Return a retraction for each head that was not yet ended."""

    def erase(self, facts: Sequence[Fact], source: str, *, dry_run: bool) -> Forgotten:
        """Remove facts for good. A store that cannot do so retracts them, and says what remains."""


class FactStore(Protocol):
    """Every method raises OpenClawStoreError when the store fails."""

    def briefing(self, queries: Sequence[Query], recipient: str) -> Reading:
        """Return the current facts that match, the recipient's pending work, and what it cites."""

    def search(self, query: str, scopes: Sequence[str], reader: Reader, limit: int) -> Reading:
        """Return current facts among which are the reader's `limit` best answers, unranked.

        The text of pending work comes with the rest of its cluster.
        """

    def transaction(
        self, entity: str, *, dry_run: bool = False
    ) -> AbstractContextManager[FactTransaction]:
        """Begin a change to `entity`, which is durable once the block ends without an error.

        A `dry_run` only reads, and takes no lock.
        """

    def scrub(self) -> Forgotten:
        """Clear erased text out of the store's log, and say if some has to stay for now."""
