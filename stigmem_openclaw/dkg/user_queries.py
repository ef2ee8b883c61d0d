"""Running a caller's own SPARQL on one view of the configured context graph."""

from collections.abc import Mapping

from ..errors import OpenClawInputError
from ..text import checks
from . import rdf, sparql
from .client import DkgClient

# The node's layer behind each view.
VIEWS = {"working-memory": "working", "shared-working-memory": "shared", "published": "published"}


def run(
    client: DkgClient, query: str, view: str, values: Mapping[str, str | int]
) -> list[dict[str, str]]:
    """Bind `values` into the query as literals, and return its rows as plain text."""
    layer = VIEWS.get(checks.name("view", view))
    if layer is None:
        raise OpenClawInputError(f"view {view!r} is not one of {', '.join(VIEWS)}")
    rows = client.query(client.settings.context_graph, sparql.bind(query, values), layer)
    return [{name: rdf.value(term) for name, term in row.items()} for row in rows]
