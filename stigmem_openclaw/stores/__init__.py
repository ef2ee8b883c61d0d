"""The stores of shared facts and promoted artifacts. Each keeps its own quirks to itself."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Protocol

from ..facts.store import FactStore

if TYPE_CHECKING:
    from ..memory.sharing import TeamStore
    from ..storage import Storage

# Takes a phase, how many records it has done, and their total if that is known.
Progress = Callable[[str, int, int | None], object]


class Store(FactStore, Protocol):
    """One agent's access to a store."""

    def in_session(self, session_id: str) -> FactStore:
        """Return this store for calls that belong to another session."""

    def team(self) -> "TeamStore":
        """Return the part of it that holds promoted artifacts."""

    def sending(self, private: "Storage") -> "Storage":
        """Return where an export finds its shared records, given where working memory is."""

    def receiving(
        self, counts: dict[str, int], progress: Progress
    ) -> "AbstractContextManager[Storage]":
        """Yield where an import puts its shared records. A store may add figures to `counts`."""

    def describe(self) -> dict[str, Any]:
        """Return `kind`, `location`, and the `identity` and `permissions` that the store sees."""

    def close(self) -> None: ...
