"""Finding old work on a node: each recipient has an edge for every cluster sent, and each done.

Edges are the only thing that the reference node pages correctly. Each has a relation of its own,
because facts that share one make the node record conflicts.
"""

from urllib.parse import quote, unquote

from ...facts.model import Draft, Value, digest

SCOPE = "local"
_PREFIX = "x-openclaw:inbox:"


def entity_of(recipient: str) -> str:
    return _PREFIX + recipient


def edge(kind: str, recipient: str, head: Draft, source: str) -> Draft:
    """Return the edge of `kind`, `SENT` or `DONE`, for a cluster."""
    return Draft(
        entity=entity_of(recipient),
        relation=kind + digest(head.entity)[:16],
        value=Value("ref", f"urn:{kind}{quote(head.entity, safe=':')}"),
        source=source,
        scope=SCOPE,
        valid_until=head.valid_until,
    )


def cluster_of(kind: str, target: str) -> str:
    return unquote(target.removeprefix(f"urn:{kind}"))
