"""Find what a node holds for its own agent: our assets, and what the existing tools stored."""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple, TypeVar

from attrs import evolve, frozen

from ..memory.model import ARTIFACT_PREFIX, TURN_PREFIX, Artifact, Turn
from ..retries import outlast_quota
from . import rdf, reading
from . import vocabulary as v
from .client import DkgClient
from .errors import DkgRefusedError
from .promotion import shared_triples
from .rdf import Triple
from .reading import Statements
from .routes import LEGACY

T = TypeVar("T")

_OWN_ASSET = re.compile(r".+-[0-9a-f]{32}")
_FILE = re.compile(r"urn:dkg:file:(\w+:[0-9a-f]+)")
_TOOLS_ASSET = "artifacts"
_SUMMARY_LENGTH = 1_000
_RATE_LIMIT_SECONDS = 360
_ANYTHING = "SELECT ?s WHERE { ?s ?p ?o } LIMIT 1"
_NAMES = f"SELECT DISTINCT ?name WHERE {{ ?s <{v.DKG}assertionName> ?name }}"
_NODE_TURNS = f"SELECT ?s ?p ?o WHERE {{ ?s a <{v.TURN}> . ?s <{v.SOURCE_FILE}> ?file . ?s ?p ?o }}"


class Holding(NamedTuple):
    """`asset` is the name of the item's asset, or a turn's URI if the node chose the name."""

    graph: str
    asset: str
    item: Artifact | Turn


@frozen
class Holdings:
    """Peers' items are left out. `warnings` gains a line for all that could not be read."""

    client: DkgClient
    warnings: list[str]

    def graphs(self) -> list[str]:
        """Return the graphs that can hold something of this node's, the configured one first."""
        own = self.client.settings.context_graph
        # An old build lists its own graphs as not subscribed once it has restarted.
        every = self.client.routes() is LEGACY
        joined = {
            graph
            for graph, row in _patiently(self.client.graphs).items()
            if not row.get("isSystem") and (every or row.get("subscribed", True))
        }
        return ([own] if self.has(own) else []) + sorted(joined - {own})

    def has(self, graph: str) -> bool:
        """An old build takes writes to a graph that was never created, and does not list it."""
        if self.client.has_graph(graph):
            return True
        return self.client.routes() is LEGACY and any(
            self.client.query(graph, _ANYTHING, layer) for layer in ("working", "shared")
        )

    def of(self, graph: str, *, ours: bool) -> Iterator[Holding]:
        """With `ours`, include the assets of this library."""
        index = Statements(self._read(graph, v.INDEX_ASSET) if ours else ())
        listed = index.all(v.INDEX, v.LISTED)
        for asset in listed:
            yield from self._items(graph, asset, self._read(graph, asset))
        names = self._guarded(graph, lambda: self.client.query(graph, _NAMES, "working"))
        found = {rdf.value(row["name"]) for row in names if "name" in row}
        for asset in sorted(
            {*found, _TOOLS_ASSET, self.client.settings.assertion_name} - {*listed}
        ):
            if not _OWN_ASSET.fullmatch(asset):
                yield from self._tools_items(graph, asset)
            elif ours:
                yield from self._items(graph, asset, self._read(graph, asset))
        yield from self._node_turns(graph)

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

    def _node_turns(self, graph: str) -> Iterator[Holding]:
        """Yield the turns that langchain-dkg had the node write. Its older versions shared them."""
        me = {f"did:dkg:agent:{name}" for name in self.client.identity()}
        for layer in ("working", "shared"):
            fetch = partial(self.client.triples, graph, _NODE_TURNS, layer)
            said = Statements(self._guarded(graph, fetch))
            for uri in said.subjects(v.TURN):
                if layer == "shared" and me.isdisjoint(said.all(uri, f"{v.TURN_SCHEMA}agent")):
                    continue
                with self._reading(graph, uri):
                    turn = reading.turn(said, uri, self._whole_text(said, uri))
                    id_ = TURN_PREFIX + hashlib.sha256(uri.encode()).hexdigest()[:32]
                    shared_as = uri if layer == "shared" else None
                    yield Holding(graph, uri, evolve(turn, id=id_, shared_as=shared_as))

    def _whole_text(self, said: Statements, uri: str) -> str | None:
        """The graph has only the first 2,000 UTF-16 units of a turn, and a file has all of it."""
        summary = said.one(uri, f"{v.TURN_SCHEMA}description") or ""
        if len(summary) < _SUMMARY_LENGTH or not summary.endswith(("…", "...")):
            return None
        file = _FILE.fullmatch(said.one(uri, v.SOURCE_FILE) or "")
        text = _patiently(lambda: self.client.link.file(file[1])) if file else None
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
            return _patiently(fetch)
        except DkgRefusedError as error:
            self.warnings.append(f"a part of {graph} cannot be read: {error}")
            return []


def _patiently(fetch: Callable[[], T]) -> T:
    """A pull makes a request for each item, so it sits out a remote node's rate limit."""
    return outlast_quota(fetch, _RATE_LIMIT_SECONDS, usual_pause=60)
