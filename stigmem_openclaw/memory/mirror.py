"""What working memory needs from a node that keeps a copy of it."""

import sqlite3
from collections.abc import Callable
from typing import Any, Protocol

from .model import Artifact, Turn


class Mirror(Protocol):
    def queue(self, db: sqlite3.Connection, item: Artifact | Turn) -> None:
        """Note a new or changed item, inside the transaction that stores it. Never waits."""

    def withdraw(self, db: sqlite3.Connection, item: Artifact | Turn) -> str | None:
        """Note an erased item, inside that transaction. Describe a copy that remains, if any."""

    def share(self, item: Artifact | Turn) -> str:
        """Share exactly this item, which the caller has cleared for it, and return its URI."""

    def search_shared(self, query: str, limit: int) -> list[Artifact]:
        """Return what peers shared, best first; newest first for a blank query."""

    def get_shared(self, id_: str) -> Artifact | None: ...

    def flush(self) -> dict[str, Any]:
        """Drain the outbox now, and report what was sent and what is left."""

    def status(self) -> dict[str, Any]:
        """Report the node, the token and the backlog as JSON. An offline node is no error."""

    def pull(self, restore: Callable[[Artifact | Turn], bool]) -> dict[str, Any]:
        """Hand everything on the node to `restore`, which is true for a new item; count them."""

    def sparql(self, query: str, *, view: str) -> Any:
        """Run the caller's own query on `working-memory` or `shared-working-memory`."""

    def close(self) -> None: ...
