"""Finding the candidates for a recall in SQL storage, by their words and by their meaning."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ..facts import relations
from ..facts.current import current, in_order
from ..facts.model import Fact
from ..facts.personal import Reader
from ..facts.revisions import is_answer
from ..storage import Transaction
from ..text.matching import matches
from ..text.scoring import Shelf, top, totals

if TYPE_CHECKING:
    from ..meaning.question import Question

_BY_WORDS, _BY_MEANING = 200, 50
# Work comes and goes, so it has no stored vectors. This many of the newest items are embedded.
_NEWEST_WORK = 50
_BESIDE_TEXT = set(relations.WORK) - {relations.SUMMARY, relations.GOAL}


def shelves_for(tx: Transaction, reader: Reader, scopes: Sequence[str]) -> list[str]:
    """Name the shelves with the facts that a reader may be told."""
    return [tx.facts.shelf_name(s, user) for s in scopes for user in (None, *reader.entities)]


class FactSearch:
    """One search, for facts among which are a reader's `limit` best answers."""

    def __init__(
        self,
        tx: Transaction,
        query: str,
        question: "Question | None",
        reader: Reader,
        limit: int,
        as_of: str | None,
    ) -> None:
        self._tx, self._query, self._question = tx, query, question
        self._reader, self._limit, self._as_of = reader, limit, as_of
        self._now = as_of or tx.stamp()

    def in_scopes(self, scopes: Sequence[str]) -> list[Fact]:
        """Return them, oldest first."""
        facts, as_of = self._tx.facts, self._as_of
        found = [fact for scope in scopes for fact in self._work(scope)]
        for shelf in shelves_for(self._tx, self._reader, scopes):
            found += self._on(shelf)
        if as_of:
            # The index has only what holds today.
            found = current([*found, *facts.changed_since(as_of)], as_of)
        later = facts.later(filter(is_answer, found), self._now, is_past=bool(as_of))
        return in_order(found + later)

    def _work(self, scope: str) -> list[Fact]:
        shelf, entities = self._tx.work.shelf(self._reader.agent, scope, self._now)

        def read(rows: Sequence[int]) -> list[Fact]:
            return self._tx.facts.holding_on({entities[row] for row in rows}, self._now)

        found = self._by_words(shelf, read)
        if self._question and entities:
            found += self._visible(read(range(len(entities))[-_NEWEST_WORK:]))
        return found

    def _on(self, name: str) -> list[Fact]:
        tx, seen = self._tx, set[int]()

        def read(rows: Sequence[int]) -> list[Fact]:
            seen.update(rows)
            return tx.facts.holding_at(rows, self._now)

        found = self._by_words(shelf := tx.sql.terms.whole(name), read)
        if self._question and shelf.size:
            near = self._question.on(tx, name)
            found += self._enough(near.rows, read, _BY_MEANING)
            self._question.remember(near.closest(seen), tx.facts.ids_at(seen))
        return found

    def _by_words(self, shelf: Shelf, read: Callable[[Sequence[int]], list[Fact]]) -> list[Fact]:
        if not shelf.size:
            return []
        matched = matches(shelf, self._query)
        return self._enough(lambda count: top(totals(matched, count), count), read, _BY_WORDS)

    def _enough(
        self,
        best_rows: Callable[[int], list[int]],
        read: Callable[[Sequence[int]], list[Fact]],
        least: int,
    ) -> list[Fact]:
        """Facts that have expired, and other users' work, can be in the way."""
        count = max(least, 2 * self._limit)
        while True:
            held = self._visible(read(rows := best_rows(count)))
            texts = sum(fact.relation not in _BESIDE_TEXT for fact in held)
            if len(rows) < count or texts >= self._limit:
                return held
            count *= 10

    def _visible(self, facts: list[Fact]) -> list[Fact]:
        return [f for f in facts if self._reader.may_see(f) and f.timestamp <= (self._as_of or "~")]
