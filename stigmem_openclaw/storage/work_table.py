"""Pending handoffs and escalations, listed for each of their senders and recipients.

This is an index of the facts, and `FactTable` keeps it up to date.
"""

from collections.abc import Collection, Mapping

from ..facts import relations
from ..facts.clusters import clusters
from ..facts.current import age
from ..facts.model import Fact, searchable_text
from ..text.scoring import Shelf, term_counts
from .dialect import name_digest
from .transactions import Transaction

_SHELF = "work"
# Sorts after every time.
_NEVER = "~"
_PENDING = "FROM work WHERE party = ? AND until > ?"


class WorkTable:
    def __init__(self, tx: Transaction) -> None:
        self._sql = tx.sql

    def inbox(self, recipient: str, now: str) -> set[bytes]:
        """Return the digest of each entity that waits for the recipient."""
        rows = self._sql.run(f"SELECT entity {_PENDING} AND receives", name_digest(recipient), now)
        return {entity for (entity,) in rows}

    def shelf(self, agent: str, scope: str, now: str) -> tuple[Shelf, dict[int, bytes]]:
        """Open the index of the work that an agent sent or was sent, with each row's entity."""
        rows = self._sql.run(
            f"SELECT head, entity {_PENDING} AND scope = ?", name_digest(agent), now, scope
        )
        entities = {row[0]: row[1] for row in rows}
        return self._sql.terms.among(_SHELF, entities), entities

    def erase_terms(self, heads: Collection[int]) -> None:
        """Take erased work out of the term index. Ended work stays there, where nobody looks."""
        self._sql.terms.remove(_SHELF, heads)

    def refresh(self, entity: str, held: Mapping[int, Fact]) -> None:
        """List the work that an entity's standing facts make up, in place of what was listed."""
        digest = name_digest(entity)
        self._sql.run("DELETE FROM work WHERE entity = ?", digest)
        rows = {fact.id: seq for seq, fact in held.items()}
        for cluster in clusters(sorted(held.values(), key=age)):
            if not cluster.is_whole:
                continue
            head, recipients = cluster.head, cluster.recipients
            for party in {head.source, *recipients}:
                self._sql.run(
                    "INSERT INTO work (party, until, head, receives, entity, scope)"
                    " VALUES (?, ?, ?, ?, ?, ?)",
                    *(name_digest(party), head.valid_until or _NEVER, rows[head.id]),
                    *(party in recipients, digest, head.scope),
                )
            prose = (searchable_text(f) for f in cluster.parts if f.relation in relations.PROSE)
            self._sql.terms.remove(_SHELF, [rows[head.id]])
            self._sql.terms.add(_SHELF, rows[head.id], term_counts(" ".join(prose)), brief=True)
