"""Several spaces that are read as one, such as those of a project."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from attrs import frozen

from .. import clock
from ..text.ranking import interleave
from .api import Memory, space_of
from .model import Artifact, Turn, titled_text
from .records import Records
from .space import checked_id

Item = TypeVar("Item", Artifact, Turn)


@frozen
class Spaces:
    """New items go to the `first`. A text that several have counts once."""

    first: Memory
    others: Sequence[str] = ()

    @property
    def each(self) -> list[Memory]:
        names = dict.fromkeys(name for name in self.others if name != self.first.name)
        return [self.first, *map(self.first.space, names)]

    def search(self, query: str | None, *, limit: int = 10, **filters: Any) -> list[Artifact]:
        """As `Memory.search`."""
        found = [memory.search(query, limit=limit, **filters) for memory in self.each]
        return self._merged(query, found, titled_text, lambda hit: hit.captured_at)[:limit]

    def search_turns(self, query: str, *, limit: int = 10, **filters: Any) -> list[Turn]:
        """As `Memory.search_turns`."""
        found = [memory.search_turns(query, limit=limit, **filters) for memory in self.each]
        return self._merged(query, found, lambda t: t.text, lambda t: clock.stamp(t.at))[:limit]

    def copies(self, id_: str) -> list[tuple[Memory, Artifact | Turn]]:
        """Return each space that has an artifact or a turn, with its copy."""
        with space_of(self.first).storage.read() as tx:
            found = [(m, Records(tx).find(m.name, checked_id(id_))) for m in self.each]
        return [(memory, item) for memory, item in found if item]

    def holding(self, id_: str) -> list[Memory]:
        """Return the spaces that have an item; if none does, the first, whose calls then say so."""
        found = [memory for memory, _ in self.copies(id_)] if self.others else []
        return found or [self.first]

    def _merged(
        self,
        query: str | None,
        found: list[list[Item]],
        text_of: Callable[[Item], str],
        time_of: Callable[[Item], str],
    ) -> list[Item]:
        if query and query.strip():
            ask = space_of(self.first).meaning.measurer(query, text_of)
            hits = interleave(query, found, text_of, time_of, ask)
        else:
            hits = sorted((hit for some in found for hit in some), key=time_of, reverse=True)
        first: dict[str, Item] = {}
        return [hit for hit in hits if first.setdefault(hit.id, hit) is hit]
