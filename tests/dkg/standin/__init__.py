"""A DKG node for tests: loopback HTTP over real SPARQL.

    with StandIn("legacy") as node:
        node.url, node.token

The modes are "legacy" (10.0.0-rc.1, faults included), "current" (the knowledge-assets routes) and
"blind" (as "current", but SPARQL sees no Working Memory, as is reported of 10.0.2).
"""

from .server import MODES, StandIn

__all__ = ["MODES", "StandIn"]
