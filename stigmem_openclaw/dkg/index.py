"""The asset that lists a graph's other assets, and those that were discarded for good."""

from collections.abc import Iterable
from contextlib import suppress

from . import rdf
from . import vocabulary as v
from .client import DkgClient
from .rdf import Triple
from .reading import Statements

_ANY_LINE = f"SELECT ?p WHERE {{ <{v.INDEX}> ?p ?o }} LIMIT 1"


class Index:
    """`listed` has the name of every asset ever deposited; `withdrawn` when some last went."""

    def __init__(self, triples: Iterable[Triple]) -> None:
        said = Statements(triples)
        self.listed = frozenset(said.all(v.INDEX, v.LISTED))
        self.withdrawn: dict[str, float] = {}
        for line in said.all(v.INDEX, v.WITHDRAWN):
            asset, _, at = line.partition(" ")
            with suppress(ValueError):
                self.withdrawn[asset] = max(float(at), self.withdrawn.get(asset, 0))


def add(client: DkgClient, graph: str, assets: Iterable[str]) -> None:
    lines = [Triple(v.INDEX, v.LISTED, rdf.literal(asset)) for asset in assets]
    client.write(graph, v.INDEX_ASSET, lines)


def withdraw(client: DkgClient, graph: str, asset: str, now: float) -> None:
    """Tell other machines that the node has not lost this asset, lest they send it again."""
    line = Triple(v.INDEX, v.WITHDRAWN, rdf.literal(f"{asset} {now}"))
    client.write(graph, v.INDEX_ASSET, [line])


def is_visible(client: DkgClient, graph: str) -> bool:
    """Whether SPARQL sees the index, and so the assets beside it.

    It does not on 10.0.2, nor on 10.0.0-rc.1 with the token of an agent other than the first.
    """
    return bool(client.query(graph, _ANY_LINE, "working"))
