"""The term index against a plain dictionary, with limits so small that every path is taken."""

import sqlite3
from collections import Counter, defaultdict
from unittest import mock

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from stigmem_openclaw.storage import segmented_index
from stigmem_openclaw.storage.sqlite.migrations import migrate
from stigmem_openclaw.storage.sqlite.statements import SqliteSql

TERMS = ["a", "ab", "abcd", "abcde", "abcdef", "abce", "1", "12", "=a/b", "#05/x", "東京", "żółw"]
WORDS = {"abcd", "abcde", "abcdef", "abce", "żółw", "absent"}
STARTS = ["abcd", "abcde", "#05/", "żółw"]
SMALL = {"_NEW_ROWS": 2, "_BLOCK_BYTES": 20, "_TIER_BYTES": (60, 300, 900), "_MANY_ROWS": 3}

shelves = st.sampled_from(["one", "two"])
counts = st.dictionaries(st.sampled_from(TERMS), st.integers(1, 8), max_size=5)


class Index(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.limits = mock.patch.multiple(segmented_index, **SMALL)
        self.limits.start()
        self.sql = SqliteSql(sqlite3.connect(":memory:"))
        migrate(self.sql, 0)
        self.held, self.retired, self.rows = defaultdict(dict), defaultdict(set), 0

    def teardown(self):
        for shelf in ("one", "two"):
            self.sql.terms.remove(shelf, [*self.held[shelf], *self.retired[shelf]])
        left = [data for (data,) in self.sql.run("SELECT bytes FROM texts") if any(data)]
        self.sql.db.close()
        self.limits.stop()
        assert left == []

    @rule(shelf=shelves, added=st.lists(counts, min_size=1, max_size=6))
    def add(self, shelf, added):
        for terms in added:
            self.rows += 1
            self.sql.terms.add(shelf, self.rows, terms)
            self.held[shelf][self.rows] = terms

    @precondition(lambda self: self.rows)
    @rule(shelf=shelves, data=st.data())
    def remove(self, shelf, data):
        rows = data.draw(st.sets(st.integers(1, self.rows), max_size=6))
        self.sql.terms.remove(shelf, rows)
        for row in rows:
            self.held[shelf].pop(row, None)

    @precondition(lambda self: self.rows)
    @rule(shelf=shelves, data=st.data())
    def retire(self, shelf, data):
        row = data.draw(st.integers(1, self.rows))
        self.sql.terms.retire(shelf, row)
        self.held[shelf].pop(row, None)
        self.retired[shelf].add(row)

    @rule(
        shelf=shelves,
        exact=st.sets(st.sampled_from(TERMS)),
        starts=st.sets(st.sampled_from(STARTS)),
    )
    def look_up(self, shelf, exact, starts):
        held, index = self.held[shelf], self.sql.terms
        expected = defaultdict(Counter)
        for row, terms in held.items():
            for term, times in terms.items():
                if term in exact or term.startswith(tuple(starts)):
                    expected[term][row] = min(times, 6)
        for opened in (index.whole(shelf), index.among(shelf, held)):
            words = {term for terms in held.values() for term in terms} & WORDS
            assert words <= opened.known(WORDS)
            assert self.retired[shelf] or words == opened.known(WORDS)
            found = opened.look_up(exact, starts)
            assert {term: Counter(rows) for term, rows in found.items()} == expected

    @invariant()
    def sizes_are_right(self):
        for shelf, held in self.held.items():
            assert self.sql.terms.whole(shelf).size == len(held)


TestIndex = Index.TestCase
