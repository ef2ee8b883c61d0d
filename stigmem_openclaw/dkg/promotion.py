"""Share one item, and read what has been shared.

A node moves an asset when it shares it, so the item is shared from a new asset of its own and its
working copy stays where it is.
"""

from contextlib import suppress

from attrs import evolve, frozen

from .. import clock
from ..errors import OpenClawSharingError
from ..memory.classify import title_of
from ..memory.model import (
    ARTIFACT_PREFIX,
    DEFAULT_SPACE,
    Artifact,
    Provenance,
    Turn,
    artifact_id,
    may_leave,
)
from ..memory.records import Records
from ..storage import Storage
from . import rdf, reading, share_job, sparql, writing
from . import vocabulary as v
from .client import DkgClient
from .errors import DkgPublicGraphError, DkgRefusedError, DkgSharePendingError, DkgUnavailableError
from .graphs import outbox_graph, why_public
from .rdf import Triple
from .reading import Statements

# 10.0.0-rc.1 shares at most 512 KB at once.
_SHARE_BYTES = 480_000
# A share job gives up well within this time, and then its asset can go.
_JOB_SECONDS = 3_600
_FROM_PREFIX = "SELECT ?s ?p ?o WHERE { ?s ?p ?o FILTER(STRSTARTS(STR(?s), $prefix)) }"


@frozen
class Promotion:
    client: DkgClient
    storage: Storage

    def share(self, item: Artifact | Turn) -> str:
        """Return the URI that the node gave the shared asset."""
        graph = self.client.graph()
        batches = writing.batches(writing.shared_copy(item, graph), _SHARE_BYTES)
        self.client.ensure_graph(graph)
        if not self.client.settings.allow_public and (reason := why_public(self.client, graph)):
            raise DkgPublicGraphError(
                f"nothing was shared, as the context graph {graph} is not known to be private: "
                f"{reason}. To share all the same, set DKG_ALLOW_PUBLIC=true or allow_public"
            )
        return [self._share_batch(item, batch) for batch in batches][-1]

    def _share_batch(self, item: Artifact | Turn, triples: list[Triple]) -> str:
        graph = self.client.graph()
        asset = v.new_stage(self.client.settings.assertion_name)
        uri = self.client.create(graph, asset)
        outcome: str | None = "scrap"
        try:
            self.client.write(graph, asset, triples, before=lambda: self._stage(item, asset))
            self._stage(item, asset)
            outcome = None
            self._hand_over(item, asset, triples)
            outcome = "stage"
        except OpenClawSharingError as error:
            outcome = None if isinstance(error, DkgSharePendingError) else "scrap"
            raise
        finally:
            if outcome:
                self._release(item, asset, outcome)
        return uri

    def _release(self, item: Artifact | Turn, asset: str, role: str) -> None:
        """Have the asset discarded. A `stage` row stays, as a later batch or step can yet fail."""
        with self.storage.write(lock=item.space) as tx:
            role = role if Records(tx).find(item.space, item.id) else "scrap"
            graph = outbox_graph(self.client.settings)
            tx.outbox.record(item.space, item.id, graph, asset, role, due=0)

    def _stage(self, item: Artifact | Turn, asset: str) -> None:
        """Note the asset, so that a crash leaves no text that `forget` cannot find."""
        with self.storage.write(lock=item.space) as tx:
            current = Records(tx).find(item.space, item.id)
            if not (current and may_leave(current)):
                raise OpenClawSharingError(f"{item.id} was just erased or made confidential")
            graph = outbox_graph(self.client.settings)
            tx.outbox.record(
                item.space,
                item.id,
                graph,
                asset,
                "stage",
                due=tx.sql.now().timestamp() + _JOB_SECONDS,
            )

    def _hand_over(self, item: Artifact | Turn, asset: str, triples: list[Triple]) -> None:
        graph = self.client.graph()
        try:
            share_job.share(self.client, graph, asset)
        except DkgSharePendingError:
            with suppress(DkgRefusedError, DkgUnavailableError):
                arrived = shared_triples(self.client, graph, item.id)
                if rdf.statements(triples) <= rdf.statements(arrived):
                    return
            raise


def shared_triples(client: DkgClient, graph: str, prefix: str = "") -> list[Triple]:
    return client.triples(graph, sparql.bind(_FROM_PREFIX, {"prefix": prefix}), "shared")


def shared_items(client: DkgClient, prefix: str = "") -> list[Artifact]:
    """Return what is shared, newest first. Any peer writes here, so the unreadable is skipped."""
    graph = client.graph()
    said = Statements(shared_triples(client, graph, prefix) if client.has_graph(graph) else ())
    found = []
    for id_ in said.subjects(v.ARTIFACT):
        with suppress(ValueError):
            item = reading.artifact(said, id_)
            if artifact_id(item.content) == id_:
                found.append(evolve(item, space=DEFAULT_SPACE, shared_as=id_))
    for id_ in said.subjects(v.TURN):
        with suppress(ValueError):
            if not id_.startswith(ARTIFACT_PREFIX):
                found.append(_as_artifact(reading.turn(said, id_)))
    return sorted(found, key=lambda item: item.captured_at, reverse=True)


def _as_artifact(turn: Turn) -> Artifact:
    return Artifact(
        id=turn.id,
        content=turn.text,
        title=f"{turn.speaker}: {title_of(turn.text)}",
        type="chat",
        status="draft",
        sensitivity="internal",
        captured_at=clock.stamp(turn.at),
        modified_at=clock.stamp(turn.at),
        provenance=Provenance(source="chat", author=turn.speaker),
        shared_as=turn.id,
    )
