"""Which context graph is used, and who can read what is shared in it."""

from typing import Any

from ..storage.outbox_table import OWN_GRAPH
from .client import DkgClient
from .routes import LEGACY
from .settings import DkgSettings

# Release 1.0 used these by default on every node, so strangers meet in their shared memory.
_COMMON_GRAPHS = ("stigmem-openclaw", "ccm-research")
_PRIVATE = ("private", 1)


def outbox_graph(settings: DkgSettings) -> str:
    """Return what an outbox row calls the configured graph. This needs no node."""
    return settings.context_graph or OWN_GRAPH


def former_graphs(settings: DkgSettings) -> tuple[str, ...]:
    """Return the graphs in which release 1.0 kept working copies under the same settings."""
    return () if settings.context_graph else _COMMON_GRAPHS


def why_public(client: DkgClient, graph: str) -> str | None:
    """Say why strangers may read what is shared in a graph, or None if they are known not to."""
    # Encryption came before the knowledge-assets routes, and no reply of a node tells of it.
    if client.routes() is LEGACY:
        return (
            "this build of the node is not known to encrypt shares, so any peer may read them, "
            "even in an invite-only graph"
        )
    listed = client.graphs()
    if graph in listed:
        return _why_open(listed[graph])
    # A graph that is yet to be created will be invite-only.
    lists_policies = any("accessPolicy" in row for row in listed.values())
    return None if lists_policies and not client.has_graph(graph) else _why_open({})


def _why_open(row: dict[str, Any]) -> str | None:
    if row.get("isSystem") or row.get("accessPolicy") in ("public", 0):
        return "the graph is open to any peer"
    if row.get("accessPolicy") in _PRIVATE:
        return None
    return "the node does not say what the graph's access policy is"
