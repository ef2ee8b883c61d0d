"""Erasing items, conversations and spaces, and naming the copies that are left."""

from collections.abc import Collection, Iterable, Iterator
from typing import TypeVar

from ..forgotten import Forgotten
from ..storage import Transaction
from ..storage.outbox_table import Entry
from ..storage.transactions import Placed, page
from .kinds import is_automatic, is_rule
from .model import OWN_NAMESPACES, SYNTHESIS, Artifact, Selection, Turn
from .records import Records
from .space import Space

Item = TypeVar("Item", Artifact, Turn)
_PRUNED_AT_ONCE = 100


def forget(space: Space, id_: str) -> Forgotten:
    """Erase one artifact or turn, with all that quotes it."""
    eraser = Eraser(space)
    with space.writing() as records:
        item = space.own(records, id_)
        gone = eraser.erase(records.tx, [item])
        if isinstance(item, Artifact):
            eraser.remains += _kept_elsewhere(records.tx, item, gone)
    return eraser.finish()


def forget_history(space: Space, conversation: str) -> Forgotten:
    """Erase every turn of a conversation."""
    eraser = Eraser(space)
    space.storage.write_in_slices(
        lambda tx: eraser.erase_some(tx, tx.turns.of_conversation(space.name, conversation)),
        lock=space.name,
    )
    return eraser.finish()


def erase_space(space: Space) -> Forgotten:
    """Erase all that a space holds, and in the transaction that finds it empty, its name."""
    eraser, name = Eraser(space), space.name

    def step(tx: Transaction) -> bool:
        if eraser.erase_some(tx, tx.artifacts.of_space(name)) or eraser.erase_some(
            tx, tx.turns.of_space(name)
        ):
            return True
        documents = [
            (row.item.namespace, row.item.key) for row in page(tx.documents.of_space(name))
        ]
        tx.sql.owe_scrub()
        if documents:
            tx.documents.delete(name, documents)
            eraser.documents += [
                "/".join((*labels, key))
                for labels, key in documents
                if labels not in OWN_NAMESPACES
            ]
        else:
            tx.spaces.delete(name)
        return bool(documents)

    space.storage.write_in_slices(step, lock=name)
    return eraser.finish()


def prune(space: Space, before: str, *, rules: bool, dry_run: bool) -> Forgotten:
    """Erase the automatic captures that have not changed since a time, and nothing with them."""
    eraser = Eraser(space)
    with space.storage.read() as tx:
        rows = tx.artifacts.rows_until(space.name, before)

    def step(tx: Transaction) -> bool:
        some = rows[:_PRUNED_AT_ONCE]
        del rows[:_PRUNED_AT_ONCE]
        # Each is judged in the transaction that erases it, since it may just have been saved.
        stale = [
            artifact
            for artifact in tx.artifacts.at(some, dict.fromkeys(some, 0))
            if artifact.space == space.name
            and artifact.modified_at <= before
            and is_automatic(artifact)
            and (rules or not is_rule(artifact))
            and not may_be_shared(tx, artifact)
        ]
        (eraser.count if dry_run else eraser.delete)(tx, stale)
        return bool(rows)

    if dry_run:
        while rows:
            with space.storage.read() as tx:
                step(tx)
        return eraser.account()
    space.storage.write_in_slices(step, lock=space.name)
    return eraser.finish()


class Eraser:
    """Erases items of one space, in one transaction or several, and keeps the account."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._ids: list[str] = []
        self._was_shared = False
        self.documents: list[str] = []
        self.remains: list[str] = []

    def erase_some(self, tx: Transaction, rows: Iterable[Placed[Item]]) -> bool:
        """Erase a page of the rows, and return whether there were any."""
        return bool(self.erase(tx, [row.item for row in page(rows)]))

    def erase(self, tx: Transaction, items: list[Artifact | Turn]) -> list[Artifact | Turn]:
        """Delete the items and all that quotes them, and return everything that went."""
        name, doomed = self._space.name, {}
        for item in items:
            if item.id not in doomed:
                doomed[item.id] = item
                items += tx.artifacts.newest(name, Selection(quotes=item.id, retired=True))
        self.delete(tx, doomed.values())
        return list(doomed.values())

    def delete(self, tx: Transaction, items: Collection[Artifact | Turn]) -> None:
        """Delete exactly these items."""
        name = self._space.name
        self.count(tx, items)
        for item in items:
            tx.outbox.withdraw(name, item.id)
        tx.artifacts.delete(name, [item for item in items if isinstance(item, Artifact)])
        tx.turns.delete(name, [item for item in items if isinstance(item, Turn)])
        if items:
            tx.sql.owe_scrub()

    def count(self, tx: Transaction, items: Iterable[Artifact | Turn]) -> None:
        """Enter items in the account, with their copies."""
        for item in items:
            self._note_copies(tx, item)
            self._ids.append(item.id)

    def account(self, *more_copies: str) -> Forgotten:
        remains = tuple(dict.fromkeys([*self.remains, *more_copies]))
        return Forgotten((*self._ids, *self.documents), remains, self._was_shared)

    def finish(self) -> Forgotten:
        """Scrub the log, have the DKG node discard its copies, and name those that stay."""
        space = self._space
        in_log = space.storage.dialect.scrub()
        if space.mirror:
            space.mirror.settle(space.name, self._ids)
        with space.storage.read() as tx:
            entries = [entry for id_ in self._ids for entry in tx.outbox.entries(space.name, id_)]
        on_node = [_on_node(entry) for entry in entries if entry.role != "gone"]
        return self.account(*on_node, *in_log)

    def _note_copies(self, tx: Transaction, item: Artifact | Turn) -> None:
        if isinstance(item, Artifact):
            self.remains += [f"daily note: {path}" for path in item.daily_notes]
        if item.shared_as:
            self.remains.append(f"shared copy: {item.shared_as}")
        elif may_be_shared(tx, item):
            self.remains.append(f"shared copy of {item.id}, if an earlier share went through")
        else:
            return
        self._was_shared = True


def may_be_shared(tx: Transaction, item: Artifact | Turn) -> bool:
    """Whether somebody set out to share the item. Even a failed attempt can leave a copy."""
    return tx.spaces.was_offered(item.space, item.id) or any(
        entry.role == "stage" for entry in tx.outbox.entries(item.space, item.id)
    )


def _on_node(entry: Entry) -> str:
    graph = entry.graph or "the node's own graph"
    why = "which another tool wrote" if entry.role == "foreign" else "until the outbox drains"
    return f"DKG asset {entry.asset} in {graph}, {why}"


def _kept_elsewhere(
    tx: Transaction, erased: Artifact, gone: list[Artifact | Turn]
) -> Iterator[str]:
    """Name the linked artifacts that still have some of an erased one's text."""
    for item in gone:
        # A synthesis that went with one of its parts took nothing of the other parts with it.
        if isinstance(item, Artifact) and (item is erased or item.type != SYNTHESIS):
            for other in _neighbours(tx, item):
                if other.id in item.quotes or item.content in other.content:
                    yield f"artifact {other.id}, which has the text of {item.id}"
    parts, seen = [erased], {erased.id}
    for part in filter(_is_answer, parts):
        for other in filter(_is_answer, _neighbours(tx, part)):
            if other.id not in seen:
                seen.add(other.id)
                parts.append(other)
                yield f"artifact {other.id}, which is another part of the same answer"


def _neighbours(tx: Transaction, artifact: Artifact) -> list[Artifact]:
    """Return what an artifact derives from, and what derives from it."""
    records = Records(tx)
    found = (
        records.find(artifact.space, id_) for id_ in {*artifact.derived_from, *artifact.quotes}
    )
    parents = sorted((item for item in found if isinstance(item, Artifact)), key=lambda a: a.id)
    children = Selection(derived_from=artifact.id, retired=True)
    return parents + tx.artifacts.newest(artifact.space, children)


def _is_answer(artifact: Artifact) -> bool:
    """Hosts store a long answer in parts, each derived from the one before."""
    return artifact.type == "chat" and artifact.provenance.source == "chat"
