"""The calls that talk to a DKG node."""

from collections.abc import Iterable, Mapping
from typing import Any

from ...errors import (
    OpenClawConfigError,
)
from ...text import checks
from ..mirror import Mirror, View
from .base import SpaceCalls


class DkgCalls(SpaceCalls):
    def flush(self) -> dict[str, Any]:
        """Send the DKG node all that it is owed, now.

        It also compares with what the node holds, and repeats the deposits and discards that a
        restart of the node has undone.

        Returns:
            `sent`, `pending`, `set_aside`, and the `error` that stopped it. Empty without a node.
        """
        return self._space.mirror.flush() if self._space.mirror else {}

    def node_status(self) -> dict[str, Any] | None:
        """Check on the DKG node. One that is offline is no error.

        Returns:
            Its version, whether it takes the token, whether strangers may read what is promoted
            (`public`) and why, and the backlog. None without a node.
        """
        return self._space.mirror.status() if self._space.mirror else None

    def pull(self, *, graphs: Iterable[str] = ()) -> dict[str, Any]:
        """Bring in what the DKG node holds, each item into its own space.

        Args:
            graphs: Only these context graphs.

        Returns:
            How many `artifacts` and `turns` were new, how many `known`, and `warnings`.

        Raises:
            OpenClawConfigError: No DKG node is configured.
            OpenClawNotFoundError: The node has no such graph.
            OpenClawSharingError: This space has no access to shared memory.
        """
        return self._dkg().pull(self._space.intake, checks.items("graphs", graphs))

    def sparql(
        self,
        query: str,
        *,
        view: View = "working-memory",
        values: Mapping[str, str | int] | None = None,
    ) -> list[dict[str, str]]:
        """Run your own query on the DKG node, which holds every space.

        Args:
            query: A SPARQL query.
            view: The layer of the context graph to read.
            values: A literal for each `$name` in the query. Pass users' text this way.

        Returns:
            A mapping from variables to values for each row.

        Raises:
            OpenClawConfigError: No DKG node is configured.
            OpenClawInputError: The query is an update, or has GRAPH, FROM, SERVICE or a sub-SELECT.
            OpenClawSharingError: This space has no access to shared memory.
        """
        return self._dkg().sparql(query, view=view, values=values or {})

    def _dkg(self) -> Mirror:
        mirror = self._shared().mirror
        if mirror is None:
            raise OpenClawConfigError("no DKG node is configured: set DKG_DAEMON_URL")
        return mirror
