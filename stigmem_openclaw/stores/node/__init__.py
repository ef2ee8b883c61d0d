"""Facts on a Stigmem node, and every workaround that it needs.

The node has no transactions, no compare-and-set and no delete. It keeps one fact for each content
id, rewrites text as it is read, and returns at most 500 rows for a query.
"""

from collections.abc import Sequence

from ...endpoint import Endpoint
from .client import Client
from .node_store import NodeStore


def open_node(endpoint: Endpoint, spellings: Sequence[str], session_id: str) -> NodeStore:
    """`spellings` are the ways in which writers may name this agent; the first is its own."""
    return NodeStore(Client(endpoint, spellings, session_id), spellings[0])
