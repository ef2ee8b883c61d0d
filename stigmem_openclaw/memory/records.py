"""Storing and changing items, with the rules that reach from one item to others."""

from collections.abc import Iterable
from datetime import timedelta

from attrs import evolve, frozen

from .. import clock
from ..storage import Transaction
from .kinds import is_automatic, is_rule
from .mirror import Mirror
from .model import (
    RETIRED,
    SYNTHESIS,
    TURN_PREFIX,
    Artifact,
    Selection,
    StatusChange,
    Turn,
    is_ingested,
    may_leave,
    most_sensitive,
)


@frozen
class Records:
    """The artifacts and turns of every space, inside the transaction `tx`."""

    tx: Transaction
    mirror: Mirror | None = None

    def find(self, space: str, id_: str) -> Artifact | Turn | None:
        table = self.tx.turns if id_.startswith(TURN_PREFIX) else self.tx.artifacts
        return table.get(space, id_)

    def is_withdrawn(self, space: str, id_: str) -> bool:
        """Whether no DKG node should hold the item: it is confidential, or was forgotten."""
        item = self.find(space, id_)
        return not may_leave(item) if item else bool(self.tx.outbox.entries(space, id_))

    def add(self, new: Artifact) -> Artifact:
        """Store an artifact on purpose, so that it is never pruned, whoever had its text first."""
        return self._choose(self._store(new))

    def add_automatic(self, new: Artifact) -> Artifact:
        """Store what a host captured unasked. A text that is said again counts as new again."""
        stored = self._store(new)
        if not stored.duplicate:
            return stored
        if is_rule(new) and not is_rule(stored) and (is_automatic(stored) or is_ingested(stored)):
            # An assistant or a file had said it before the user did. From now on it is the user's.
            own = {name: getattr(new, name) for name in ("type", "title", "provenance", "quotes")}
            stored = evolve(stored, **own)
            self.tx.artifacts.replace(stored)
        if is_rule(new) and stored.status in RETIRED:
            return self.set_status(stored, new.status)
        if is_rule(new) and not is_rule(stored):
            return self._confirm(stored)  # It stays as it was saved, and is shown as that.
        if is_rule(new) or (is_automatic(stored) and not is_rule(stored)):
            return self.update(evolve(stored, modified_at=max(stored.modified_at, new.modified_at)))
        return stored

    def _choose(self, artifact: Artifact) -> Artifact:
        """Set apart from a host's captures an artifact that would pass for one."""
        return self._confirm(artifact) if is_automatic(artifact) else artifact

    def _confirm(self, artifact: Artifact) -> Artifact:
        """Enter an artifact's status in its history again, which shows that somebody chose it."""
        earlier = artifact.status_history or (StatusChange(artifact.captured_at, artifact.status),)
        # Two entries of one moment would become one in an import.
        next_moment = clock.stamp(clock.parse(earlier[-1].at) + timedelta(microseconds=1))
        change = StatusChange(max(self.tx.stamp(), next_moment), artifact.status)
        return self.update(
            evolve(artifact, modified_at=change.at, status_history=(*earlier, change))
        )

    def _store(self, new: Artifact) -> Artifact:
        """Store an artifact, or add what it tells to the one that has its content."""
        artifacts = self.tx.artifacts
        quoted = new.derived_from if new.type == SYNTHESIS else new.quotes
        parts = filter(None, (artifacts.get(new.space, id_) for id_ in quoted))
        level = most_sensitive(new.sensitivity, *(part.sensitivity for part in parts))
        old = artifacts.get(new.space, new.id)
        if old is None:
            new = evolve(new, sensitivity=level) if level != new.sensitivity else new
            artifacts.insert(new)
            self._changed(new)
            self._spread_sensitivity(new)
            return new
        merged = evolve(
            old,
            sensitivity=most_sensitive(old.sensitivity, level),
            duplicate=True,
            derived_from=_union(old.derived_from, set(new.derived_from) - {old.id}),
            conversations=_union(old.conversations, new.conversations),
            daily_notes=_union(old.daily_notes, new.daily_notes),
            # A text that was stored in its own right does not go when a source of it is erased.
            quotes=_union(old.quotes, new.quotes) if old.quotes else (),
        )
        return self.update(merged) if merged != old else merged

    def add_turn(self, turn: Turn) -> Turn:
        """Store a turn, and return it with the position that it got."""
        placed = evolve(turn, position=self.tx.turns.insert(turn))
        self._changed(placed)
        return placed

    def update(self, artifact: Artifact) -> Artifact:
        self.tx.artifacts.update(artifact)
        self._changed(artifact)
        self._spread_sensitivity(artifact)
        return artifact

    def set_status(self, artifact: Artifact, status: str) -> Artifact:
        if status == artifact.status:
            return artifact
        change = StatusChange(self.tx.stamp(), status)
        history = (*artifact.status_history, change)
        return self.update(
            evolve(artifact, status=status, modified_at=change.at, status_history=history)
        )

    def mark_shared(self, item: Artifact | Turn, uri: str | None) -> Artifact | Turn:
        """Record the address of an item's shared copy, or that it no longer has one."""
        item = evolve(item, shared_as=uri)
        if isinstance(item, Turn):
            self.tx.turns.update(item)
        else:
            self.tx.artifacts.update(item)
        self._changed(item)
        return item

    def merge(self, item: Artifact | Turn) -> bool:
        """Take in an imported or pulled item, which the caller has checked. Say if it is new."""
        if isinstance(item, Turn):
            if is_new := not self.tx.turns.get(item.space, item.id):
                self.add_turn(item)
            return is_new
        stored = self._store(evolve(item, duplicate=False))
        # A host's repeating a text makes it newer, but must not undo what a person did to it.
        latest = max(stored, item, key=lambda one: (not _is_untouched(one), one.modified_at))
        histories = [latest] if is_automatic(stored) and is_automatic(item) else [stored, item]
        merged = evolve(
            stored,
            status=latest.status,
            modified_at=latest.modified_at,
            shared_as=stored.shared_as or item.shared_as,
            status_history=tuple(sorted({c for one in histories for c in one.status_history})),
        )
        if merged != stored:
            self.update(merged)
        if not is_automatic(item):
            self._choose(merged)
        return not stored.duplicate

    def follow_in_outbox(self, item: Artifact | Turn) -> None:
        """Have a DKG node's copies sent again, or discarded if the item may no longer leave."""
        follow = self.tx.outbox.renew if may_leave(item) else self.tx.outbox.recall
        follow(item.space, item.id)

    def _spread_sensitivity(self, part: Artifact) -> None:
        """Make whatever repeats an artifact's text at least as sensitive as it."""
        if part.sensitivity == "public":
            return
        children = Selection(derived_from=part.id, retired=True)
        for child in self.tx.artifacts.newest(part.space, children):
            level = most_sensitive(child.sensitivity, part.sensitivity)
            if level != child.sensitivity and (child.type == SYNTHESIS or part.id in child.quotes):
                self.update(evolve(child, sensitivity=level))

    def _changed(self, item: Artifact | Turn) -> None:
        self.follow_in_outbox(item)
        if self.mirror:
            self.mirror.queue(self.tx, item)


def _is_untouched(artifact: Artifact) -> bool:
    return is_automatic(artifact) and len(artifact.status_history) <= 1


def _union(*groups: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({item for group in groups for item in group}))
