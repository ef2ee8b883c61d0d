"""Running a caller's own SPARQL on one view of the configured context graph."""

from collections.abc import Mapping

from ..errors import OpenClawInputError
from ..text import checks
from . import index, rdf, sparql
from . import vocabulary as v
from .client import DkgClient
from .index import Index
from .link import patiently
from .rdf import Triple
from .replies import Row
from .routes import LEGACY

# The node's layer behind each view.
VIEWS = {"working-memory": "working", "shared-working-memory": "shared", "published": "published"}


def run(
    client: DkgClient, query: str, view: str, values: Mapping[str, str | int]
) -> list[dict[str, str]]:
    """Bind `values` into the query as literals, and return its rows as plain text."""
    layer = VIEWS.get(checks.name("view", view))
    if layer is None:
        raise OpenClawInputError(f"view {view!r} is not one of {', '.join(VIEWS)}")
    graph, query = client.graph(), sparql.bind(query, values)
    if sparql.form_of(query) == "describe" and client.routes() is LEGACY:
        raise OpenClawInputError("this build of the node describes nothing: use CONSTRUCT")
    if layer == "working" and (assets := _hidden_assets(client, graph)):
        rows = sparql.as_asked(query, _run_here(sparql.in_each_asset(query), assets))
    else:
        rows = client.query(graph, query, layer)
    return [{name: rdf.value(term) for name, term in row.items()} for row in rows]


def _hidden_assets(client: DkgClient, graph: str) -> list[list[Triple]]:
    """Read the assets by name if the node hides them from SPARQL, and else return none."""
    if index.is_visible(client, graph):
        return []

    def read(asset: str) -> list[Triple]:
        return patiently(lambda: client.read(graph, asset))

    listed = Index(read(v.INDEX_ASSET)).listed
    if not listed and client.query(graph, sparql.ANYTHING, "working"):
        return []
    names = {*listed, v.INDEX_ASSET, v.TOOLS_ASSET, client.settings.assertion_name}
    return list(filter(None, map(read, sorted(names))))


def _run_here(query: str, assets: list[list[Triple]]) -> list[Row]:
    """Run a query on a store in memory, and return its rows as a node would."""
    library = rdf.require_library()
    store = library.Store()
    for number, triples in enumerate(assets):
        lines = "\n".join(map(rdf.line, triples))
        asset = library.NamedNode(f"urn:asset:{number}")
        store.load(lines, library.RdfFormat.N_TRIPLES, to_graph=asset, lenient=True)
    try:
        result = store.query(query)
    except SyntaxError as error:
        raise OpenClawInputError(f"the query is not valid SPARQL: {error}") from None
    if isinstance(result, library.QueryBoolean):
        return [{"result": str(bool(result)).lower()}]
    names: tuple[str, ...] = Triple._fields
    if isinstance(result, library.QuerySolutions):
        names = tuple(variable.value for variable in result.variables)
    return [
        {name: _term(term) for name, term in zip(names, row, strict=True) if term is not None}
        for row in result
    ]


def _term(term: object) -> str:
    """A node spells an IRI without its angle brackets."""
    text = str(term)
    return text[1:-1] if text.startswith("<") else text
