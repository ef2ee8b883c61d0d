"""Changes to stored items, with the rules that reach from one item to others."""

import sqlite3
from collections.abc import Iterable

from attrs import evolve, frozen

from . import artifacts, outbox, turns
from .artifacts import Selection
from .mirror import Mirror
from .model import TURN_PREFIX, Artifact, Forgotten, Turn, most_sensitive

_SYNTHESIS = "knowledge_synthesis"
DAILY_NOTE = "daily note: "


@frozen
class Records:
    """Every method works inside its caller's transaction."""

    db: sqlite3.Connection
    mirror: Mirror | None

    def find(self, space: str, id_: str) -> Artifact | Turn | None:
        table = turns if id_.startswith(TURN_PREFIX) else artifacts
        return table.get(self.db, space, id_)  # type: ignore[no-any-return]

    def add(self, new: Artifact) -> Artifact:
        """Store an artifact, or add what it tells to the one that has its content."""
        quoted = new.derived_from if new.type == _SYNTHESIS else new.quotes
        parts = filter(None, (artifacts.get(self.db, new.space, id_) for id_ in quoted))
        level = most_sensitive(new.sensitivity, *(part.sensitivity for part in parts))
        old = artifacts.get(self.db, new.space, new.id)
        if old is None:
            new = evolve(new, sensitivity=level) if level != new.sensitivity else new
            artifacts.insert(self.db, new)
            self._changed(new)
            self._spread_sensitivity(new)
            return new
        calls = old.provenance.tool_calls
        calls += tuple(note for note in _daily_notes(new) if note not in calls)
        merged = evolve(
            old,
            provenance=evolve(old.provenance, tool_calls=calls),
            sensitivity=most_sensitive(old.sensitivity, level),
            duplicate=True,
            derived_from=_union(old.derived_from, set(new.derived_from) - {old.id}),
            conversations=_union(old.conversations, new.conversations),
            # A text that was stored in its own right does not go when a source of it is erased.
            quotes=_union(old.quotes, new.quotes) if old.quotes else (),
        )
        return self.update(merged) if merged != old else merged

    def add_turn(self, turn: Turn) -> Turn:
        position = turns.free_position(self.db, turn.space, turn.session_id, turn.position)
        placed = evolve(turn, position=position)
        turns.insert(self.db, placed)
        self._changed(placed)
        return placed

    def update(self, artifact: Artifact) -> Artifact:
        artifacts.update(self.db, artifact)
        self._changed(artifact)
        self._spread_sensitivity(artifact)
        return artifact

    def mark_shared(self, item: Artifact | Turn, uri: str) -> Artifact | Turn:
        item = evolve(item, shared_as=uri)
        if isinstance(item, Turn):
            turns.update(self.db, item)
        else:
            artifacts.update(self.db, item)
        self._changed(item)
        return item

    def restore(self, item: Artifact | Turn) -> bool:
        """Merge an item from elsewhere, and return whether it is new here."""
        old = self.find(item.space, item.id)
        if isinstance(item, Turn):
            if old is None:
                self.add_turn(item)
            return old is None
        stored = self.add(item)
        latest = item if item.modified_at > stored.modified_at else stored
        merged = evolve(
            stored,
            status=latest.status,
            modified_at=latest.modified_at,
            shared_as=stored.shared_as or item.shared_as,
            status_history=tuple(sorted({*stored.status_history, *item.status_history})),
        )
        if merged != stored:
            self.update(merged)
        return old is None

    def erase(self, items: Iterable[Artifact | Turn]) -> Forgotten:
        """Delete items and all that quotes them. The caller then purges the log."""
        doomed, erased, remains, shared = list(items), {}, [], False
        for item in doomed:
            if item.id in erased:
                continue
            erased[item.id] = turns.WORDS if isinstance(item, Turn) else artifacts.WORDS
            doomed += artifacts.newest(self.db, item.space, Selection(quotes=item.id, retired=True))
            offered = isinstance(item, Artifact) and artifacts.was_offered(self.db, item)
            if isinstance(item, Turn):
                turns.delete(self.db, item)
            else:
                artifacts.delete(self.db, item)
                remains += _daily_notes(item)
            if item.shared_as:
                shared = True
                remains.append(f"shared copy: {item.shared_as}")
            elif offered or outbox.may_be_shared(self.db, item):
                shared = True
                remains.append(f"shared copy of {item.id}, if an earlier share went through")
            outbox.withdraw(self.db, item.space, item.id)
        for index in set(erased.values()):
            index.compact(self.db)
        return Forgotten(tuple(erased), tuple(dict.fromkeys(remains)), shared)

    def _spread_sensitivity(self, part: Artifact) -> None:
        if part.sensitivity == "public":
            return
        children = Selection(derived_from=part.id, retired=True)
        for child in artifacts.newest(self.db, part.space, children):
            level = most_sensitive(child.sensitivity, part.sensitivity)
            if level != child.sensitivity and (child.type == _SYNTHESIS or part.id in child.quotes):
                self.update(evolve(child, sensitivity=level))

    def _changed(self, item: Artifact | Turn) -> None:
        outbox.touch(self.db, item)
        if self.mirror:
            self.mirror.queue(self.db, item)


def _daily_notes(artifact: Artifact) -> list[str]:
    """Name the files that repeat the artifact's text, which erasing leaves as they are."""
    return [call for call in artifact.provenance.tool_calls if call.startswith(DAILY_NOTE)]


def _union(*groups: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({item for group in groups for item in group}))
