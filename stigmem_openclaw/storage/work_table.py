"""Pending handoffs and escalations, a row for each of their recipients.

This is an index of the facts, and `FactTable` keeps it up to date.
"""

from collections.abc import Collection, Mapping

from ..facts import relations
from ..facts.clusters import Cluster, clusters
from ..facts.current import age
from ..facts.model import searchable_text
from ..text.scoring import Shelf, term_counts
from .dialect import name_digest
from .fact_rows import Condition, Numbered
from .term_entries import Entries, spelled
from .transactions import Transaction

# Sorts after every time.
_NEVER = "~"


class WorkTable:
    def __init__(self, tx: Transaction) -> None:
        self._sql = tx.sql

    def inbox(self, recipient: str, now: str) -> Condition:
        """Return a query, and its values, for the entities that wait for the recipient."""
        waiting = "SELECT entity FROM work WHERE recipient = ? AND until > ?"
        return waiting, name_digest(recipient), now

    def shelf(self, agent: str, scope: str, now: str) -> tuple[Shelf, dict[int, bytes]]:
        """Open the index of the work that an agent sent or was sent, with each row's entity."""
        select = "SELECT head, entity, TEXT_OF(terms) FROM work WHERE until > ? AND scope = ?"
        asked = [
            self._sql.run(f"{select} AND {party} = ?", now, scope, name_digest(agent))
            for party in ("recipient", "sender")
        ]
        found = {head: (entity, terms) for rows in asked for head, entity, terms in rows}
        entries = Entries([(head, terms) for head, (_, terms) in found.items()])
        return entries, {head: entity for head, (entity, _) in found.items()}

    def refresh(self, held: Mapping[str, Numbered], authors: Mapping[str, Collection[str]]) -> None:
        """Bring the rows of entities in line with the facts that stand on each.

        Only work whose sender is among an entity's `authors` is listed afresh. Anybody else can
        only have ended something, and has no right to write the sender's rows.
        """
        select = "SELECT head, terms FROM work WHERE entity = ?"
        listed = {entity: self._sql.run(select, name_digest(entity)) for entity in held}
        for entity, facts in held.items():
            rows = {fact.id: seq for seq, fact in facts.items()}
            whole = {
                rows[cluster.head.id]: cluster
                for cluster in clusters(sorted(facts.values(), key=age))
                if cluster.is_whole
            }
            kept = set()
            for head, terms in listed[entity].fetchall():
                if head in whole and whole[head].head.source not in authors[entity]:
                    kept.add(head)
                else:
                    self._sql.texts.wipe(terms)
                    gone = "DELETE FROM work WHERE entity = ? AND head = ?"
                    self._sql.run(gone, name_digest(entity), head)
            for head, cluster in whole.items():
                if head not in kept and self._sql.agent in (None, cluster.head.source):
                    self._list(head, cluster)

    def _list(self, seq: int, cluster: Cluster) -> None:
        head = cluster.head
        prose = (searchable_text(f) for f in cluster.parts if f.relation in relations.PROSE)
        terms = spelled(term_counts(" ".join(prose)))
        for recipient in cluster.recipients:
            self._sql.run(
                "INSERT INTO work (head, recipient, sender, entity, scope, until, terms)"
                " VALUES (?, ?, ?, ?, ?, ?, ?)",
                *(seq, name_digest(recipient), name_digest(head.source), name_digest(head.entity)),
                *(head.scope, head.valid_until or _NEVER, self._sql.texts.keep(terms)),
            )
