"""Keeping each row's standing, and the term index, in line with the rules in `facts/current.py`.

The rules are applied to as little of a triple's history as settles the matter. Only other adapters'
retractions, which name no fact and depend on every value before them, need all of it.
"""

from collections.abc import Collection, Sequence

from ..facts import relations
from ..facts.current import current, is_credible, replaces_for_good, retracted_name
from ..facts.model import Fact, Triple, searchable_text
from ..facts.store import Query
from ..text.scoring import term_counts
from . import fact_rows as rows
from .dialect import Sql, may_write_as, name_digest
from .fact_rows import ENDED, HOLDS, UNDECIDED, Numbered


class Standings:
    """One batch of changes: `insert` and `removed` note them, and `settle` finishes them."""

    def __init__(self, sql: Sql) -> None:
        self._sql = sql
        # The triples to look at again, each with whether that takes its whole history.
        self._unsettled: dict[Triple, bool] = {}

    def insert(self, facts: Sequence[Fact], *, are_newest: bool) -> list[Fact]:
        """Store facts, and return those that were new. `are_newest`: nothing here can end them."""
        if are_newest and all(fact.relation in relations.WORK for fact in facts):
            return self._insert_work(facts)
        holding = self._holding(facts, are_newest)
        numbers = rows.insert(self._sql, [(f, HOLDS if f.id in holding else ENDED) for f in facts])
        added = {seq: fact for seq, fact in zip(numbers, facts, strict=True) if seq is not None}
        for seq, fact in added.items():
            if fact.id in holding:
                self._index(seq, fact)
        for seq, fact in added.items():
            replaced = self._replaced_by(seq, fact, fact.id in holding)
            self._end({seq: old for seq, old in replaced.items() if old.triple == fact.triple})
            if not (are_newest and (fact.id in holding or replaced)):
                self._unsettled.setdefault(fact.triple, False)
        return list(added.values())

    def removed(self, facts: Collection[Fact]) -> None:
        """Note that these facts' rows are gone."""
        names = {name for fact in facts for name in fact.names}
        for fact in facts:
            uncovers = not fact.confidence and retracted_name(fact) not in names
            self._unsettled[fact.triple] = uncovers or self._unsettled.get(fact.triple, False)

    def settle(self) -> None:
        unnamed = "SELECT 1 FROM facts WHERE ends = ? LIMIT 1"
        asked = {t: self._sql.run(unnamed, rows.ending(t, None)) for t in self._unsettled}
        for triple, is_deep in self._unsettled.items():
            if asked[triple].fetchall() or is_deep:
                self._apply_rules(triple, rows.select(self._sql, *rows.matching(Query(*triple))))
            elif _is_preference(triple):
                values = self._recent_values(triple)
                self._apply_rules(triple, values | self._retractions(values.values()))

    def _insert_work(self, facts: Sequence[Fact]) -> list[Fact]:
        """The facts of work are in no term index, so nothing has to be read to store them."""
        for fact in facts:
            rows.insert_new(self._sql, fact, HOLDS if is_credible(fact) else ENDED)
            if name := None if fact.confidence else retracted_name(fact):
                end = f"UPDATE facts SET standing = {ENDED} WHERE {rows.named(name)}"
                self._sql.run(end, name)
            elif not fact.confidence:
                self._unsettled.setdefault(fact.triple, False)
        return list(facts)

    def _holding(self, facts: Sequence[Fact], are_newest: bool) -> set[str]:
        """Return the ids of the facts that surely hold. `settle` decides on other preferences."""
        if are_newest:
            sure = (replaces_for_good if _is_preference(f.triple) else is_credible for f in facts)
            return {fact.id for fact, holds in zip(facts, sure, strict=True) if holds(fact)}
        stated = [f for f in facts if is_credible(f) and not _is_preference(f.triple)]
        ended = {(f.triple, retracted_name(f)) for f in self._retractions(stated).values()}
        return {f.id for f in stated if ended.isdisjoint((f.triple, name) for name in f.names)}

    def _replaced_by(self, seq: int, fact: Fact, holds: bool) -> Numbered:
        if _is_preference(fact.triple):
            live = self._live(fact.triple) if holds else {}
            return {other: old for other, old in live.items() if other < seq}
        name = None if fact.confidence else retracted_name(fact)
        return rows.select(self._sql, rows.named(name), name) if name else {}

    def _recent_values(self, triple: Triple) -> Numbered:
        """Read back only as far as the last value that replaced all earlier ones for good."""
        newest = f"{rows.SELECT} WHERE triple = ? AND ends IS NULL ORDER BY rank DESC, id DESC"
        recent: Numbered = {}
        for row in self._sql.scan(newest, name_digest(*triple)):
            fact = recent[row[0]] = rows.fact_in(row)
            if replaces_for_good(fact):
                break
        return recent

    def _retractions(self, facts: Collection[Fact]) -> Numbered:
        """Return the retractions that name one of these facts."""
        conditions = [
            ("ends IN (?, ?)", rows.ending(f.triple, f.names[0]), rows.ending(f.triple, f.id))
            for f in facts
        ]
        return {row[0]: rows.fact_in(row) for row in rows.rows_of(self._sql, conditions)}

    def _apply_rules(self, triple: Triple, history: Numbered) -> None:
        """Let exactly those facts on the triple stand that `history` says can hold."""
        undecided = _is_preference(triple) and any(f.valid_until for f in history.values())
        held = {
            fact.id for fact in (history.values() if undecided else current(history.values(), ""))
        }
        before = self._live(triple)
        self._end({seq: fact for seq, fact in before.items() if fact.id not in held})
        standing = UNDECIDED if undecided else HOLDS
        # An agent's role cannot bring back what another wrote.
        kept = {
            seq: fact
            for seq, fact in history.items()
            if fact.id in held and (seq in before or may_write_as(self._sql, fact.source))
        }
        change = "UPDATE facts SET standing = ? WHERE seq = ANY(?) AND standing != ?"
        self._sql.run(change, standing, self._sql.listing(kept), standing)
        for seq in kept.keys() - before.keys():
            self._sql.terms.remove(rows.shelf_of(kept[seq]), [seq])
            self._index(seq, kept[seq])

    def _live(self, triple: Triple) -> Numbered:
        return rows.select(self._sql, *rows.matching(Query(*triple), live=True))

    def _end(self, facts: Numbered) -> None:
        for seq, fact in facts.items():
            self._sql.run(f"UPDATE facts SET standing = {ENDED} WHERE seq = ?", seq)
            if relations.is_for_everyone(fact.relation):
                self._sql.terms.retire(rows.shelf_of(fact), seq)

    def _index(self, seq: int, fact: Fact) -> None:
        if fact.confidence and relations.is_for_everyone(fact.relation):
            self._sql.terms.add(rows.shelf_of(fact), seq, term_counts(searchable_text(fact)))


def _is_preference(triple: Triple) -> bool:
    return triple[1].startswith(relations.PREFERENCE)
