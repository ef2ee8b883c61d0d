"""What the readers and writers need from a fact store."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from attrs import Factory, define, frozen

from .model import Draft, Fact


@frozen
class Query:
    entity: str
    relation: str | None = None
    scope: str | None = None


@define
class Reading:
    """Facts, each with the later ones on its triple that could end it, and what may be missing.

    `more` is set by a search that would return further candidates under a higher limit.
    """

    facts: list[Fact] = Factory(list)
    warnings: list[str] = Factory(list)
    more: bool = False


class FactStore(Protocol):
    def briefing(self, session: str, queries: Sequence[Query], recipient: str) -> Reading:
        """Answer `queries`, and add the recipient's pending clusters and what they refer to."""

    def read(
        self,
        session: str,
        queries: Sequence[Query] = (),
        ids: Sequence[str] = (),
        *,
        history: bool = True,
    ) -> Reading:
        """Answer `queries`, and add those of the facts `ids` that exist.

        Without `history`, the caller needs no more of `ids` than that they exist.
        """

    def search(
        self, session: str, query: str, scope: str, limit: int, relation: str | None = None
    ) -> Reading:
        """Return candidates for the best `limit` answers, unranked; of `relation` if given."""

    def append(self, session: str, drafts: Sequence[Draft]) -> list[Fact]:
        """Store the drafts, in any order. One that is already stored yields the old fact."""

    def atomic(self) -> AbstractContextManager[object]:
        """Make the calls inside one transaction, on a store that has transactions."""

    def describe(self, session: str) -> dict[str, Any]:
        """Return `kind`, `location`, and the `identity` and `permissions` that the store sees."""

    def close(self) -> None: ...
