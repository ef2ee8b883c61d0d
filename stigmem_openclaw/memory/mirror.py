"""What working memory needs from a node that keeps a copy of it."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, Protocol

from ..storage import Transaction
from .intake import Intake
from .model import Artifact, Turn

View = Literal["working-memory", "shared-working-memory", "published"]


class Mirror(Protocol):
    def queue(self, tx: Transaction, item: Artifact | Turn) -> None:
        """Note a new or changed item, inside the transaction that stores it. Never waits."""

    def wake(self) -> None:
        """Have the outbox drained soon, in the background."""

    def settle(self, space: str, ids: Iterable[str]) -> None:
        """Send what the outbox has for these items now. What fails stays there quietly."""

    def graph(self) -> str | None:
        """Return the context graph's id, or None if only the node knows it and is slow to say."""

    def share(self, item: Artifact | Turn) -> str:
        """Share exactly this item, which the caller has cleared for it, and return its URI."""

    def all_shared(self) -> list[Artifact]:
        """Return what peers shared, newest first."""

    def get_shared(self, id_: str) -> Artifact | None: ...

    def flush(self) -> dict[str, Any]:
        """Drain the outbox now, repeat what the node has lost, and report what is left.

        The keys are `sent`, `pending`, `set_aside` and `error`, which says why it stopped early.
        """

    def status(self) -> dict[str, Any]:
        """Report the node, the token and the backlog as JSON. An offline node is no error."""

    def pull(self, intake: Intake, graphs: list[str]) -> dict[str, Any]:
        """Store everything that the node holds, each item in its own space, and count them."""

    def sparql(
        self, query: str, *, view: str, values: Mapping[str, str | int]
    ) -> list[dict[str, str]]:
        """Run a caller's query on one `View` of the node."""

    def close(self) -> None: ...
