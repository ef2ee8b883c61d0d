"""Put what a node holds into the local database.

It changes nothing on the node, except to discard again what is forgotten or confidential here,
and to send again an item of which this database knows more.
"""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from attrs import asdict, evolve, field, frozen

from ..errors import OpenClawInputError, OpenClawNotFoundError
from ..formats import format_1
from ..memory.intake import Intake
from ..memory.mirror import Mirror
from ..memory.model import Artifact, Provenance, Turn, artifact_id, asset_digest
from ..memory.records import Records
from ..storage import Storage
from ..text import checks
from .client import DkgClient
from .graphs import outbox_graph
from .holdings import Holding, Holdings

# The existing tools count their limit in characters, of up to four bytes each.
_TEXT_BYTES = 4 * checks.CONTENT_BYTES


@frozen
class Pull:
    client: DkgClient
    storage: Storage
    mirror: Mirror
    intake: Intake
    warnings: list[str] = field(factory=list)

    def run(self, graphs: list[str]) -> dict[str, Any]:
        holdings = Holdings(self.client, self.warnings)
        for graph in graphs:
            if not holdings.has(graph):
                raise OpenClawNotFoundError(f"the DKG node has no context graph {graph!r}")
        # An item can be in several assets, and counts once.
        outcomes: dict[tuple[str, str], str] = {}
        for graph in graphs or holdings.graphs():
            for found in holdings.of(graph, ours=bool(graphs) or graph in holdings.homes()):
                wanted = []
                for holding in found:
                    if self._turn_away(holding):
                        outcomes.setdefault((holding.item.space, holding.item.id), "known")
                    else:
                        wanted.append(holding)
                for holding in self._in_order(self._cleaned(wanted)):
                    item = holding.item
                    kind = "turns" if isinstance(item, Turn) else "artifacts"
                    outcomes.setdefault(
                        (item.space, item.id), kind if self._store(holding) else "known"
                    )
        counts = {"artifacts": 0, "turns": 0, "known": 0} | Counter(outcomes.values())
        return {**counts, "warnings": self.warnings}

    def _cleaned(self, found: list[Holding]) -> list[Holding]:
        """Check and redact. That can change an artifact's id, and links to it follow."""
        kept, ids = [], {}
        for holding in found:
            item = holding.item
            try:
                clean = self._turn(item) if isinstance(item, Turn) else self._artifact(item)
            except ValueError as error:
                self.warnings.append(f"{item.id} in {holding.graph} was left out: {error}")
                continue
            ids[item.id] = clean.id
            kept.append(holding._replace(item=clean))
        return [holding._replace(item=_relinked(holding.item, ids)) for holding in kept]

    def _artifact(self, item: Artifact) -> Artifact:
        content, key = self.intake.text("content", item.content, _TEXT_BYTES), self.intake.key
        return evolve(
            format_1.upgrade_artifact(item),
            id=artifact_id(content),
            content=content,
            title=self.intake.text("title", item.title, _TEXT_BYTES, blank=True),
            space=key("space", item.space),
            provenance=self._provenance(item),
            conversations=tuple(key("conversation", name) for name in item.conversations),
            derived_from=tuple(key("id", id_) for id_ in item.derived_from),
        )

    def _provenance(self, item: Artifact) -> Provenance:
        """A detail that is past a limit here is dropped, so that its artifact is not."""
        checked = {}
        for name, detail in asdict(item.provenance).items():
            try:
                checked[name] = getattr(self.intake.provenance({name: detail}), name)
            except OpenClawInputError as error:
                self.warnings.append(f"{item.id} came without a part of its provenance: {error}")
        return Provenance(**checked)

    def _turn(self, turn: Turn) -> Turn:
        return evolve(
            turn,
            session_id=self.intake.key("conversation", turn.session_id),
            speaker=self.intake.text("speaker", turn.speaker, _TEXT_BYTES),
            text=self.intake.text("text", turn.text, _TEXT_BYTES, blank=True),
            space=self.intake.key("space", turn.space),
            data=None if turn.data is None else self.intake.data("data", turn.data),
        )

    def _in_order(self, found: list[Holding]) -> list[Holding]:
        """Order artifacts by age and turns by position. The node's own turns have only a time."""
        dated: list[tuple[str, Holding]] = []
        placed: list[tuple[Turn, Holding]] = []
        unplaced: dict[str, list[tuple[Turn, Holding]]] = {}
        for holding in found:
            if isinstance(item := holding.item, Artifact):
                dated.append((item.captured_at, holding))
            elif item.position >= 0:
                placed.append((item, holding))
            else:
                unplaced.setdefault(item.session_id, []).append((item, holding))
        for group in unplaced.values():
            group.sort(key=lambda pair: (pair[0].at, pair[1].asset))
            name = self._conversation(group[0][0], group[0][1].graph)
            placed += [
                (evolve(t, session_id=name, position=n), h) for n, (t, h) in enumerate(group)
            ]
        dated.sort(key=lambda pair: pair[0])
        placed.sort(key=lambda pair: (pair[0].position, pair[0].at, pair[0].id))
        return [h for _, h in dated] + [h._replace(item=turn) for turn, h in placed]

    def _conversation(self, turn: Turn, graph: str) -> str:
        """Two graphs can use one session id for different people, who must stay apart."""
        with self.storage.read() as tx:
            here = tx.turns.history(turn.space, turn.session_id)
            entries = [e for old in here for e in tx.outbox.entries(old.space, old.id)]
        taken = any(entry.role == "foreign" and entry.graph != graph for entry in entries)
        return f"{graph}/{turn.session_id}" if taken else turn.session_id

    def _turn_away(self, holding: Holding) -> bool:
        """Discard a working copy whose item is forgotten or confidential here, and say so.

        This comes before redaction, which can change the id by which the item is remembered.
        """
        item = holding.item
        with self.storage.read() as tx:
            if not (_is_own(holding) and Records(tx).is_withdrawn(item.space, item.id)):
                return False
        graph = self._outbox_graph(holding)
        with self.storage.write(lock=item.space) as tx:
            if Records(tx).is_withdrawn(item.space, item.id):
                tx.outbox.record(item.space, item.id, graph, holding.asset, "scrap", due=0)
        self.mirror.settle(item.space, [item.id])
        return True

    def _store(self, holding: Holding) -> bool:
        graph, asset, item = self._outbox_graph(holding), holding.asset, holding.item
        with self.storage.write(lock=item.space) as tx:
            records, entries = Records(tx, self.mirror), tx.outbox.entries(item.space, item.id)
            if entries and not records.find(item.space, item.id):
                # It was pulled or sent before, and has been forgotten since.
                return False
            if new := records.merge(item):
                tx.outbox.cancel(item.space, item.id)
            if new or not any((e.graph, e.asset) == (graph, asset) for e in entries):
                role = "copy" if _is_own(holding) else "foreign"
                tx.outbox.record(
                    item.space, item.id, graph, asset, role, finished_at=tx.sql.now().timestamp()
                )
                stored = None if new else records.find(item.space, item.id)
                if role == "copy" and stored and stored != item:
                    records.follow_in_outbox(stored)
            return new

    def _outbox_graph(self, holding: Holding) -> str:
        configured = _is_own(holding) and holding.graph == self.client.graph()
        return outbox_graph(self.client.settings) if configured else holding.graph


def _is_own(holding: Holding) -> bool:
    """Whether the asset is a working copy that this library wrote."""
    return holding.asset.endswith(asset_digest(holding.item.space, holding.item.id))


def _relinked(item: Artifact | Turn, ids: dict[str, str]) -> Artifact | Turn:
    def renamed(links: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted({ids.get(id_, id_) for id_ in links}))

    if isinstance(item, Turn):
        return item
    return evolve(item, derived_from=renamed(item.derived_from), quotes=renamed(item.quotes))
