"""Finding old work on a node: each recipient has an edge for every cluster sent, and each done.
Each sender has one for every reply, and for each that it has read.

Edges are the only thing that the reference node pages correctly. Each has a relation of its own,
because facts that share one make the node record conflicts.
"""

from urllib.parse import quote, unquote

from ...facts.model import Draft, Value, digest
from ...formats.own_relations import DONE, SENT

SCOPE = "local"
_PREFIX = "x-openclaw:inbox:"


def entity_of(recipient: str) -> str:
    return _PREFIX + recipient


def recipient_of(edge: Draft) -> str:
    return edge.entity.removeprefix(_PREFIX)


def relation_of(kind: str, cluster: str) -> str:
    return kind + digest(cluster)[:16]


def edge(kind: str, recipient: str, head: Draft, source: str) -> Draft:
    """Return the edge of one kind for a cluster. A reply outlasts an escalation."""
    return Draft(
        entity=entity_of(recipient),
        relation=relation_of(kind, head.entity),
        value=Value("ref", f"urn:{kind}{quote(head.entity, safe=':')}"),
        source=source,
        scope=SCOPE,
        valid_until=head.valid_until if kind in (SENT, DONE) else None,
    )


def cluster_of(kind: str, target: str) -> str:
    return unquote(target.removeprefix(f"urn:{kind}"))
