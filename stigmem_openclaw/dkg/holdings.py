"""Find what a node holds for its own agent: our assets, and what the existing tools stored."""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple, TypeVar

from attrs import evolve, frozen

from ..memory.model import ARTIFACT_PREFIX, TURN_PREFIX, Artifact, Turn
from . import rdf, reading, sparql
from . import vocabulary as v
from .client import DkgClient
from .errors import DkgRefusedError
from .graphs import former_graphs
from .index import Index
from .link import patiently
from .promotion import shared_triples
from .rdf import Triple
from .reading import Statements
from .routes import LEGACY

T = TypeVar("T")

_OWN_ASSET = re.compile(r".+-[0-9a-f]{32}")
_FILE = re.compile(r"urn:dkg:file:(\w+:[0-9a-f]+)")
_TURN_PLACE = re.compile(
    r"(?:(?P<sub_graph>[^/]+)/)?(?:_shared_memory|assertion/(?P<agent>[^/]+)/[^/]+)"
)
_LAYERS = ("working", "shared")
_SUMMARY_LENGTH = 1_000
_NAMES = f"SELECT DISTINCT ?name WHERE {{ ?s <{v.DKG}assertionName> ?name }}"
_NODE_TURNS = f"SELECT ?s ?p ?o WHERE {{ ?s a <{v.TURN}> . ?s <{v.SOURCE_FILE}> ?file . ?s ?p ?o }}"


class Holding(NamedTuple):
    """`asset` is the name of the item's asset, or a turn's URI if the node chose the name.

    For a turn in a sub-graph, `graph` ends in a slash and the sub-graph's name.
    """

    graph: str
    asset: str
    item: Artifact | Turn


@frozen
class Holdings:
    """Peers' items are left out. `warnings` gains a line for all that could not be read."""

    client: DkgClient
    warnings: list[str]

    def homes(self) -> list[str]:
        """Return the graphs in which this library's assets are looked for unasked."""
        return [self.client.graph(), *former_graphs(self.client.settings)]

    def graphs(self) -> list[str]:
        """Return the graphs that can hold something of this node's, the `homes` first."""
        # An old build lists its own graphs as not subscribed once it has restarted.
        every = self.client.routes() is LEGACY
        joined = {
            graph
            for graph, row in patiently(self.client.graphs).items()
            if not row.get("isSystem") and (every or row.get("subscribed", True))
        }
        return [*filter(self.has, self.homes()), *sorted(joined - {*self.homes()})]

    def has(self, graph: str) -> bool:
        """An old build takes writes to a graph that was never created, and does not list it."""
        if self.client.has_graph(graph):
            return True
        look = partial(self.client.query, graph, sparql.ANYTHING)
        return self.client.routes() is LEGACY and bool(
            any(self._guarded(graph, partial(look, layer)) for layer in _LAYERS)
            or self._read(graph, v.INDEX_ASSET)
            or self._turn_places(graph)
        )

    def of(self, graph: str, *, ours: bool) -> Iterator[list[Holding]]:
        """Yield what the graph holds, and then what each of its sub-graphs does.

        With `ours`, include the assets of this library.
        """
        yield [*self._assets(graph, ours=ours), *self._node_turns(graph)]
        for sub_graph, has_our_turns in sorted(self._sub_graphs(graph).items()):
            turns = list(self._node_turns(graph, sub_graph))
            if has_our_turns and not turns:
                self.warnings.append(f"the node does not show the turns in {graph}/{sub_graph}")
            yield turns

    def _assets(self, graph: str, *, ours: bool) -> Iterator[Holding]:
        listed = Index(self._read(graph, v.INDEX_ASSET) if ours else ()).listed
        for asset in sorted(listed):
            yield from self._items(graph, asset, self._read(graph, asset))
        names = self._guarded(graph, lambda: self.client.query(graph, _NAMES, "working"))
        found = {rdf.value(row["name"]) for row in names if "name" in row}
        for asset in sorted({*found, v.TOOLS_ASSET, self.client.settings.assertion_name} - listed):
            if not _OWN_ASSET.fullmatch(asset):
                yield from self._tools_items(graph, asset)
            elif ours:
                yield from self._items(graph, asset, self._read(graph, asset))

    def _sub_graphs(self, graph: str) -> dict[str, bool]:
        """Name the sub-graphs, each with whether it is known to have private turns of ours.

        An old build takes a turn for a sub-graph that was never registered, and does not list it.
        """
        if self.client.routes() is not LEGACY:
            return dict.fromkeys(self._guarded(graph, lambda: self.client.sub_graphs(graph)), False)
        places, me = self._turn_places(graph), self.client.identity().address
        for agent in sorted({place["agent"] for place in places} - {None, me}):
            self.warnings.append(f"the turns of the agent {agent} in {graph} need its own token")
        ours = {place["sub_graph"] for place in places if place["agent"] == me}
        return {name: name in ours for place in places if (name := place["sub_graph"])}

    def _turn_places(self, graph: str) -> list[re.Match[str]]:
        paths = self._guarded(graph, lambda: self.client.turn_places(graph))
        return list(filter(None, map(_TURN_PLACE.fullmatch, paths)))

    def _tools_items(self, graph: str, asset: str) -> Iterator[Holding]:
        """Sharing moved these tools' triples out of their asset, so fetch those back."""
        held = self._read(graph, asset)
        moved = set(self._guarded(graph, lambda: self.client.promoted_subjects(graph, asset)))
        mine = moved | {triple.subject.removesuffix("/provenance") for triple in held}
        shared = self._guarded(graph, lambda: shared_triples(self.client, graph)) if mine else []
        shared = [t for t in shared if t.subject.removesuffix("/provenance") in mine]
        public = {triple.subject for triple in shared}
        for holding in self._items(graph, asset, held + shared):
            id_ = holding.item.id
            yield holding._replace(
                item=evolve(holding.item, shared_as=id_ if id_ in public else None)
            )

    def _items(self, graph: str, asset: str, triples: list[Triple]) -> Iterator[Holding]:
        said = Statements(triples)
        # An old build leaves a text behind when it shares the rest, which later expires.
        texts = {
            subject
            for subject, predicate, _ in triples
            if predicate == f"{v.SCHEMA}text" and subject.startswith(ARTIFACT_PREFIX)
        }
        turns = said.subjects(v.TURN)
        for id_ in sorted({*said.subjects(v.ARTIFACT), *texts, *turns}):
            with self._reading(graph, id_):
                yield Holding(
                    graph, asset, (reading.turn if id_ in turns else reading.artifact)(said, id_)
                )

    def _node_turns(self, graph: str, sub_graph: str = "") -> Iterator[Holding]:
        """Yield the turns that langchain-dkg had the node write. Its older versions shared them."""
        me = {f"did:dkg:agent:{name}" for name in self.client.identity()}
        place = f"{graph}/{sub_graph}" if sub_graph else graph
        for layer in _LAYERS:
            fetch = partial(self.client.triples, graph, _NODE_TURNS, layer, sub_graph)
            said = Statements(self._guarded(place, fetch))
            for uri in said.subjects(v.TURN):
                if layer == "shared" and me.isdisjoint(said.all(uri, f"{v.TURN_SCHEMA}agent")):
                    continue
                with self._reading(place, uri):
                    turn = reading.turn(said, uri, self._whole_text(said, uri))
                    id_ = TURN_PREFIX + hashlib.sha256(uri.encode()).hexdigest()[:32]
                    shared_as = uri if layer == "shared" else None
                    yield Holding(place, uri, evolve(turn, id=id_, shared_as=shared_as))

    def _whole_text(self, said: Statements, uri: str) -> str | None:
        """The graph has only the first 2,000 UTF-16 units of a turn, and a file has all of it."""
        summary = said.one(uri, f"{v.TURN_SCHEMA}description") or ""
        if len(summary) < _SUMMARY_LENGTH or not summary.endswith(("…", "...")):
            return None
        file = _FILE.fullmatch(said.one(uri, v.SOURCE_FILE) or "")
        text = patiently(lambda: self.client.link.file(file[1])) if file else None
        if text is None:
            self.warnings.append(f"the node has only the start of {uri}")
        return text

    @contextmanager
    def _reading(self, graph: str, id_: str) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            self.warnings.append(f"{id_} in {graph} cannot be read: {error}")

    def _read(self, graph: str, asset: str) -> list[Triple]:
        return self._guarded(graph, lambda: self.client.read(graph, asset))

    def _guarded(self, graph: str, fetch: Callable[[], list[T]]) -> list[T]:
        try:
            return patiently(fetch)
        except DkgRefusedError as error:
            self.warnings.append(f"a part of {graph} cannot be read: {error}")
            return []
